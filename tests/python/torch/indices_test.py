"""What a user of check_indices=True sees: the report, its fields, and what is left unharmed."""

import gc
import pickle
import weakref

import plainfault
import plainfault.torch
import pytest
import torch
import torch.nn.functional as F
from plainfault.torch import explain
from torch import nn
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(in beta|is deprecated|Sparse invariant)", "error:plainfault"
)
NAN = float("nan")


class Tensors:
    """`t([1, 2])` and `t.ones(2)`, on one device."""

    def __init__(self, device):
        self.device = device

    def __call__(self, values, dtype=None):
        return torch.tensor(values, dtype=dtype, device=self.device)

    def ones(self, *shape, dtype=None):
        return torch.ones(shape, dtype=dtype, device=self.device)


@pytest.fixture
def t(device):
    return Tensors(device)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(10, 4)
        self.norm = nn.BatchNorm1d(4)
        self.loss = nn.CrossEntropyLoss()

    def forward(self, ids, labels):
        return self.loss(self.norm(self.tokens(ids).mean(1)), labels)


def line_of(function, offset):
    return f"{__file__}:{function.__code__.co_firstlineno + offset}"


def error_of(work, model=None):
    """The error comes from the call, and not from the end of the block."""
    with explain(model, check_indices=True), pytest.raises(plainfault.AcceleratorError) as raised:
        work()
    return raised.value


def test_a_report_gives_the_value_the_position_the_size_and_the_module(t):
    model = Classifier().to(t.device)
    bad_ids = error_of(lambda: model(t([[1, 2, 3], [4, 12, -1]]), t([0, 1])), model)
    assert str(bad_ids) == (
        "index 12 at position (1, 1) is out of bounds for dimension 0 with size 10\n"
        f"  at       tokens, {line_of(Classifier.forward, 1)}\n"
        "  failed   2 times\n"
        '  launch   #1 "embedding", with weight float32(10, 4), indices int64(2, 3)'
    )
    assert model.norm.num_batches_tracked == 0
    bad_label = error_of(lambda: model(t([[1], [2]]), t([-100, 4])), model)
    assert str(bad_label) == (
        "label 4 at position 1 is out of bounds for 4 classes, and ignore_index is -100\n"
        f"  at       loss, {line_of(Classifier.forward, 1)}\n"
        "  failed   once\n"
        '  launch   #2 "nll_loss", with input float32(2, 4), target int64(2)'
    )
    assert isinstance(bad_ids, IndexError)
    assert not isinstance(bad_ids, torch.AcceleratorError)


def test_each_index_of_a_subscript_has_a_fault_of_its_own(t):
    x, rows, columns = t.ones(4, 1, 10), t([0, 4, 1]), t([[2], [-11], [10]])

    def work():
        x[rows, :, columns] = 0

    error = error_of(work)
    assert [(f.operand, f.size, f.positions, f.values) for f in error.faults] == [
        ("indices[0]", 4, [(1,)], [4]),
        ("indices[2]", 10, [(1, 0), (2, 0)], [-11, 10]),
    ]
    assert str(error).endswith(
        "error: index -11 at position (1, 0) is out of bounds for dimension 2 with size 10\n"
        f"  at       {line_of(work, 1)}\n"
        "  failed   2 times\n"
        '  launch   #1 "index_put", with self float32(4, 1, 10), indices[0] int64(3), '
        "indices[2] int64(3, 1)"
    )
    assert "values=[-11, 10]" in repr(error.faults)
    assert x.all()


def bags(t, offsets):
    return F.embedding_bag(t([0, 1, 2]), t.ones(3, 2), t(offsets))


def ctc(t, targets, lengths):
    steps = t([6, 6]) if torch.is_tensor(lengths) else [6, 6]
    return F.ctc_loss(t.ones(6, 2, 3), t(targets), steps, lengths)


def grouped(t, offsets):
    return F.grouped_mm(t.ones(16, 16), t.ones(2, 16, 16), offs=t(offsets, torch.int32))


