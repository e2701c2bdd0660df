"""check_indices=True among threads, processes, transforms, tracers and CUDA graphs."""

import contextlib
import inspect
import os
import sys
import threading
import warnings

import plainfault
import pytest
import torch
import torch.nn.functional as F
from plainfault.torch import explain
from plainfault.torch._indices import kernel, registry
from plainfault.torch._indices.rules import RULES
from torch import distributed
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|not supported in Python)")


def look_up(ids, device="cpu"):
    table = torch.arange(10.0, device=device)[:, None]
    return F.embedding(torch.tensor(ids, device=device), table).flatten().tolist()


def is_checked():
    with pytest.raises(IndexError) as raised:
        look_up([10])
    return isinstance(raised.value, plainfault.AcceleratorError)


def is_registered():
    return torch.ops.aten.take.default.has_kernel_for_dispatch_key(torch.DispatchKey.BackendSelect)


@pytest.fixture
def alone():
    if not registry._others_are_waiting():
        pytest.skip("a thread of an earlier test is still busy, so the kernels cannot be removed")
    with explain(check_indices=True):
        pass


def test_the_checks_last_until_the_last_block_closes_and_leave_nothing_behind(alone):
    before = torch._C._dispatch_dump("aten::one_hot"), is_registered()
    with explain(check_indices=True):
        with explain(check_indices=True):
            assert is_checked()
        assert is_checked()
    assert not is_checked()
    assert (torch._C._dispatch_dump("aten::one_hot"), is_registered()) == before


