import asyncio
import gc
import random
import sys
import threading
import weakref

import numpy as np
import plainfault
import pytest
from plainfault import (
    AllocationError,
    Amount,
    DeviceProfile,
    DriverCode,
    Holder,
    Ledger,
    MemoryLimits,
    MemoryScope,
    Request,
    Verdict,
)

MIB = 2**20
REFUSAL = DriverCode("cuMemAlloc", "CUDA_ERROR_OUT_OF_MEMORY", 2)


def small_device(**named):
    return Ledger(DeviceProfile("small", limits=MemoryLimits(total_bytes=10 * MIB)), **named)


def at_line(line, label, size=None, **named):
    return Request(label, size, file="model.py", line=line, **named)


def test_failure_names_the_tensor_the_operation_and_the_holders():
    ledger = small_device()
    ledger.allocated(1, at_line(3, "weights", 8 * MIB))
    x = plainfault.TensorView.of("x", np.empty((1024, 1), np.float32))
    request = at_line(9, "y", dtype=np.float32, shape=(1024, 1024), operation="add", operands=[x])
    with MemoryScope("decoder"), pytest.raises(AllocationError) as raised:
        ledger.allocate(request, lambda: REFUSAL)
    assert raised.value.verdict is Verdict.full
    assert str(raised.value) == (
        'cannot allocate "y" float32(1024, 1024): '
        "it needs 4.0 MiB, and other allocations leave 2.0 MiB of 10.0 MiB\n"
        "  short    by 2.0 MiB, for this request alone\n"
        "  fits     with axis 0 <= 512, or with axis 1 <= 512\n"
        "  from     add of x float32(1024, 1)\n"
        '  at       model.py:9, in "decoder"\n'
        "  driver   cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (2)\n"
        "  in use   8.0 MiB of 10.0 MiB\n"
        '  holders  "weights" 8.0 MiB in 1 allocation, at model.py:3'
    )


def test_diagnose_needs_no_ledger():
    diagnosis = plainfault.diagnose(
        at_line(9, "y", 4 * MIB),
        MemoryLimits(total_bytes=10 * MIB),
        holders=[Holder("weights", 8 * MIB, file="model.py", line=3)],
        driver=REFUSAL,
    )
    ledger = small_device()
    ledger.allocated(1, at_line(3, "weights", 8 * MIB))
    assert diagnosis == ledger.failed(at_line(9, "y", 4 * MIB), REFUSAL)
    assert (diagnosis.verdict, diagnosis.shortfall) == (Verdict.full, 2 * MIB)


def test_diagnose_sees_a_fragmented_pool():
    diagnosis = plainfault.diagnose(
        Request("y", 2 * MIB),
        MemoryLimits(total_bytes=10 * MIB),
        holders=[Holder("weights", 6 * MIB)],
        pool=plainfault.PoolUse(free_bytes=4 * MIB, largest_hole=MIB),
    )
    assert diagnosis.verdict is Verdict.fragmented


def test_request_names_the_calling_line():
    ledger = Ledger()
    request, line = Request("x", 8), sys._getframe().f_lineno
    ledger.allocated(1, request)
    [site] = ledger.snapshot().sites
    assert (site.label, site.file, site.line) == ("x", __file__, line)


@pytest.mark.parametrize(
    "named",
    [{"bytes": -8}, {"bytes": 2**70}, {"dtype": "int8", "shape": (2**40, 2**40)}],
    ids=["negative", "huge", "overflowing_shape"],
)
def test_impossible_size_is_explained_and_never_reaches_the_driver(named):
    assert Ledger().try_allocate(Request(**named), pytest.fail).verdict is Verdict.bad_size


def test_unknown_dtype_needs_a_size():
    assert Request("x", 18, dtype="q4_0", shape=(32,)).bytes == 18
    with pytest.raises(ValueError) as raised:
        Request("x", dtype="q4_0", shape=(32,))
    assert str(raised.value) == (
        "dtype must be one that plainfault knows, unless bytes or block is given, not 'q4_0'"
    )


def test_totals_follow_any_run_of_allocations_and_frees():
    draw, ledger, live, peak = random.Random(1), Ledger(), {}, 0
    for _ in range(3000):
        handle = draw.choice([draw.randrange(1, 40), 2**64 - 1])
        if handle in live:
            del live[handle]
            assert ledger.freed(handle)
        else:
            live[handle] = draw.randrange(1, MIB)
            assert ledger.allocate(Request("x", live[handle]), handle.__int__) == handle
        peak = max(peak, sum(live.values()))
        totals = ledger.totals()
        assert (totals.live, totals.peak.bytes) == (Amount(sum(live.values()), len(live)), peak)