def csr(t, offsets, columns):
    values = t.ones(len(columns))
    return torch.sparse_csr_tensor(t(offsets), t(columns), values, (2, 3), check_invariants=True)


WORDING = [
    (
        lambda t: t.ones(2, 3).take(t([6])),
        "index 6 at position 0 is out of bounds for a flattened tensor with size 6",
    ),
    (
        lambda t: t.ones(2, 3).index_select(-1, t(-(2**63))),
        "index -9223372036854775808 is out of bounds for dimension 1 with size 3",
    ),
    (
        lambda t: t.ones().gather(0, t([0, 1])),
        "index 1 at position 1 is out of bounds for dimension 0 with size 1",
    ),
    (
        lambda t: F.embedding(t([0]), t.ones(0, 2)),
        "index 0 at position 0 is out of bounds for dimension 0 with size 0",
    ),
    (
        lambda t: t.ones(3)[torch.tensor([3])],
        "index 3 at position 0 is out of bounds for dimension 0 with size 3",
    ),
    (
        lambda t: F.nll_loss(t.ones(2, 1), t([0, 156], torch.uint8)),
        "label 156 at position 1 is out of bounds for 1 class, and ignore_index is -100",
    ),
    (
        lambda t: F.nll_loss(t.ones(2, 0), t([-100, 0])),
        "label 0 at position 1 is out of bounds for 0 classes, and ignore_index is -100",
    ),
    (
        lambda t: F.multilabel_margin_loss(t.ones(1, 3), t([[0, -1, -100]])),
        "label -100 at position (0, 2) is out of bounds for 3 classes, and only -1 ends a row",
    ),
    (
        lambda t: ctc(t, [[1, -1], [2, 3]], [1, 2]),
        "label 3 at position (1, 1) is out of bounds for 3 classes",
    ),
    (
        lambda t: ctc(t, [1, -1, 2], t([1, 2])),
        "label -1 at position 1 is out of bounds for 3 classes",
    ),
    (lambda t: F.one_hot(t([1, 3]), 3), "label 3 at position 1 is out of bounds for 3 classes"),
    (lambda t: F.one_hot(t([1, -1])), "label -1 at position 1 is negative"),
    (lambda t: bags(t, [1, 2]), "offset 1 at position 0 is not 0, as the first must be"),
    (lambda t: bags(t, [0, 4]), "offset 4 at position 1 is out of bounds for 3 indices"),
    (lambda t: bags(t, [0, 2, 1]), "offset 1 at position 2 is less than the one before it"),
    (
        lambda t: grouped(t, [8, 24]),
        "offset 24 at position 1 is out of bounds for a grouped dimension with size 16",
    ),
    (lambda t: grouped(t, [16, 8]), "offset 8 at position 1 is less than the one before it"),
    (
        lambda t: torch.segment_reduce(t.ones(3), "sum", offsets=t([0, 5])),
        "offset 5 at position 1 is out of bounds for dimension 0 with size 3",
    ),
    (
        lambda t: torch.segment_reduce(t.ones(3), "sum", lengths=t([1, 5]), unsafe=True),
        "the sum 6 of lengths does not match dimension 0 with size 3",
    ),
    (lambda t: torch.repeat_interleave(t([1, -1])), "count -1 at position 1 is negative"),
    (
        lambda t: torch.repeat_interleave(t([1, 2]), output_size=4),
        "the sum 3 of repeats is not output_size, which is 4",
    ),
    (
        lambda t: t.ones(3, 8).masked_scatter(t([[True], [False], [True]]), t.ones(1, 8)),
        "the mask selects 16 of the elements, but source has only 8",
    ),
    (
        lambda t: F.max_unpool1d(t.ones(1, 1, 2), t([[[0, 4]]]), 2),
        "index 4 at position (0, 0, 1, 0) is out of bounds for a channel of the output with size 4",
    ),
    (
        lambda t: F.binary_cross_entropy(t([0.5, 1 + 2**-23]), t.ones(2)),
        "input 1.0000001192092896 at position 1 is not between 0 and 1",
    ),
    (
        lambda t: t([[0.5, 0.5], [NAN, 1]], torch.bfloat16).multinomial(1),
        "probability nan at position (1, 0) is not a finite number of 0 or more",
    ),
    (
        lambda t: t([1, float("inf")], torch.float16).multinomial(2, True),
        "probability inf at position 1 is not a finite number of 0 or more",
    ),
    (
        lambda t: t([[0.5, 0.5], [0, 0]]).multinomial(1),
        "the largest probability 0 at position 1 leaves nothing to draw",
    ),
    (lambda t: t([1.5]).bernoulli(), "probability 1.5 at position 0 is not between 0 and 1"),
    (lambda t: torch.poisson(t([-0.1])), "rate -0.1 at position 0 is not 0 or more"),
    (
        lambda t: torch.linalg.ldl_solve(t.ones(2, 2), t([-3, 1], torch.int32), t.ones(2, 1)),
        "pivot -3 at position 0 is out of bounds for rows 1 to 2",
    ),
    (
        lambda t: csr(t, [0, 2, 3], [1, 1, 0]),
        "index 1 at position 1 is not above the one before it",
    ),
    (
        lambda t: torch.ops.aten._assert_async(t(False), "x is {sorted}"),
        "value False fails the assertion: x is {sorted}",
    ),
]


