"""check_indices=True against plain PyTorch, with the CPU as the judge of what is bad."""

import contextlib

import plainfault
import pytest
import torch
from index_cases import KINDS, Maker
from plainfault.torch import explain

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(in beta|is deprecated|Sparse invariant)", "error:plainfault"
)
every_kind = pytest.mark.parametrize("kind", KINDS)
MODES = [torch.enable_grad, torch.no_grad, torch.inference_mode]


def copies(tensors, device):
    return [tensor.to(device, copy=True) for tensor in tensors]


def exactly(tensor):
    bits = tensor.detach().cpu().flatten().clone(memory_format=torch.contiguous_format)
    return tensor.dtype, tensor.shape, tensor.stride(), bits.view(torch.uint8).tolist()


def outcome(call, tensors, device, mode):
    """The result, the inputs as they are afterwards, and any gradient of the first input."""
    with mode():
        given = copies(tensors, device)
        given[0].requires_grad_(mode is torch.enable_grad and given[0].is_floating_point())
        torch.random.default_generator.manual_seed(0)
        if device != "cpu":
            torch.manual_seed(0)
        result = call(*given)
        if result.requires_grad:
            given += torch.autograd.grad(result, given[0], torch.full_like(result, 2))
        return [exactly(tensor) for tensor in (result, *given)]


@every_kind
def test_good_input_keeps_every_bit(kind, device):
    cases = [(kind(Maker(seed)), MODES[seed % 3]) for seed in range(45)]

    def outcomes():
        return [outcome(call, tensors, device, mode) for (call, *tensors), mode in cases]

    expected = outcomes()
    with explain(check_indices=True):
        assert outcomes() == expected


def error_of(call, tensors):
    try:
        call(*tensors)
    except (RuntimeError, IndexError) as error:
        return error
    return None


@every_kind
def test_a_call_raises_if_it_does_on_the_cpu_with_that_type_and_changes_nothing(kind, device):
    cases = {seed: kind(Maker(seed, risky=True)) for seed in range(120)}
    judged = {seed: error_of(call, copies(given, "cpu")) for seed, (call, *given) in cases.items()}
    assert 10 < sum(error is not None for error in judged.values()) < 115
    with explain(check_indices=True):
        for seed, (call, *tensors) in cases.items():
            with MODES[seed % 3]():
                given = copies(tensors, device)
                before = [exactly(tensor) for tensor in given]
                error, expected = error_of(call, given), judged[seed]
            if expected is None:
                assert error is None, seed
                continue
            assert isinstance(error, plainfault.AcceleratorError), (seed, expected)
            assert isinstance(error, type(expected)), seed
            # On the CPU, these two raise either type, by the layout of their tensors.
            if error.faults[0].launch.label.rstrip("_") not in ("index_select", "index_add"):
                assert isinstance(error, IndexError) == isinstance(expected, IndexError), seed
            assert [exactly(tensor) for tensor in given] == before, seed


@pytest.mark.parametrize("count", [1, 7, 64, 65, 3000])
def test_the_fields_name_exactly_the_bad_elements(count, device):
    generator = torch.Generator().manual_seed(count)
    ids = torch.randint(-20, 30, (2, count), generator=generator)
    ids[1, -1] = 10
    bad = [((r, c), v) for r, row in enumerate(ids.tolist()) for c, v in enumerate(row)]
    bad = [(position, value) for position, value in bad if not 0 <= value < 10]
    with explain(check_indices=True), pytest.raises(IndexError) as raised:
        torch.embedding(torch.ones(10, 2, device=device), ids.to(device))
    for fields in (raised.value, *raised.value.faults):
        assert (fields.operand, fields.size, fields.count) == ("indices", 10, len(bad))
        assert list(zip(fields.positions, fields.values)) == bad[:1024]


SWEPT = (
    *("index", "gather", "scatter", "take", "put", "embedding", "loss", "entropy", "getitem"),
    *("unpool", "repeat", "one_hot", "multinomial", "bernoulli", "normal", "segment", "lu", "ldl"),
    *("quantile", "median", "combinations", "unique", "diag"),
)


@pytest.mark.filterwarnings("ignore", "error:plainfault")
def test_pytorchs_own_good_samples_raise_no_false_alarm(device):
    database = pytest.importorskip(
        "torch.testing._internal.common_methods_invocations",
        reason="PyTorch's database of operators needs the package expecttest",
    )
    calls = 0
    for op in database.op_db:
        words = op.name.replace(".", "_").split("_")
        if not any(word in words or (len(word) > 3 and word in op.name) for word in SWEPT):
            continue
        dtype = torch.float32 if op.supports_dtype(torch.float32, device) else torch.int64
        if not op.supports_dtype(dtype, device):
            continue
        samples = list(op.sample_inputs(device, dtype))[:40]
        with explain(check_indices=True), contextlib.suppress(NotImplementedError):
            for sample in samples:
                op(sample.input, *sample.args, **sample.kwargs)
                calls += 1
    assert calls > 1000
