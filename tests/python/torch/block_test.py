"""A block changes no result, leaves nothing behind, and lets torch.compile be."""

import contextlib
import copy
import subprocess
import sys

import pytest
import torch
from plainfault.torch import explain
from reports import failure, live
from torch import nn

OPTIONS = [{}, {"memory_limit": "1GiB"}, {"check_indices": True}]


def test_importing_plainfault_does_not_import_torch():
    script = "import plainfault, sys; print([name for name in sys.modules if 'torch' in name])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("limit", "size"),
    [(1000, 1000), (2e9, 2 * 10**9), ("4096", 4096), ("1.5G", 3 << 29), (" 2 gib ", 2 << 30)],
)
def test_limit_is_bytes_or_a_size(limit, size):
    with explain(nn.Linear(1, 1), memory_limit=limit) as explanation:
        assert explanation.record.ledgers[0].device.limits.budget_bytes == size


@pytest.mark.parametrize(
    "limit", [0, -1, 0.5, float("nan"), float("inf"), "", "1.5", "8 cats", True, [1]]
)
def test_bad_limit_is_refused(limit):
    with pytest.raises(TypeError if limit is True or limit == [1] else ValueError) as caught:
        explain(memory_limit=limit)
    assert str(caught.value) == (
        f'memory_limit must be a number of bytes above 0, or a size such as "8GiB", not {limit!r}'
    )


def test_misuse_is_named():
    with pytest.raises(TypeError, match=r"^model must be a torch\.nn\.Module, not type$"):
        explain(nn.Linear)
    explanation = explain()
    with pytest.raises(RuntimeError, match=r"^there is no record before the `with` block begins$"):
        print(explanation.record)
    with explanation, pytest.raises(RuntimeError, match=r"^this block is already open"):
        explanation.__enter__()
    with pytest.raises(RuntimeError, match=r"^this can be called only inside the `with` block$"):
        explanation.synchronize()


def encoder():
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    return nn.TransformerEncoder(layer, 2), torch.randn(2, 5, 16)


def convolutions():
    layers = [nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ConstantPad2d((3, 0), 1)]
    return nn.Sequential(*layers, nn.Dropout(), nn.Linear(9, 3)), torch.randn(2, 3, 8, 8)


def recurrent():
    return nn.GRU(4, 8, 2), torch.randn(5, 2, 4)


WAYS = {
    "training": contextlib.nullcontext,
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
}


@pytest.mark.parametrize("options", [{}, {"check_indices": True}], ids=str)
@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("make", [encoder, convolutions, recurrent])
def test_results_are_bit_identical(make, way, autocast, options, device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    torch.manual_seed(1)
    original, x = (each.to(device) for each in make())
    results = []
    for explained in (False, True):
        model = copy.deepcopy(original).train(way == "training")
        torch.manual_seed(2)
        with explain(model, **options) if explained else contextlib.nullcontext(), WAYS[way]():
            with torch.autocast(x.device.type, enabled=autocast):
                output = model(x)
            output = output[0] if isinstance(output, tuple) else output
            if way == "training":
                output.square().sum().backward()
        gradients = [each.grad for each in model.parameters() if each.grad is not None]
        results.append([output, *gradients, torch.get_rng_state()])
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("way", WAYS)
def test_complex_results_are_bit_identical(way):
    torch.manual_seed(0)
    x = torch.randn(4, 4, dtype=torch.complex64)

    def results():
        linalg = torch.linalg
        return [linalg.vecdot(x, x), linalg.pinv(x), torch.cov(x), torch.fft.hfft(x), x.conj().imag]

    with WAYS[way]():
        expected = results()
        with explain():
            torch.testing.assert_close(results(), expected, rtol=0, atol=0)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "work",
    [
        lambda x: x.prod(1),
        lambda x: x.masked_fill(x > 0, x[0, 0]),
        lambda x: nn.functional.cross_entropy(
            x, torch.arange(8), torch.rand(8), ignore_index=2, label_smoothing=0.3
        ),
        torch.linalg.svdvals,
        torch.linalg.eigvalsh,
    ],
    ids=["prod", "masked_fill", "cross_entropy", "svdvals", "eigvalsh"],
)
def test_formulas_that_pytorch_changes_under_a_dispatch_mode_keep_their_bits(work, way):
    results = []
    for block in (contextlib.nullcontext, explain):
        torch.manual_seed(0)
        x = torch.randn(8, 8, requires_grad=True)
        with block(), WAYS[way]():
            result = work(x)
            if way == "training":
                result.sum().backward()
        results.append((result, x.grad))
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_autocast_reaches_inside_an_operator_of_the_users():
    @torch.library.custom_op("plainfault_test::square", mutates_args=())
    def square(x: torch.Tensor) -> torch.Tensor:
        return x @ x

    with torch.autocast("cpu"):
        expected = square(torch.eye(2)).dtype
        with explain():
            assert square(torch.eye(2)).dtype == expected == torch.bfloat16