@pytest.mark.parametrize(("work", "message"), WORDING, ids=[text for _, text in WORDING])
def test_wording(work, message, t):
    assert [fault.message for fault in error_of(lambda: work(t)).faults] == [message]
    assert t.ones(2).sum().item() == 2


def test_a_broadcast_index_counts_once(t):
    error = error_of(lambda: t.ones(3, 768).gather(0, t([[0], [7]]).expand(2, 768)))
    assert (error.count, error.positions, error.values) == (1, [(1, 0)], [7])


def test_code_that_catches_pytorchs_index_error_keeps_working(t):
    table = t([[1.0], [2.0]])

    def look_up(token):
        try:
            return F.embedding(t(token), table).item()
        except IndexError:
            return None

    with explain(check_indices=True) as block:
        assert [look_up(token) for token in (1, 2, 0)] == [2.0, None, 1.0]
        block.synchronize()
    assert len(block.record.faults) == 1


def test_a_bad_lookup_never_becomes_the_index_of_a_write(t):
    pages, page_table = t.ones(3, 2), t([1, 2])

    def store():
        pages[page_table[t([5])]] = 0

    assert error_of(store).values == [5]
    assert pages.all()


def test_max_norm_shrinks_no_row_of_a_refused_call(t):
    weight = t.ones(3, 4)
    error_of(lambda: F.embedding(t([0, -1]), weight, max_norm=0.5))
    assert (weight == 1).all()


def test_a_refused_draw_leaves_the_generator_as_it_was(t):
    generator = torch.Generator(t.device).manual_seed(1)
    before = generator.get_state()
    error_of(lambda: torch.bernoulli(t([0.5, 0.5, 2]), generator=generator))
    assert torch.equal(generator.get_state(), before)


def test_a_refused_batch_leaves_training_as_if_it_had_never_come(t):
    def train(batches):
        torch.manual_seed(0)
        model = Classifier().to(t.device)
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        with explain(model, check_indices=True):
            for ids in batches:
                try:
                    model(t(ids), t([0, 1])).backward()
                except IndexError:
                    continue
                optimizer.step()
                optimizer.zero_grad()
        return [tensor.tolist() for tensor in model.state_dict().values()]

    assert train([[[1], [2]], [[3], [10]], [[4], [5]]]) == train([[[1], [2]], [[4], [5]]])


def test_a_write_that_the_version_counter_misses_is_checked(t):
    x, index = t.ones(3), t([0, 1])

    def work():
        x[index]
        index.data[1] = 3
        x[index]

    assert error_of(work).values == [3]


