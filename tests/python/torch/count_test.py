"""What is counted, and what `memory_limit` refuses."""

import gc
import random
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import plainfault
import pytest
import torch
from plainfault.torch import explain
from reports import failure, live, text
from torch import nn

MIB = 1 << 20


def block_of(size):
    return torch.empty(size, dtype=torch.uint8)  # block


def test_views_count_once_and_keep_their_storage():
    with explain() as explanation:
        whole = torch.ones(100, 10)
        views = [whole[0], whole.t(), whole.view(-1), whole.detach(), whole[:1].expand(500, 10)]
        assert live(explanation) == {"": 4000}
        del whole, views[1:]
        assert live(explanation) == {"": 4000}
        del views
        assert live(explanation) == {}


def test_tied_parameters_gradients_and_optimizer_state_count_once():
    model = nn.Sequential(nn.Linear(10, 10, bias=False), nn.Linear(10, 10, bias=False))
    model[1].weight = model[0].weight
    model.register_buffer("table", torch.ones(7))
    optimizer = torch.optim.Adam(model.parameters())
    with explain(model) as explanation:
        model(torch.ones(2, 10)).sum().backward()
        optimizer.step()
    expected = {"parameters": 400, "buffers": 28, "gradients": 400, "optimizer state": 804}
    assert live(explanation) == expected
    # A limit must know from the start, so it looks for the optimizer.
    with explain(model, memory_limit=MIB) as explanation:
        assert live(explanation) == expected


def test_tensors_are_grouped_by_module_and_line():
    model = nn.Sequential(nn.Linear(4, 8), nn.Tanh())
    with explain(model) as explanation:
        x = torch.tensor([[1.0, 2, 3, 4]], requires_grad=True)  # input
        y = model(x)  # call
        (gradient,) = torch.autograd.grad(y, x, y, retain_graph=True)  # gradient
        sites = explanation.record.ledgers[0].sites
    held = {(s.label, s.scope, text(f"{s.file}:{s.line}"), s.live.bytes) for s in sites}
    assert {site for site in held if site[-1]} == {
        ("parameters", "", ":0", 160),
        ("", "", "<input>", 16),
        ("1", "Tanh", "<call>", 32),
        ("backward", "", "<gradient>", gradient.nbytes),
    }


def test_sparse_nested_and_lazy_tensors_count_their_parts():
    model = nn.LazyLinear(2, bias=False)
    with explain(model) as explanation:
        model(torch.ones(1, 5))
        sparse = torch.eye(50).to_sparse().clone()
        assert live(explanation) == {"parameters": 40, "": 50 * (4 + 16)}
        del sparse
        nested = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], layout=torch.jagged) * 2
        assert live(explanation)[""] == nested.values().nbytes + nested.offsets().nbytes


RESIZES = {
    "resize_": lambda tensor, size: tensor.resize_(size),
    "resize_as_": lambda tensor, size: tensor.resize_as_(block_of(1).expand(size)),
    "out": lambda tensor, size: torch.zeros(size, out=tensor.resize_(0)),
    "storage": lambda tensor, size: tensor.untyped_storage().resize_(size),
}


@pytest.mark.parametrize("how", RESIZES)
def test_resizing_does_not_escape_the_count_or_the_limit(how):
    with explain(memory_limit=MIB) as explanation:
        tensor = block_of(10)
        RESIZES[how](tensor, 5000)
        assert explanation.record.ledgers[0].totals.peak.bytes >= 5000
        assert live(explanation) == {"": 5000}
        with pytest.raises(torch.OutOfMemoryError) as caught:
            RESIZES[how](tensor, 2 * MIB)
        assert caught.value.diagnosis.bytes == 2 * MIB
        assert tensor.untyped_storage().nbytes() == 5000


def test_storage_that_is_resized_to_nothing_makes_room():
    with explain(memory_limit=MIB) as explanation:
        first = block_of(MIB)
        first.untyped_storage().resize_(0)
        second = block_of(MIB)
    assert live(explanation) == {"": second.nbytes}


def in_new_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def in_subclass_of_thread(work):
    class Worker(threading.Thread):
        def run(self):
            work()

    worker = Worker()
    worker.start()
    worker.join()


def in_threads_thread(work):
    in_new_thread(lambda: in_new_thread(work))


@pytest.fixture
def pool():
    with ThreadPoolExecutor(1) as older:
        older.submit(int).result()
        yield older