def test_transforms_and_higher_order_operators_run():
    x = torch.arange(6.0).view(2, 3)
    with explain(memory_limit="1m"):
        gradients = torch.vmap(torch.func.grad(lambda row: row.square().sum()))(x)
        with torch._subclasses.FakeTensorMode():
            assert torch.empty(1 << 30).nbytes == 4 << 30
        chosen = torch.ops.higher_order.cond(x.sum() > 0, lambda a: (a + 1,), lambda a: (-a,), (x,))
    assert torch.equal(gradients, 2 * x)
    assert torch.equal(chosen[0], x + 1)


@pytest.fixture
def compiler():
    """A back end that notes each graph that it compiles, and each that it runs."""
    events = []

    def backend(graph, inputs):
        events.append("compiled")

        def run(*args):
            events.append("ran")
            return graph(*args)

        return run

    torch._dynamo.reset()
    yield events, backend
    torch._dynamo.reset()


@pytest.mark.filterwarnings("error::UserWarning:torch")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_compile_stays_on_during_the_block_and_after_it(compiler, options):
    events, backend = compiler
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh())
    compiled, x = torch.compile(model, backend=backend, fullgraph=True), torch.ones(2, 3)
    with explain(model, **options):
        inside = compiled(x)
        inside.sum().backward()
    after = compiled(x)
    with explain(compiled, **options):
        compiled(x)
    assert events == ["compiled", "ran", "ran", "ran"]
    assert torch.equal(inside, after)


def test_compile_does_not_trace_the_block_itself_at_a_graph_break(compiler):
    events, backend = compiler

    @torch.compile(backend=backend)
    def broken(x):
        return x.sin().nonzero().tolist() and x.cos()

    with explain(memory_limit="1m"):
        broken(torch.ones(3))
    assert "ran" in events
    traced = [code() for code in torch._dynamo.convert_frame.input_codes.seen]
    assert [code.co_name for code in traced if code and "/plainfault/" in code.co_filename] == []


def test_compiled_code_is_counted_limited_and_explained(compiler):
    model = nn.Sequential(nn.Linear(4, 1024, bias=False))
    compiled = torch.compile(model, backend=compiler[1], dynamic=False)
    with explain(model) as explanation, torch.no_grad():
        result = compiled(torch.ones(8, 4))
    assert sum(live(explanation).values()) == model[0].weight.nbytes + result.nbytes
    error = failure(
        torch.OutOfMemoryError, model, lambda: compiled(torch.ones(512, 4)), memory_limit="1m"
    )
    assert error.diagnosis.bytes == 2 << 20
    traced = [code() for code in torch._dynamo.convert_frame.input_codes.seen]
    assert [code.co_name for code in traced if code and "/plainfault/" in code.co_filename] == []


def test_block_puts_nothing_in_the_way_of_an_operation():
    def state():
        tools = [sys.monitoring.get_tool(n) for n in range(6)] if hasattr(sys, "monitoring") else []
        return tools, dict(sys.modules["torch.optim.optimizer"]._global_optimizer_pre_hooks)

    model, before, waits = nn.Linear(1, 1), state(), torch.cpu.synchronize
    members = copy.deepcopy(vars(model))
    with explain(model, memory_limit="1m", check_indices=True):
        assert torch._C._len_torch_dispatch_stack() == torch._C._len_torch_function_stack() == 0
        assert (repr(vars(model)), torch.cpu.synchronize) == (repr(members), waits)
    assert state() == before


def test_synchronize_waits_for_the_device(device):
    if device == "cpu":
        with explain() as block:
            block.synchronize()
        assert torch.cuda.is_available() or not torch.cuda.is_initialized()
        return
    x, done = torch.ones(4096, 4096, device=device), torch.Event(device)
    with explain() as block:
        for _ in range(20):
            x @ x
        done.record()
        block.synchronize()
        assert done.query()