def test_a_bad_index_that_only_a_backward_pass_uses_is_refused(t):
    class Shift(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, gradient):
            return gradient[t([1, 2])]

    x = t.ones(2).requires_grad_()
    assert isinstance(error_of(lambda: Shift.apply(x).sum().backward()), IndexError)
    assert x.grad is None


@pytest.mark.parametrize(
    "work",
    [
        lambda t: t.ones(3, 0)[t([7])],
        lambda t: t.ones(3, 3)[t([7]), t([False, False, False])],
        lambda t: t.ones(3, 2).index_select(0, t([], torch.int64)),
        lambda t: t.ones(3, dtype=torch.complex64).conj()[t([-3])],
        lambda t: t.ones(3).to_sparse().index_select(0, t([-1])).to_dense(),
        lambda t: t.ones(3).to(torch.float8_e4m3fn)[t([2])].float(),
        lambda t: F.embedding_bag(t([], torch.int64), t.ones(3, 2), t([0, 0])),
        lambda t: F.embedding_bag(t([0, 1]), t.ones(3, 2), t([0, 2]), include_last_offset=True),
        lambda t: F.nll_loss(t.ones(2, 3), t([-100, -100]), reduction="sum"),
        lambda t: ctc(t, [[1, -100], [2, 1]], t([1, 2])),
        lambda t: t([6e4, 0], torch.float16).multinomial(1),
        lambda t: torch.lu_unpack(t.ones(2, 2), t([0, 0], torch.int32), unpack_pivots=False)[1],
        lambda t: torch.func.jacfwd(lambda x: x[t([0, -1])])(t.ones(3)),
        lambda t: torch.func.grad(lambda x: (x * F.one_hot(t(1), 3)).sum())(t.ones(3)),
        lambda t: torch.vmap(lambda y: F.one_hot(y, 3))(t([0, 2])),
        lambda t: torch.func.functionalize(lambda y: F.one_hot(y, 3)[y])(t([0, 1])),
        lambda t: checkpoint(torch.take, t.ones(3).requires_grad_(), t([2]), use_reentrant=False),
    ],
)
def test_unusual_good_input_is_unchanged(work, t):
    expected = work(t)
    with explain(check_indices=True):
        assert torch.equal(work(t), expected)


@pytest.mark.parametrize(
    "work",
    [
        lambda t: F.embedding(t([9.0]), t.ones(3, 2)),
        lambda t: F.embedding(t([9]), t.ones(3)),
        lambda t: t.ones(3).index_select(2, t([9])),
        lambda t: t.ones(3).index_select(0, t([[9]])),
        lambda t: t.ones(3, 2).gather(0, t([9])),
        lambda t: t.ones(3, 2).gather(0, t([[9, 9, 9]])),
        lambda t: t.ones(3).scatter(0, t([9, 9]), t.ones(1)),
        lambda t: t.ones(3, 2).index_copy(0, t([9]), t.ones(2, 2)),
        lambda t: t.ones(3, 2)[t([9, 9]), t([9, 9, 9])],
        lambda t: t.ones(3, 2)[t([9]), t([True])],
        lambda t: t.ones(3).put(t([9]), t.ones(2)),
        lambda t: t.ones(3).masked_scatter_(t([True, True]), t.ones(1)),
        lambda t: F.nll_loss(t.ones(2, 3), t([9, 9]), t.ones(2)),
        lambda t: F.multi_margin_loss(t.ones(2, 3), t([9])),
        lambda t: F.one_hot(t([9], torch.int32), 3),
        lambda t: t([-1]).multinomial(1),
        lambda t: t([-1.0]).multinomial(2),
    ],
)
def test_a_call_with_a_wrong_shape_or_dtype_keeps_pytorchs_own_error(work, t):
    with pytest.raises((RuntimeError, IndexError)) as plain:
        work(t)
    with explain(check_indices=True), pytest.raises(plain.type) as checked:
        work(t)
    assert checked.type is plain.type
    assert str(checked.value).startswith(str(plain.value))