@pytest.mark.parametrize("how", [in_new_thread, in_subclass_of_thread, in_threads_thread, None])
def test_other_threads_do_not_escape_the_count_or_the_limit(how, pool):
    kept, errors = [], []

    def work():
        kept.append(block_of(MIB // 2))
        try:
            block_of(MIB)
        except torch.OutOfMemoryError as error:
            errors.append(text(error).splitlines()[0])

    with explain(memory_limit=MIB) as explanation:
        how(work) if how else pool.submit(work).result()
        assert live(explanation) == {"": MIB // 2}
        in_new_thread(kept.clear)
        assert live(explanation) == {}
    assert errors == [
        "cannot allocate uint8(1048576): it needs 1.0 MiB, "
        "and the budget of 1.0 MiB has 512.0 KiB left"
    ]


def test_threads_that_outlast_the_block_have_no_limit():
    sizes, go = [], threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(60), sizes.append(len(block_of(2 * MIB)))))
    with ThreadPoolExecutor(1) as younger:
        with explain(memory_limit=MIB):
            thread.start()
            younger.submit(int).result()
        go.set()
        thread.join()
        sizes.append(len(younger.submit(block_of, 2 * MIB).result()))
    assert sizes == [2 * MIB] * 2


def test_count_is_exact_after_threads_race():
    def churn(seed):
        chance, kept = random.Random(seed), []
        for _ in range(500):
            kept.append(block_of(chance.randrange(1, 999)) + 1)
            if chance.random() < 0.5:
                kept.pop(chance.randrange(len(kept)))
        return kept

    with explain() as explanation, ThreadPoolExecutor(4) as threads:
        kept = [tensor for some in threads.map(churn, range(4)) for tensor in some]
        assert live(explanation) == {"": sum(tensor.nbytes for tensor in kept)}
        assert explanation.record.faults == []


@pytest.mark.parametrize("seed", range(8))
def test_count_equals_the_distinct_storages_of_any_program(seed):
    chance = random.Random(seed)
    actions = [
        lambda x: torch.ones(chance.randrange(50), 3),
        lambda x: x[: chance.randrange(5)],
        lambda x: x * 2,
        lambda x: x.double().float(),
        lambda x: x.t().contiguous().t(),
        lambda x: x.sort(0)[0],
        lambda x: x.clone().resize_(chance.randrange(50), 3),
        lambda x: torch.cat([x, x]).split(4)[-1],
        lambda x: torch.empty(0).set_(x),
        lambda x: x.zero_(),
    ]
    with explain(memory_limit=seed % 2 * MIB or None) as explanation:
        tensors = [torch.ones(5, 3)]
        for _ in range(40):
            with torch.inference_mode(chance.random() < 0.3):
                source = chance.choice(tensors)
                action = chance.choice(actions[:-2] if source.is_inference() else actions)
                tensors.append(action(source))
                del source
            if chance.random() < 0.4:
                tensors.pop(chance.randrange(len(tensors)))
            expected = sum(each.nbytes() for each in {t.untyped_storage() for t in tensors})
            assert sum(live(explanation).values()) == expected


def test_limit_is_exact_and_the_next_call_works():
    with explain(memory_limit=1000) as explanation:
        held = [block_of(600), block_of(400)]
        with pytest.raises(torch.OutOfMemoryError) as caught:
            block_of(1)
        held.pop()
        held.append(block_of(400))
    assert caught.type is torch.OutOfMemoryError
    assert caught.value.diagnosis.verdict == plainfault.Verdict.budget
    assert text(caught.value) == (
        """cannot allocate uint8(1): it needs 1 byte, and the budget of 1000 bytes has 0 bytes left
  short    by 1 byte, for this request alone
  from     empty
  at       <block>
  in use   1000 bytes, with a budget of 1000 bytes
  holders  1000 bytes in 2 allocations, at <block>"""
    )
    (fault,) = explanation.record.faults
    assert (fault.kind, fault.verdict, fault.bytes) == ("allocation", "budget", 1)
    assert explanation.record.ledgers[0].totals.peak.bytes == 1000


def test_refusal_reports_what_was_held_before_the_error_unwound():
    with (
        explain(memory_limit=1000) as explanation,
        pytest.raises(torch.OutOfMemoryError) as caught,
    ):
        torch.ones(100).sort()
    assert caught.value.diagnosis.bytes == 800
    assert "\n  in use   800 bytes, with a budget of 1000 bytes\n" in str(caught.value)
    assert live(explanation) == {}


def test_model_that_does_not_fit_is_refused_at_the_start():
    model = nn.Sequential(nn.Linear(100, 100, bias=False), nn.Linear(100, 100, bias=False))
    with pytest.raises(torch.OutOfMemoryError) as caught, explain(model, memory_limit=50_000):
        pytest.fail("the block was entered")
    assert text(caught.value).splitlines()[0] == (
        'cannot allocate "parameters" float32(100, 100): it needs 39.1 KiB, '
        "and the budget of 48.8 KiB has 9.8 KiB left"
    )
    assert len(block_of(MIB)) == MIB


def test_limit_is_for_the_models_device_and_not_the_host():
    model = nn.Linear(100, 100, device="meta")
    with explain(model, memory_limit=MIB) as explanation:
        on_host = block_of(2 * MIB)
        with pytest.raises(torch.OutOfMemoryError):
            model(torch.empty(2000, 100, device="meta"))
    assert live(explanation) == {"": on_host.nbytes}


@pytest.mark.parametrize("home", ["cpu", "meta"])
def test_inference_mode_counts_the_temporaries_of_cross_entropy(home):
    model = nn.Linear(1, 1, device=home)
    with explain(model) as explanation, torch.inference_mode():
        scores = torch.ones(100, 100, device=home)
        nn.functional.cross_entropy(scores, torch.zeros(100, dtype=torch.long, device=home))
    peak = explanation.record.ledgers[0].totals.peak.bytes
    assert peak == pytest.approx(2 * 40_000 + 800, abs=100 if home == "cpu" else 2000)


def test_trial_on_the_meta_device_counts_inputs_and_frees():
    model = nn.Sequential(nn.Linear(1 << 16, 1 << 16, bias=False, device="meta"))
    x = torch.empty(1 << 14, 1 << 16, device="meta")
    with explain(model, memory_limit="26GiB") as explanation, torch.no_grad():
        for _ in range(3):
            model(x)  # call
        y = model(x)
        with pytest.raises(torch.OutOfMemoryError) as caught:
            model(y)
        held = live(explanation, "meta")
    assert held == {"parameters": 16 << 30, "made outside the block": 4 << 30, "0": 4 << 30}
    assert str(caught.value).splitlines()[0] == (
        "cannot allocate float32(16384, 65536): it needs 4.0 GiB, and the budget of 26.0 GiB has "
        "2.0 GiB left"
    )
    assert torch._C._len_torch_dispatch_stack() == 0


def test_block_and_its_errors_keep_nothing_alive():
    gc.disable()
    try:
        model, x = nn.Linear(3, 4), torch.ones(2, 3)
        with explain(model, memory_limit=MIB):
            y = model(x)
            for fail in (lambda a: a + torch.ones(9), lambda a: a.repeat(MIB, 1)):
                with pytest.raises(RuntimeError):
                    fail(y)
            watched = weakref.ref(y)
            del y
            assert watched() is None
        watched = weakref.ref(model)
        del model
    finally:
        gc.enable()
    gc.collect()
    assert watched() is None


def test_thread_that_outlasts_the_block_does_not_keep_the_model():
    model, go = nn.Linear(3, 4), threading.Event()
    thread = threading.Thread(target=go.wait, args=[60])
    with explain(model, check_indices=True):
        thread.start()
    watched = weakref.ref(model)
    del model
    gc.collect()
    assert watched() is None
    go.set()
    thread.join()


def test_data_set_on_the_host_is_no_part_of_the_pretended_device():
    data, model = torch.zeros(4096, 256), nn.Linear(256, 2, bias=False)
    with explain(model, memory_limit=MIB) as explanation:
        model(data[:8])
        with pytest.raises(torch.OutOfMemoryError) as caught:
            data + data
        model(data[8:16])
    assert "\n  in use   2048 bytes, with a budget of 1.0 MiB\n" in str(caught.value)
    assert live(explanation) == {"parameters": 2048}


def test_parameters_that_are_replaced_make_room():
    model = nn.Linear(400, 400, bias=False)
    with explain(model, memory_limit=MIB) as explanation:
        model.half()
        spare = block_of(MIB // 2)
    assert live(explanation) == {"parameters": 320_000, "": spare.nbytes}


def test_limit_counts_working_memory_and_refuses_any_size():
    scores = torch.ones(1, 1, 1024, 1)
    attend = nn.functional.scaled_dot_product_attention
    with explain(memory_limit=MIB):
        with pytest.raises(torch.OutOfMemoryError) as inner:
            attend(scores, scores, scores, **{"dropout_p": 0.5})
        with pytest.raises(torch.OutOfMemoryError) as vast:
            torch.eye(1 << 23)
    assert str(inner.value).startswith("cannot allocate float32(1, 1, 1024, 1024): it needs 4.0")
    assert str(vast.value).startswith("cannot allocate float32(8388608, 8388608)")


def test_shape_of_the_result_follows_autocast():
    layer, x = nn.Linear(1, 1024), torch.ones(1024, 1)
    with torch.autocast("cpu"):
        error = failure(torch.OutOfMemoryError, None, lambda: layer(x), memory_limit=MIB)
    assert str(error).startswith("cannot allocate bfloat16(1024, 1024): it needs 2.0 MiB")


def test_looking_into_a_failure_runs_none_of_the_users_code_and_changes_nothing():
    calls, x = [], torch.zeros(1024)

    def rows():
        calls.append("rows")
        return 1024

    state = torch.get_rng_state()
    with explain(memory_limit=MIB):
        with pytest.raises(torch.OutOfMemoryError, match=r"^cannot allocate a buffer: it needs 4"):
            x.repeat(rows(), 1)
        with pytest.raises(torch.OutOfMemoryError, match=r"^cannot allocate float32\(1024, 1024"):
            torch.rand_like(x.add_(1).expand(1024, -1))
    assert (calls, x[0]) == (["rows"], 1)
    assert torch.equal(torch.get_rng_state(), state)


def test_code_that_is_made_and_dropped_keeps_its_own_lines():
    scope = {"kept": [], "torch": torch}
    with explain() as explanation:
        for number in range(20):
            exec(compile("\n" * number + "kept.append(torch.ones(1))", "é/☃.py", "exec"), scope)
    sites = explanation.record.ledgers[0].sites
    assert sorted((site.file, site.line) for site in sites) == [
        ("é/☃.py", n + 1) for n in range(20)
    ]


def test_module_that_is_replaced_is_freed_and_its_successor_is_named():
    model = nn.Sequential(nn.Linear(100, 100, bias=False))
    with explain(model) as explanation:
        model[0] = nn.Linear(2, 2, bias=False)
        assert live(explanation) == {"parameters": 16}
        with pytest.raises(RuntimeError, match=', in "0"\n'):
            model(torch.ones(3))


def test_refusal_in_a_backward_pass_says_so():
    x = torch.zeros(1, requires_grad=True)

    def run():
        x.expand(MIB)[0].backward()  # backward

    assert text(failure(torch.OutOfMemoryError, None, run, memory_limit=MIB)).splitlines() == [
        "cannot allocate a buffer: it needs 4.0 MiB, and the budget of 1.0 MiB has 1.0 MiB left",
        "  short    by 3.0 MiB; freeing memory will not help",
        "  at       <backward>",
        "  in use   4 bytes, with a budget of 1.0 MiB",
        "  holders  4 bytes in 1 allocation, at <backward>",
        "  pass     backward",
    ]


@pytest.mark.parametrize("mapped", [False, True])
def test_weights_that_the_allocator_never_saw_count_from_their_first_call(mapped, tmp_path):
    model, x = nn.Sequential(nn.Linear(1024, 512, bias=False)), torch.ones(1024)
    torch.save(model.state_dict(), tmp_path / "weights")

    def run():
        if mapped:
            model.load_state_dict(torch.load(tmp_path / "weights", mmap=True), assign=True)
        with torch.no_grad():
            model(x)  # call

    assert text(failure(torch.OutOfMemoryError, None, run, memory_limit=MIB)).splitlines() == [
        'cannot allocate "parameters" float32(512, 1024): it needs 2.0 MiB, and the budget of '
        "1.0 MiB has 1.0 MiB left",
        "  short    by 1.0 MiB; freeing memory will not help",
        "  fits     with axis 0 <= 256, or with axis 1 <= 512",
        '  at       <call>, in "Sequential"',
        "  in use   0 bytes, with a budget of 1.0 MiB",
        "  model    needs 2.0 MiB at rest: parameters 2.0 MiB",
        "  module   Sequential",
    ]
    with explain(memory_limit=3 * MIB) as explanation:
        run()
    assert live(explanation)["parameters"] == 2 * MIB


def test_module_that_the_model_calls_and_does_not_own_is_counted():
    norm = nn.BatchNorm1d(100, affine=False)

    class Borrowing(nn.Module):
        def forward(self, x):
            return norm(x)

    model = Borrowing()
    with explain(model, memory_limit=MIB) as explanation:
        model(torch.ones(2, 100))
    assert live(explanation) == {"buffers": 808}


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("source", ["earlier", "numpy", "worker"])
def test_input_that_the_allocator_never_saw_is_counted(source):
    model, earlier = nn.Linear(1024, 1), torch.ones(512, 1024)
    batches = {
        "earlier": lambda: earlier,
        "numpy": lambda: torch.from_numpy(np.ones((512, 1024), "f")),
        "worker": lambda: next(iter(torch.utils.data.DataLoader(earlier, 512, num_workers=1))),
    }
    error = failure(
        torch.OutOfMemoryError, model, lambda: model(input=batches[source]()), memory_limit=MIB
    )
    assert str(error).splitlines()[0] == (
        'cannot allocate "made outside the block" float32(512, 1024): it needs 2.0 MiB, and the '
        "budget of 1.0 MiB has 1020.0 KiB left"
    )


def test_batch_counts_its_own_bytes_until_the_next_one_or_its_end():
    model, batches = nn.Linear(256, 2, bias=False), list(torch.zeros(4096, 256).split(256))
    with explain(model, memory_limit=MIB) as explanation:
        for batch in batches:
            model(batch)
            assert live(explanation) == {"parameters": 2048, "made outside the block": MIB // 4}
        del batch, batches
        assert live(explanation) == {"parameters": 2048}
        made = torch.ones(4, 256)
        model(made[:2])
        assert live(explanation) == {"parameters": 2048, "": 4096}


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_scripted_module_is_counted_where_pytorch_still_has_them():
    model = getattr(torch.jit, "script", lambda plain: plain)(nn.Sequential(nn.Linear(2, 2)))
    with explain(memory_limit=MIB) as explanation:
        model(torch.ones(2))
    assert live(explanation) == {"parameters": 24}


def test_only_a_limit_hears_the_calls_of_modules():
    model, x = nn.Linear(2, 2), torch.ones(2)
    model.compile(backend="eager")
    before = dict(vars(nn.Module))
    with explain() as explanation:
        model(x)
        assert dict(vars(nn.Module)) == before
    assert live(explanation) == {}
    with explain(memory_limit=MIB) as explanation:
        model.compile(backend="eager")
        model(x)
    assert dict(vars(nn.Module)) == before
    assert live(explanation) == {"parameters": 24, "made outside the block": 8}


def test_trial_follows_the_model_into_another_thread(pool):
    model = nn.Sequential(nn.Linear(1, 1024, bias=False, device="meta"))
    x = torch.empty(1024, 1, device="meta")
    with explain(model, memory_limit=MIB):
        assert pool.submit(model, x[:8]).result().shape == (8, 1024)
        error = pool.submit(model, x).exception()
    assert str(error).startswith("cannot allocate float32(1024, 1024): it needs 4.0 MiB, and the ")
    assert pool.submit(torch._C._len_torch_dispatch_stack).result() == 0


FIRST_ERRORS = """
import gc, sys, weakref, torch
from plainfault.torch import explain

def step(name, rows):
    global watched
    x = torch.ones(1)
    watched = weakref.ref(x)
    wide, function = x.expand(rows, rows), getattr(torch.nn.functional, name)
    function(wide)

gc.disable()
for limit, name, rows in ((None, "gelu", 1 << 24), (None, "relu", 1 << 24), ("1m", "relu", 1024)):
    with explain(memory_limit=limit):
        before = set(sys.modules)
        try:
            step(name, rows)
        except RuntimeError as error:
            print(error.diagnosis.message.partition(":")[0])
        print(sorted(set(sys.modules) - before), watched())
"""


def test_first_error_imports_nothing_and_frees_its_step():
    assert subprocess.check_output([sys.executable, "-c", FIRST_ERRORS], text=True) == (
        "cannot allocate float32(16777216, 16777216)\n[] None\n"
        "cannot allocate a buffer\n[] None\n"
        "cannot allocate float32(1024, 1024)\n[] None\n"
    )