def test_each_thread_gets_its_own_error_even_one_older_than_the_block(device):
    together, outcomes = threading.Barrier(5, timeout=60), {}

    def serve(number):
        together.wait()
        outcomes[number] = []
        for turn in range(25):
            token = 100 + number if turn % 5 == number else number
            try:
                outcomes[number].append(look_up([token], device))
            except plainfault.AcceleratorError as error:
                outcomes[number].append(error.values)

    threads = [threading.Thread(target=serve, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    with explain(check_indices=True):
        together.wait()
        for thread in threads:
            thread.join()
    assert outcomes == {n: [[100 + n if i % 5 == n else n] for i in range(25)] for n in range(4)}


def test_a_good_write_touches_only_the_rows_that_it_names(device):
    rows = torch.zeros(2, 1 << 14, device=device)
    second, ones, stop = torch.tensor([1], device=device), rows[:1] + 1, threading.Event()

    def write():
        while not stop.is_set():
            rows.index_copy_(0, second, ones)

    with explain(check_indices=True):
        thread = threading.Thread(target=write)
        thread.start()
        for _ in range(300):
            rows[0] += 1
        stop.set()
        thread.join()
    assert (rows[0] == 300).all()


def test_blocks_open_and_close_while_other_threads_run_operators(alone, device):
    stop, wrong = threading.Event(), []

    def work():
        labels = torch.tensor([1, 0], device=device)
        while not stop.is_set():
            try:
                assert F.one_hot(labels, 2)[labels].tolist() == [[1, 0], [0, 1]]
                assert look_up([3], device) == [3]
            except Exception as error:
                wrong.append(error)

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(100):
            with explain(check_indices=True):
                assert look_up([4], device) == [4]
        assert not is_checked()
        assert is_registered()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert wrong == []
    assert [look_up([5], device) for _ in range(100)] == [[5]] * 100
    assert not is_registered()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs_as_if_there_were_no_block():
    with explain(check_indices=True):
        child = os.fork()
        if child == 0:
            try:
                os._exit(int(is_checked() or is_registered()))
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        assert is_checked()


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_a_replica_shares_no_gradient_of_a_step_that_it_will_skip(device, tmp_path, monkeypatch):
    """Otherwise the other replicas would apply that step, and differ from then on."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    shared, applied = [], []

    def share(state, bucket):
        shared.append(step)
        done = torch.futures.Future(devices=None if device == "cpu" else [bucket.buffer().device])
        done.set_result(bucket.buffer())
        return done

    try:
        replica = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 3).to(device))
        replica.register_comm_hook(None, share)
        with explain(replica, check_indices=True):
            for step, label in enumerate([0, 3, 2]):
                with contextlib.suppress(IndexError):
                    scores = replica(torch.ones(1, 2, device=device))
                    F.cross_entropy(scores, torch.tensor([label], device=device)).backward()
                    applied.append(step)
    finally:
        distributed.destroy_process_group()
    assert shared == applied == [0, 2]


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        torch.inference_mode(),
        torch.func.functionalize,
        lambda f: torch.func.grad(lambda x, i: f(x, i).sum()),
        lambda f: lambda x, i: torch.vmap(f)(x[None], i[None]),
        lambda f: lambda x, i: make_fx(f)(x, i * 0)(x, i),
        lambda f: lambda x, i: torch.compile(f, backend="eager", fullgraph=True)(x, i),
    ],
    ids=["plain", "inference", "functionalize", "grad", "vmap", "make_fx", "dynamo"],
)
def test_a_bad_index_is_refused_under_a_transform(transform, device):
    x, index = torch.ones(3, device=device), torch.tensor([0, 3], device=device)
    with explain(check_indices=True), pytest.raises(plainfault.AcceleratorError) as raised:
        transform(lambda x, i: x.gather(0, i))(x, index)
    assert raised.value.values == [3]


def model(x, labels):
    return F.nll_loss(x[labels] * F.one_hot(labels, 3), labels)


@pytest.mark.parametrize("fake", [False, True], ids=["meta", "fake"])
def test_tensors_without_values_pass_in_silence(fake, device):
    with warnings.catch_warnings(), explain(check_indices=True):
        warnings.filterwarnings("error", "plainfault")
        with FakeTensorMode() if fake else torch.device("meta"):
            where = device if fake else "meta"
            x = torch.ones(3, 3, device=where, requires_grad=True)
            assert model(x, torch.ones(2, dtype=torch.int64, device=where)).shape == ()


@pytest.mark.parametrize(
    "trace",
    [
        lambda *given: make_fx(lambda x, y: F.nll_loss(x[y], y))(*given).code,
        lambda *given: make_fx(model, tracing_mode="symbolic")(*given).code,
    ],
    ids=["real", "symbolic"],
)
def test_a_traced_graph_holds_nothing_of_the_checks(trace, device):
    given = torch.ones(3, 3, device=device), torch.tensor([0, 2], device=device)
    with explain(check_indices=True):
        inside = trace(*given)
    assert inside == trace(*given)


def test_the_compiler_does_not_follow_a_call_into_the_checks(device):
    graphs = []

    def backend(graph, inputs):
        graphs.append([node.name for node in graph.graph.nodes if node.op.startswith("call")])
        return graph

    def repeat(counts):
        return counts.repeat_interleave(counts).tolist()

    def compiled():
        torch.compiler.reset()
        graphs.clear()
        assert torch.compile(repeat, backend=backend)(torch.tensor([2], device=device)) == [2, 2]
        return list(graphs)

    with explain(check_indices=True):
        inside = compiled()
    assert inside == compiled()


def test_a_check_waits_for_the_stream_that_its_call_is_on(device):
    if torch.device(device).type != "cuda":
        pytest.skip("needs PLAINFAULT_TEST_DEVICE=cuda")
    x, index = torch.ones(4096, 4096, device=device), torch.zeros(2, device=device).long()
    torch.cuda.synchronize()
    with explain(check_indices=True), torch.cuda.stream(torch.cuda.Stream()):
        index += (x @ x @ x)[0, 0].long()
        with pytest.raises(plainfault.AcceleratorError):
            x[index]
    torch.cuda.synchronize()


def test_a_cuda_graph_is_captured_unchecked_and_that_is_said_once(device, monkeypatch):
    if torch.device(device).type != "cuda":
        pytest.skip("needs PLAINFAULT_TEST_DEVICE=cuda")
    monkeypatch.setattr(kernel.watch, "said", set())
    x, index = torch.arange(3.0, device=device), torch.tensor([2, 0], device=device)
    graph = torch.cuda.CUDAGraph()
    with explain(check_indices=True):
        x[index][index - index]
        with pytest.warns(UserWarning, match="capture") as said, torch.cuda.graph(graph):
            result = x[index][index - index]
        graph.replay()
        with pytest.raises(plainfault.AcceleratorError):
            x[index + 1]
    assert sum("plainfault" in str(warning.message) for warning in said) == 1
    assert result.tolist() == [2, 2]


@pytest.fixture
def fresh_kernels(alone, monkeypatch):
    monkeypatch.setattr(kernel.watch, "said", set())
    assert not is_registered()
    registry._entries.cache_clear()
    yield
    registry._entries.cache_clear()


def test_nothing_is_read_during_a_capture(fresh_kernels, monkeypatch):
    capturing = [True]
    monkeypatch.setattr(torch.cpu, "is_current_stream_capturing", lambda: capturing[0], False)
    with explain(check_indices=True):
        with pytest.warns(UserWarning) as said:
            assert not is_checked()
            assert not is_checked()
        capturing[0] = False
        assert is_checked()
    assert [(str(warning.message), warning.filename) for warning in said] == [
        ("plainfault cannot check indices in a graph's capture, where nothing may wait", __file__)
    ]


def test_without_a_private_name_the_block_opens_unchecked_and_says_so(fresh_kernels, monkeypatch):
    monkeypatch.delattr(torch._C, "_dispatch_keyset_full_after")
    with pytest.warns(UserWarning, match="_dispatch_keyset_full_after") as said:
        for _ in range(2):
            with explain(check_indices=True):
                assert not is_checked()
    assert len(said) == 1


def test_a_block_for_each_request_does_not_repeat_the_programs_warnings():
    with explain(check_indices=True):
        pass
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("default")
        for _ in range(3):
            with explain(check_indices=True):
                warnings.warn("from the program", stacklevel=1)
    assert [str(warning.message) for warning in said] == ["from the program"]


@pytest.mark.parametrize("name", RULES)
def test_a_rule_takes_the_arguments_of_each_overload_even_one_that_needs_a_gpu(name):
    rule, overloads = RULES[name], list(registry._overloads(name))
    assert overloads
    for op in overloads:
        arguments = op._schema.arguments
        # The dispatcher leaves out what has its default value.
        for given in (arguments, [each for each in arguments if not each.has_default_value()]):
            args = [None for each in given if not each.kwarg_only]
            kwargs = {each.name: None for each in given if each.kwarg_only}
            inspect.signature(rule.checks).bind(*args, **kwargs)
            inspect.signature(rule.only_if).bind(*args, **kwargs)