def test_a_check_that_cannot_run_says_so_once_and_lets_the_call_go_on(t, monkeypatch):
    def refuse(tensor):
        raise NotImplementedError("no such kernel\nand its long advice")

    monkeypatch.setattr(torch, "aminmax", refuse)
    with explain(check_indices=True), pytest.warns(UserWarning) as said:
        assert [torch.poisson(t([0.0])).item() for _ in range(2)] == [0, 0]
    assert [str(w.message) for w in said] == ["plainfault could not check poisson: no such kernel"]


@pytest.mark.parametrize(
    "work",
    [
        lambda t: F.embedding(t([[0] * 100]), t.ones(3, 2)),
        lambda t: t.ones(3, 3, 3)[t([0, 1]), t([1]), t([[2]])],
        lambda t: t.ones(3).index_put((t([0, 1]),), t.ones(2), accumulate=True),
        lambda t: F.cross_entropy(t.ones(2, 3), t([0, -100])),
        lambda t: F.one_hot(t([0, 2]), 3),
        lambda t: bags(t, [0, 1]),
        lambda t: t.ones(2, 3).multinomial(1),
    ],
)
def test_a_call_reads_from_its_device_once(work, t, monkeypatch):
    reads = []
    for name in ("tolist", "item", "cpu", "__bool__", "__int__", "__float__"):
        read = getattr(torch.Tensor, name)
        monkeypatch.setattr(torch.Tensor, name, lambda x, read=read: reads.append(x) or read(x))
    with explain(check_indices=True):
        work(t)
        assert len(reads) == 1


@pytest.mark.parametrize("work", [torch.take, lambda x, i: x.gather(0, i)])
def test_the_error_pickles_with_its_type_and_fields(work, t):
    error = error_of(lambda: work(t.ones(2), t([0, 5])))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.faults) == (type(error), str(error), error.faults)
    assert (copy.size, copy.count, copy.positions, copy.values) == (2, 1, [(1,)], [5])
    assert str(type(error)("as a DataLoader rebuilds it")) == "as a DataLoader rebuilds it"


def test_a_caught_error_keeps_no_tensor_alive(t):
    gc.disable()
    try:
        with explain(check_indices=True):
            x = t.ones(2)
            alive = weakref.ref(x)
            try:
                x.take(t([2]))
            except IndexError:
                del x
            assert alive() is None
    finally:
        gc.enable()


def test_the_opt_in_type_is_both_kinds_and_pickles(t):
    report = error_of(lambda: t.ones(2).take(t([2]))).report
    error = pickle.loads(pickle.dumps(plainfault.torch.AcceleratorError(report)))
    assert isinstance(error, plainfault.AcceleratorError)
    assert isinstance(error, torch.AcceleratorError)
    assert error.report == report


def test_padding_past_the_last_offset_is_checked_because_cuda_reads_it(t):
    with explain(check_indices=True), pytest.raises(plainfault.AcceleratorError) as raised:
        F.embedding_bag(t([0, 1, -1]), t.ones(3, 2), t([0, 2]), include_last_offset=True)
    assert (raised.value.positions, raised.value.values) == ([(2,)], [-1])


@pytest.mark.parametrize("call", [torch.index_select, torch.gather])
def test_error_that_is_rebuilt_from_its_text_has_empty_fields(t, call):
    with explain(check_indices=True):
        try:
            call(t.ones(3), 0, t([9]))
        except plainfault.torch.AcceleratorDataError as error:
            kind, wrapper = type(error), torch._utils.ExceptionWrapper(where="in replica 0")
    with pytest.raises(kind, match="index 9 at position 0") as raised:
        wrapper.reraise()
    fields = [getattr(raised.value, name) for name in ("operand", "size", "count")]
    assert (fields, raised.value.positions, raised.value.values) == (["", None, 0], [], [])
