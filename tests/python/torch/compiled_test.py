"""check_indices=True in front of a compiled graph. compiled_inductor_test.py has generated code."""

import subprocess
import sys
import threading
import warnings

import plainfault
import pytest
import torch
import torch.nn.functional as F
from plainfault.torch import explain
from plainfault.torch._program import ProgramBlock, Settings
from reports import text
from torch import nn
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings("error:plainfault")


class Backend:
    """Counts the graphs that it compiles and runs. A refused call must never reach its graph."""

    def __init__(self):
        self.compiled = self.ran = 0

    def __call__(self, graph, inputs):
        self.compiled += 1

        def run(*args):
            self.ran += 1
            return graph.forward(*args)

        return run

    def compile(self, function, **options):
        return torch.compile(function, backend=self, fullgraph=True, **options)

    def refusal(self, function, *args):
        ran = self.ran
        with pytest.raises(plainfault.AcceleratorError) as raised:
            function(*args)
        assert self.ran == ran
        return raised.value


@pytest.fixture
def backend(device):
    torch.compiler.reset()
    with torch.device(device):
        yield Backend()
    torch.compiler.reset()


def ints(*values):
    return torch.tensor(values)


def headline(error):
    return "\n".join(text(error).splitlines()[:2])


def said_by(work):
    with warnings.catch_warnings(record=True) as said:
        warnings.filterwarnings("always", "plainfault")
        work()
    return [text(each.message) for each in said if str(each.message).startswith("plainfault")]


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.parts = nn.ModuleDict({"tokens": nn.Embedding(10, 4), "norm": nn.BatchNorm1d(4)})
        self.loss = nn.CrossEntropyLoss()

    def forward(self, ids, labels):
        scores = self.parts["norm"](self.parts["tokens"](ids).mean(1))  # scores
        return self.loss(scores, labels)  # loss


def test_a_report_has_the_value_and_the_programs_own_module_and_line(backend):
    model = Classifier()
    compiled = backend.compile(model)
    with explain(model, check_indices=True) as block:
        bad_ids = backend.refusal(compiled, ints([1, 2, 3], [4, 12, -1]), ints(0, 1))
        bad_label = backend.refusal(compiled, ints([1, 2, 3], [4, 5, 6]), ints(-100, 4))
        assert compiled(ints([1, 2, 3], [4, 5, 6]), ints(-100, 3)).isfinite()
    assert text(bad_ids) == (
        "index 12 at position (1, 1) is out of bounds for dimension 0 with size 10\n"
        "  at       parts.tokens, <scores>\n"
        "  failed   2 times\n"
        '  launch   #1 "embedding", with weight float32(10, 4), indices int64(2, 3)'
    )
    assert text(bad_label) == (
        "label 4 at position 1 is out of bounds for 4 classes, and ignore_index is -100\n"
        "  at       loss, <loss>\n"
        "  failed   once\n"
        '  launch   #3 "nll_loss", with input float32(2, 4), target int64(2)'
    )
    assert isinstance(bad_ids, IndexError) and bad_ids.values == [12, -1]
    assert model.parts["norm"].num_batches_tracked == 1
    assert len(block.record.faults) == 2