def test_second_free_is_kept_as_a_fault():
    ledger = Ledger()
    ledger.allocated(1, Request("x", 8))
    assert [ledger.freed(1), ledger.freed(1)] == [True, False]
    assert [fault.kind for fault in ledger.snapshot().faults] == ["double_free"]


def test_leak_is_told_by_its_steps():
    ledger = small_device()
    for step in range(1, 10):
        ledger.allocated(step, Request("loss", MIB))
        ledger.next_step()
    assert ledger.failed(Request("y", 2 * MIB)).verdict is Verdict.growing


def test_pretence_and_planned_failure():
    ledger = Ledger()
    ledger.pretend(DeviceProfile("phone", limits=MemoryLimits(max_allocation_bytes=64)))
    assert ledger.limits().max_allocation_bytes == 64
    assert ledger.try_allocate(Request("x", 65), pytest.fail).verdict is Verdict.allocation_limit
    ledger.pretend(None)
    ledger.fail_allocation(2)
    results = [ledger.try_allocate(Request("x", 65), handle.__int__) for handle in (1, 2, 3)]
    assert [isinstance(result, int) for result in results] == [True, False, True]


def test_drivers_figure_shows_memory_held_elsewhere():
    ledger = small_device(device_free=lambda: MIB)
    assert ledger.failed(Request("x", 2 * MIB)).verdict is Verdict.held_elsewhere


def test_exception_from_create_leaves_the_ledger_unchanged():
    ledger = Ledger()
    with pytest.raises(ZeroDivisionError):
        ledger.allocate(Request("x", 8), lambda: 1 // 0)
    assert ledger.totals() == plainfault.MemoryTotals()


def test_shortage_callback_may_free_and_retry():
    ledger, asked = Ledger(), []
    ledger.set_budget(100)
    ledger.allocated(1, Request("cache", 80))
    ledger.on_shortage(lambda missing: asked.append(missing) or ledger.freed(1))
    assert (ledger.allocate(Request("x", 50), lambda: 2), asked) == (2, [30])


def test_exception_from_a_callback_is_printed_and_the_verdict_still_given(monkeypatch):
    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    ledger = Ledger()
    ledger.set_budget(100)
    ledger.allocated(1, Request("cache", 80))
    ledger.on_shortage(lambda missing: 1 // 0)
    assert ledger.try_allocate(Request("x", 50), pytest.fail).verdict is Verdict.budget
    assert [entry.exc_type for entry in printed] == [ZeroDivisionError]


def test_ledger_that_its_own_callback_holds_is_collected():
    ledger = Ledger()
    ledger.on_shortage(ledger.freed)
    reference = weakref.ref(ledger)
    del ledger
    gc.collect()
    assert reference() is None


def test_scopes_nest_and_belong_to_one_thread_or_task():
    ledger, shared = Ledger(), MemoryScope("model")

    async def allocate(handle):
        with shared, MemoryScope(f"task{handle}"):
            await asyncio.sleep(0)
            ledger.allocated(handle, Request("x", handle))

    async def both():
        await asyncio.gather(allocate(3), allocate(2))

    asyncio.run(both())
    with shared:
        thread = threading.Thread(target=ledger.allocated, args=(1, Request("x", 1)))
        thread.start()
        thread.join()
    assert [site.scope for site in ledger.snapshot().sites] == ["model/task3", "model/task2", ""]
    assert MemoryScope.current() == ""


def test_a_request_may_be_in_a_runtimes_own_terms():
    request = Request(
        "k",
        dtype="q8_0",
        block=(32, 34),
        shape=(1024, 131072),
        axis_names=("n_embd", "n_ctx"),
        innermost_first=True,
        file="",
    )
    diagnosis = plainfault.diagnose(request, plainfault.MemoryLimits(total_bytes=100 << 20))
    assert diagnosis.message == (
        'cannot allocate "k" q8_0(1024, 131072): it needs 136.0 MiB, '
        "and the device has 100.0 MiB in all\n"
        "  short    by 36.0 MiB; freeing memory will not help\n"
        "  fits     with n_embd <= 736, or with n_ctx <= 96376"
    )
    assert diagnosis.evidence.subject.own_dtype == "q8_0"
    with pytest.raises(ValueError, match=r"^axis_names must be one name for each axis"):
        Request("k", dtype="int8", shape=(2, 3), axis_names=["rows"])
    with pytest.raises(ValueError, match=r"^block must be \(elements, bytes\), both above 0"):
        Request("k", dtype="q8_0", shape=(2, 3), block=(0, 34))