class Lookup(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(3, 2)

    def forward(self, ids):
        return self.table(ids)  # lookup


def test_layers_that_share_one_graph_keep_their_own_names(backend):
    model = nn.ModuleList([Lookup(), Lookup()])
    with explain(model, check_indices=True):
        for layer in model:
            layer.compile(backend=backend)
        places = [headline(backend.refusal(layer, ints(3))).splitlines()[1] for layer in model]
    assert places == ["  at       0.table, <lookup>", "  at       1.table, <lookup>"]
    assert backend.compiled == 1


def test_a_model_with_no_line_of_its_own_is_blamed_on_its_call(backend):
    model = nn.Sequential(nn.Embedding(3, 2), nn.Tanh())
    with explain(model, check_indices=True), pytest.raises(IndexError) as raised:
        backend.compile(model)(ints(3))  # call
    assert headline(raised.value).splitlines()[1] == "  at       0, <call>"


def test_a_whole_programs_block_finds_a_model_that_only_compiled_code_calls(backend):
    model = nn.Sequential(nn.Identity(), Lookup())
    block = ProgramBlock(Settings(), lambda change: None)
    block.open()
    try:
        error = backend.refusal(backend.compile(lambda ids: model(ids).sum()), ints(3))
    finally:
        block.close()
    assert headline(error).splitlines()[1] == "  at       1.table, <lookup>"


def test_a_graph_break_leaves_each_part_checked(backend):
    def twice(table, index):
        first = table[index]
        torch._dynamo.graph_break()
        return first + table[index * 2]  # second

    with explain(check_indices=True), pytest.raises(IndexError) as raised:
        torch.compile(twice, backend=backend)(torch.ones(3), ints(2))
    assert headline(raised.value) == (
        "index 4 at position 0 is out of bounds for dimension 0 with size 3\n  at       <second>"
    )
    assert backend.ran == 1


def test_dynamic_shapes_are_checked_at_their_sizes_with_one_graph(backend):
    def last(table, x):
        return table[: len(table) // 2][torch.arange(len(x)) + 1] * x

    compiled = backend.compile(last, dynamic=True)
    with explain(check_indices=True):
        compiled(torch.ones(20), torch.ones(9))
        error = backend.refusal(compiled, torch.ones(15), torch.ones(8))
        compiled(torch.ones(40), torch.ones(19))
    assert (error.size, error.values, backend.compiled) == (7, [7, 8], 1)


def test_a_size_that_depends_on_data_is_followed(backend):
    def chosen(table, index):
        return table[index[(index % 2 == 0).nonzero()[:, 0]]]

    compiled = backend.compile(chosen)
    with explain(check_indices=True):
        compiled(torch.ones(3), ints(0, 7, 2))
        assert backend.refusal(compiled, torch.ones(3), ints(0, 7, 4)).positions == [(1,)]


def test_an_index_that_is_read_into_a_number_is_checked(backend):
    compiled = backend.compile(lambda table, index: table.select(0, index[0].item() + 1) * 2)
    with explain(check_indices=True):
        compiled(torch.ones(3, 2), ints(-4, 0))
        error = backend.refusal(compiled, torch.ones(3, 2), ints(2, 0))
    assert str(error).splitlines()[0] == "index 3 is out of bounds for dimension 0 with size 3"


@pytest.mark.parametrize("count", [3, 100])
def test_only_the_labels_that_are_used_must_be_good(backend, count):
    def shifted(scores, labels):
        return F.cross_entropy(scores, F.pad(labels, (0, 1), value=-100)[1:])

    compiled, scores, labels = backend.compile(shifted), torch.ones(count, 4), ints(*[3] * count)
    with explain(check_indices=True):
        labels[:2] = ints(77, -100)
        compiled(scores, labels)
        labels[0], labels[2] = 0, 4
        assert backend.refusal(compiled, scores, labels).positions == [(1,)]


def test_inputs_that_share_a_storage_are_each_checked(backend):
    compiled, both = backend.compile(lambda x, i, j: x[i] + x[j]), ints(0, 1, 2, 3)
    with explain(check_indices=True):
        assert backend.refusal(compiled, torch.ones(3), both[2:], both[:2]).values == [3]
        assert backend.refusal(compiled, torch.ones(3), both[:2], both[2:]).values == [3]


def test_state_that_an_index_comes_from_is_changed_once_and_only_by_a_good_call(backend):
    cache, length = torch.zeros(2, 3), torch.zeros(2, dtype=torch.int64)

    def append(row):
        length[1:].add_(1)
        cache.index_copy_(0, length[1:] - 1, row)

    compiled = backend.compile(append)
    with explain(check_indices=True):
        compiled(torch.full((1, 3), 1.0))
        compiled(torch.full((1, 3), 2.0))
        assert backend.refusal(compiled, torch.full((1, 3), 3.0)).values == [2]
    assert (length.tolist(), cache[:, 0].tolist()) == ([0, 2], [1, 2])


def test_a_tensor_with_a_static_address_is_read_at_each_call_and_never_written(backend):
    table, position = torch.ones(2), ints(-1)
    torch._dynamo.mark_static_address(position, guard=True)
    compiled = backend.compile(lambda: table[position.add_(1)])
    with explain(check_indices=True):
        compiled()
        compiled()
        assert backend.refusal(compiled).values == [2]
    assert position.tolist() == [1]


def test_a_compiled_optimizer_steps_once_and_in_silence(backend):
    weight = nn.Parameter(torch.ones(2))
    weight.grad = torch.ones(2)
    with explain(check_indices=True):
        torch.compile(torch.optim.Adam([weight], lr=0.25).step, backend=backend)()
    assert (backend.ran, weight.tolist()) == (1, pytest.approx([0.75, 0.75], abs=1e-4))


def test_an_index_from_floats_is_computed_without_a_trace(backend):
    norm = nn.BatchNorm1d(1)

    def binned(table, x):
        return table[(norm(x) * 2).long()]

    compiled, state = backend.compile(binned), torch.get_rng_state()
    with explain(check_indices=True):
        compiled(torch.ones(3), ints([0.0], [0.0], [9.0]))
        assert backend.refusal(compiled, torch.ones(2), ints([0.0], [0.0], [9.0])).values == [2]
    assert norm.num_batches_tracked == 1
    assert norm.running_mean.item() == pytest.approx(0.3)
    assert torch.equal(state, torch.get_rng_state())


def test_an_index_that_only_eager_rounding_makes_bad_is_not_refused():
    def binned(table, x):
        return table[(x.sigmoid() * 10).long()]  # binned

    compiled = torch.compile(binned, backend=lambda graph, inputs: lambda *args: ["ran"])
    with explain(check_indices=True):
        said = said_by(lambda: compiled(torch.ones(10), torch.tensor([7.0]).bfloat16()))
        with pytest.raises(IndexError):
            compiled(torch.ones(10), torch.tensor([70.0]).bfloat16())
    assert said == [
        "plainfault cannot check the compiled index at <binned>, which depends on how floats round"
    ]


def routed(x):
    chosen = x.softmax(-1).topk(2).indices.flatten()
    order = chosen.argsort()
    back = torch.empty_like(order)
    back[order] = torch.arange(len(order))
    return (x[order // 2] * x[0, chosen, None])[back]


@pytest.mark.parametrize(
    "function",
    [
        routed,
        lambda x: x.gather(1, F.dropout(x).argmax(1, keepdim=True)),
        lambda x: F.cross_entropy(x, F.dropout(x).max(1).indices),
        lambda x: x[torch.randperm(len(x))] + x[torch.randint(len(x), (1,))],
        lambda x: x[(torch.rand(2) * 99).long().clamp(0, len(x) - 1)],
        lambda x: x[(torch.rand(2) * 99).long() % len(x)],
    ],
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_an_index_that_cannot_be_bad_costs_no_check(backend, function, dynamic):
    def after(x, index):
        return function(x), x[index]

    with explain(check_indices=True):
        error = backend.refusal(backend.compile(after, dynamic=dynamic), torch.ones(5, 3), ints(5))
    assert error.faults[0].launch.number == 1


class Gather(torch.autograd.Function):
    @staticmethod
    def forward(context, table, index):
        return table[index]

    @staticmethod
    def backward(context, gradient):
        return gradient.sum().expand(3), None


def pick(table, index):
    return table[index] * 2  # pick


def under_autocast(table, index):
    with torch.autocast(table.device.type), torch.no_grad():
        return pick(table, index)


@pytest.mark.parametrize(
    "function",
    [
        lambda table, index: checkpoint(pick, table, index, use_reentrant=False),
        lambda table, index: torch.cond(
            index.sum() > 0, pick, lambda t, i: t[:1] * 1, (table, index)
        ),
        lambda table, index: torch.vmap(pick, (0, None))(table[None], index),
        lambda table, index: torch.func.grad(lambda t: pick(t, index).sum())(table),
        lambda table, index: pick(Gather.apply(table, index[[0, 0, 0]] * 0), index),
        torch.compiler.nested_compile_region(pick),
        under_autocast,
    ],
    ids=["checkpoint", "cond", "vmap", "grad", "function", "region", "autocast"],
)
def test_an_index_inside_a_transform_is_checked(backend, function):
    compiled = backend.compile(lambda table, index: function(table, index))
    with explain(check_indices=True):
        error = backend.refusal(compiled, torch.ones(3, requires_grad=True), ints(3))
    assert (error.values, headline(error).splitlines()[1]) == ([3], "  at       <pick>")


def test_a_branch_that_is_not_taken_is_not_checked(backend):
    def guarded(table, index):
        row = torch.cond((index < 3).all(), pick, lambda t, i: t[:1] * 3, (table, index))
        return table[row.long()]

    compiled = backend.compile(guarded)
    with explain(check_indices=True):
        assert compiled(torch.zeros(3), ints(7)) == 0
        assert compiled(torch.ones(3), ints(0)) == 1
        assert backend.refusal(compiled, torch.ones(3), ints(7)).values == [3]


def test_a_subclass_that_wraps_tensors_is_looked_into(backend):
    table, index = TwoTensor(torch.ones(3), torch.ones(3)), TwoTensor(ints(1), ints(4))
    with explain(check_indices=True):
        assert backend.refusal(backend.compile(pick), table, index).values == [4]


def test_inference_mode_is_checked(backend):
    with explain(check_indices=True), torch.inference_mode():
        compiled = backend.compile(lambda x, labels: F.cross_entropy(x, labels + 1))
        assert backend.refusal(compiled, torch.ones(1, 3), ints(2)).values == [3]


def test_the_programs_modes_see_nothing_of_the_checks(backend):
    class Seen(TorchDispatchMode):
        names = ()

        @classmethod
        def ignore_compile_internals(cls):
            return True

        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            self.names += (func.__name__,)
            return func(*args, **(kwargs or {}))

    compiled, given = backend.compile(lambda x, i: x[i + 1]), (torch.ones(3), ints(1))
    with explain(check_indices=True), Seen() as seen:
        compiled(*given)
    assert seen.names == ("add.Tensor", "index.Tensor")


def test_a_fault_that_the_dispatcher_finds_in_a_graph_has_its_line(backend):
    def sample(x):
        return torch.multinomial(x.softmax(-1), 1)  # sample

    with explain(check_indices=True), pytest.raises(plainfault.AcceleratorError) as raised:
        backend.compile(sample)(ints(1.0, float("nan")))
    assert headline(raised.value) == (
        "probability nan at position 0 is not a finite number of 0 or more\n  at       <sample>"
    )


calls = []


@torch.library.custom_op("plainfault_test::counted", mutates_args=())
def counted(index: torch.Tensor) -> torch.Tensor:
    calls.append(1)
    return index.clone()


counted.register_fake(torch.empty_like)


def test_what_cannot_be_checked_is_said_once_and_is_not_run_twice(backend):
    def unknown(table, index):
        first = table[counted(index)]  # custom
        second = table[(torch.rand(1) * 2).long()]  # random
        return F.binary_cross_entropy(first.sigmoid(), second)  # values

    compiled = backend.compile(unknown)
    calls.clear()
    with explain(check_indices=True):
        said = said_by(lambda: [compiled(torch.ones(3), ints(1)) for _ in range(2)])
    assert said == [
        "plainfault cannot check the compiled index at <custom>, which depends on "
        "plainfault_test::counted",
        "plainfault cannot check the compiled index at <random>, which depends on random numbers",
        "plainfault cannot check the compiled binary_cross_entropy at <values>, which depends on "
        "plainfault_test::counted",
    ]
    assert len(calls) == 2


def test_an_index_that_was_never_set_is_said_to_be_unchecked():
    def unset(table):
        return table[torch.empty(2, dtype=torch.int64)]  # unset

    compiled = torch.compile(unset, backend=lambda graph, inputs: lambda *args: ["ran"])
    with explain(check_indices=True):
        assert said_by(lambda: compiled(torch.ones(3))) == [
            "plainfault cannot check the compiled index at <unset>, which depends on memory that "
            "was never set"
        ]


def test_an_index_in_a_loop_is_said_to_be_unchecked(backend):
    def total(table):
        def body(index, so_far):
            return index + 1, so_far + table[index]  # loop

        return torch.while_loop(lambda index, _: index[0] < 3, body, (ints(0), torch.zeros(1)))

    with explain(check_indices=True):
        said = said_by(lambda: backend.compile(total)(torch.ones(3)))
    assert said == [
        "plainfault cannot check the compiled index at <loop>, which depends on while_loop"
    ]


def test_a_call_that_cannot_be_followed_is_said_and_leaves_the_rest_checked(backend, monkeypatch):
    from plainfault.torch._indices.compiled.tape import Tape

    def run(tape, operator, *given, original=Tape.run):
        if operator is torch.ops.aten.sin.default:
            raise NotImplementedError("no sine")
        return original(tape, operator, *given)

    def wave(table, index):
        return table.sin()[index]

    monkeypatch.setattr(Tape, "run", run)
    with explain(check_indices=True):
        said = said_by(lambda: backend.refusal(backend.compile(wave), torch.ones(3), ints(3)))
    assert said == ["plainfault cannot check all of the compiled wave: no sine"]


def test_a_capture_is_not_waited_for(backend, device, monkeypatch):
    from plainfault.torch._indices.kernel import CAPTURING, watch

    module = getattr(torch, torch.device(device).type)
    monkeypatch.setattr(module, "is_current_stream_capturing", lambda: True, raising=False)
    monkeypatch.setattr(watch, "said", set())
    compiled = torch.compile(pick, backend=lambda graph, inputs: lambda *args: ["ran"])
    with explain(check_indices=True):
        said = said_by(lambda: [compiled(torch.ones(3), ints(3)) for _ in range(2)])
    assert said == [f"plainfault {CAPTURING}"]


def test_code_from_before_the_block_is_compiled_again_once(backend):
    compiled, table = backend.compile(pick), torch.ones(3)
    compiled(table, ints(0))
    for _ in range(3):
        with explain(check_indices=True):
            backend.refusal(compiled, table, ints(3))
        compiled(table, ints(0))
    assert backend.compiled == 2


def test_code_from_before_the_block_is_kept_where_compiling_is_forbidden(backend):
    compiled, table = backend.compile(pick), torch.ones(3)
    compiled(table, ints(0))

    def work():
        with torch.compiler.set_stance("fail_on_recompile"), explain(check_indices=True):
            compiled(table, ints(0))

    assert said_by(work) == [
        "plainfault cannot check the indices of code that was compiled before the block, since "
        "torch.compile is set not to compile again"
    ]
    with explain(check_indices=True):
        backend.refusal(compiled, table, ints(3))


def test_code_from_inside_the_block_is_unchecked_after_it():
    compiled = torch.compile(lambda x, i: x[i], backend=lambda graph, inputs: lambda *args: ["ran"])
    with explain(check_indices=True), pytest.raises(IndexError):
        compiled(torch.ones(3), ints(3))
    assert compiled(torch.ones(3), ints(3)) == "ran"


def test_a_thread_that_compiles_is_checked(backend, device):
    given, errors = (backend.compile(pick), torch.ones(3), ints(3)), []
    thread = threading.Thread(target=lambda: errors.append(backend.refusal(*given)))
    with explain(check_indices=True):
        thread.start()
        thread.join()
    assert [each.values for each in errors] == [[3]]


def test_an_exported_program_has_nothing_of_the_checks(backend):
    def exported():
        return torch.export.export(Lookup(), (ints(1),), strict=True).graph_module.code

    with explain(check_indices=True):
        inside = exported()
    assert inside == exported()


FIRST_IMPORT = """
import sys, torch
from plainfault.torch import explain
finders = list(sys.meta_path)
with explain(check_indices=True):
    pass
print(sys.meta_path == finders)
with explain(check_indices=True):
    print([name for name in ("torch._dynamo", "torch._inductor", "sympy") if name in sys.modules])
    try:
        torch.compile(lambda x, i: x[i], backend=lambda *_: print)(torch.ones(3), torch.arange(4))
    except IndexError as error:
        print(error.values)
"""


def test_the_compiler_is_imported_only_by_the_program():
    output = subprocess.check_output([sys.executable, "-c", FIRST_IMPORT], text=True)
    assert output.splitlines() == ["True", "[]", "[3]"]
