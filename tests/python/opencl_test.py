import gc
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import plainfault
import pyopencl as cl
import pyopencl.array
import pyopencl.cltypes
import pyopencl.tools
import pytest
from gather_kernel import EVIDENCE, MESSAGE, SOURCE, context, operands
from plainfault import AcceleratorError, AllocationError, DriverError, Verdict, opencl

MIB = 2**20


def here():
    return sys._getframe(1).f_lineno


@pytest.fixture(scope="module")
def gather():
    return opencl.build(context(), SOURCE, "gather.cl").gather


@pytest.fixture
def queue():
    return cl.CommandQueue(context())


@pytest.fixture
def stream(queue):
    return opencl.Stream(queue)


@pytest.fixture
def allocator(queue):
    return opencl.Allocator(queue)


def run_script(body):
    """In a process of its own, which ends itself if it hangs."""
    start = """
        import faulthandler, sys, threading
        import pyopencl as cl
        from gather_kernel import SOURCE, context, operands
        from plainfault import opencl

        faulthandler.dump_traceback_later(120, exit=True)
        queue = cl.CommandQueue(context())
        gather = opencl.build(context(), SOURCE, "gather.cl").gather
        stream = opencl.Stream(queue)
    """
    command = [sys.executable, "-B", "-c", textwrap.dedent(start) + textwrap.dedent(body)]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_fault_names_the_python_line_and_the_next_launch_works(queue, stream, gather):
    _, line = stream.launch("embedding", gather, (3,), None, *operands(queue, [3, 5, 100])), here()
    with pytest.raises(AcceleratorError) as raised:
        stream.synchronize()
    assert str(raised.value) == (
        f'{MESSAGE}\n{EVIDENCE}\n  launch   #1 "embedding", {__file__}:{line}, '
        "with y float32(3), table float32(100), tokens int64(3)"
    )
    y, *rest = operands(queue, [3, 5, 99])
    stream.launch("embedding", gather, (3,), None, y, *rest)
    stream.synchronize()
    assert y.get().tolist() == [3, 5, 99]


def test_each_fault_is_reported_against_its_own_launch(queue, stream, gather):
    good, bad = operands(queue, [1]), operands(queue, [-4])
    for step in range(50):
        stream.launch(f"step {step}", gather, (1,), None, *(bad if step == 37 else good))
    report = stream.try_synchronize()
    assert [(x.launch.number, x.launch.label) for x in report.faults] == [(38, "step 37")]
    assert report.skipped and stream.try_synchronize().ok


def test_launch_takes_all_that_pyopencl_does(queue, stream):
    source = """
        kernel void fill(global int* y, PF_CHANNEL(faults), int value, local int* scratch,
                         global int* absent) {
          scratch[get_local_id(0)] = value;
          if (PF_CHECK(faults, absent == 0, "given")) y[get_global_id(0)] = scratch[0] + ADDED;
        }
        kernel void unchecked(global int* y) { y[0] = 1; }
    """
    program = opencl.build(context(), source, options=["-DADDED=2"])
    y = cl.array.zeros(queue, 4, np.int32)
    arguments = y.data, np.int32(5), cl.LocalMemory(4), None
    event = stream.launch("fill", program.fill, (2,), (1,), *arguments, global_offset=(2,))
    stream.launch("unchecked", program.unchecked, (1,), None, y, wait_for=[event]).wait()
    stream.synchronize()
    assert y.get().tolist() == [1, 0, 7, 7]


def test_arrays_order_the_launches_of_a_queue_that_is_out_of_order(gather):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    queue = cl.CommandQueue(context(), properties=unordered)
    stream, gate = opencl.Stream(queue), cl.UserEvent(context())
    y, table, tokens = operands(queue, [0, 9])
    z = y.copy()
    stream.launch("first", gather, (2,), None, y, table, tokens, wait_for=[gate])
    stream.launch("second", gather, (1,), None, z, y, tokens)
    gate.set_status(cl.command_execution_status.COMPLETE)
    stream.synchronize()
    assert z.get().tolist() == [0, -1]


def test_kernel_that_pyopencl_built_can_be_launched(queue, stream):
    source = plainfault.with_kernel_header(SOURCE, "gather.cl")
    gather = cl.Program(context(), source).build(["-cl-std=CL1.2"], cache_dir=False).gather
    stream.launch("x", gather, (3,), None, *operands(queue, [3, 5, 100]), channel_argument=3)
    assert [fault.message for fault in stream.try_synchronize().faults] == [MESSAGE]


def test_mistakes_in_a_launch_are_named_and_leave_the_stream_usable(queue, stream, gather):
    arrays = operands(queue, [1, 2, 3])
    mistakes = [
        ((gather, (3,), None, *arrays[:2]), TypeError, "gather takes 3 arguments besides its PF_C"),
        ((gather, (3,), None, 5, *arrays[1:]), TypeError, "y of gather cannot take this int; give"),
        ((queue, (3,), None), TypeError, "expected a pyopencl.Kernel, not CommandQueue"),
        ((gather, (1, 1, 1, 3), None, *arrays), ValueError, "global_size must be of three dim"),
        ((gather, (-3,), None, *arrays), OverflowError, "global_size must be from 0 to"),
        ((gather, (3,), (2,), *arrays), DriverError, "CL_INVALID_WORK_GROUP_SIZE"),
    ]
    for arguments, kind, message in mistakes:
        with pytest.raises(kind, match=message):
            stream.launch("x", *arguments)
    with pytest.raises(ValueError, match="channel_argument cannot be 4: gather has 5 parameters"):
        stream.launch("x", gather, (3,), None, *arrays, channel_argument=4)
    with pytest.raises(TypeError, match=r"expected a plainfault\.opencl\.Allocator, not int"):
        opencl.Stream(queue, 1)
    stream.launch("x", gather, (3,), None, *arrays)
    stream.synchronize()
    assert arrays[0].get().tolist() == [1, 2, 3]


@pytest.fixture(scope="module")
def store():
    source = """
        typedef long index;
        kernel void store(global long* y, constant long* x, long whole, float part, index at,
                          local int* scratch) { y[at] = x[0] + whole + (long)part; }
    """
    return opencl.build(context(), source).store


def store_arguments(queue):
    return {
        "y": cl.array.zeros(queue, 1, np.int64),
        "x": cl.array.to_device(queue, np.array([1])).data,
        "whole": np.uint64(20),
        "part": np.float32(300),
        "at": np.int64(0),
        "scratch": cl.LocalMemory(4),
    }


@pytest.mark.parametrize(
    ("name", "wrong", "ending"),
    [
        ("y", np.int64(3), "int64; give a pyopencl Array or Buffer"),
        ("y", cl.LocalMemory(8), "LocalMemory; give a pyopencl Array or Buffer"),
        ("x", np.array([100]), "ndarray; give a pyopencl Array or Buffer"),
        ("whole", "y", "Array; give a numpy.int64"),
        ("whole", np.float64(2), "float64; give a numpy.int64"),
        ("whole", np.int32(2), "int32; give a numpy.int64"),
        ("part", np.int32(2), "int32; give a numpy.float32"),
        ("at", "x", "Buffer"),
        ("at", 0, "int; give a NumPy scalar"),
        ("scratch", "y", "Array; give a pyopencl.LocalMemory"),
    ],
)
def test_argument_of_the_wrong_kind_is_refused_though_its_size_fits(
    queue, stream, store, name, wrong, ending
):
    good = store_arguments(queue)
    bad = {**good, name: good[wrong] if isinstance(wrong, str) else wrong}
    with pytest.raises(TypeError) as raised:
        stream.launch("x", store, (1,), None, *bad.values())
    assert str(raised.value) == f"parameter {name} of store cannot take this {ending}"
    stream.launch("x", store, (1,), None, *good.values())
    assert good["y"].get().tolist() == [321]


def test_launch_takes_images_samplers_vectors_and_shared_virtual_memory(queue, stream):
    source = """
        kernel void add(global float* y, read_only image2d_t image, sampler_t sampler, float2 v) {
          y[0] = read_imagef(image, sampler, (int2)(0, 0)).x + v.y;
        }
    """
    y = cl.array.empty(
        queue, 1, np.float32, allocator=cl.tools.SVMAllocator(context(), queue=queue)
    )
    image = cl.image_from_array(context(), np.full((2, 2, 4), 10, np.float32), 4)
    sampler = cl.Sampler(context(), False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
    arguments = y, image, sampler, cl.cltypes.make_float2(1, 2)
    stream.launch("x", opencl.build(context(), source).add, *np.ones((2, 2), int), *arguments)
    assert y.get().tolist() == [12]


def test_build_error_gives_the_sources_own_line():
    with pytest.raises(DriverError, match=r"model\.cl:2:\d+.*'missing'"):
        opencl.build(context(), "kernel void k() {\n  missing = 1;\n}\n", "model.cl")


def test_arrays_and_their_results_are_on_the_ledger_until_collected(queue, allocator):
    x, first = cl.array.zeros(queue, (256, 4), np.float32, allocator=allocator), here()
    with plainfault.MemoryScope("layer"):
        y, second = x[:128] + 1, here()
    snapshot = allocator.ledger.snapshot()
    assert [(site.file, site.line, site.scope, site.live.bytes) for site in snapshot.sites] == [
        (__file__, first, "", 4096),
        (__file__, second, "layer", 2048),
    ]
    assert [(each.dtype, each.shape) for each in snapshot.allocations] == [
        ("float32", [256, 4]),
        ("float32", [128, 4]),
    ]
    queue.finish()
    del x, y
    gc.collect()
    # The driver may tell of a free from a thread of its own.
    for _ in range(6000):
        if allocator.ledger.totals().live.count:
            time.sleep(0.01)
    assert allocator.ledger.totals().live == plainfault.Amount()
    assert allocator.ledger.totals().peak.bytes == 6144


def test_failed_allocation_names_the_python_lines(queue, allocator):
    allocator.ledger.set_budget(10 * MIB)
    weights, first = allocator(8 * MIB, "weights"), here()
    with pytest.raises(AllocationError) as raised:
        second = here() + 1
        cl.array.empty(queue, (1024, 1024), np.float32, allocator=allocator)
    total = plainfault.bytes_text(queue.device.global_mem_size)
    assert str(raised.value) == (
        "cannot allocate float32(1024, 1024): "
        "it needs 4.0 MiB, and the budget of 10.0 MiB has 2.0 MiB left\n"
        "  short    by 2.0 MiB, for this request alone\n"
        "  fits     with axis 0 <= 512, or with axis 1 <= 512\n"
        f"  at       {__file__}:{second}\n"
        f"  in use   8.0 MiB of {total}, with a budget of 10.0 MiB\n"
        f'  holders  "weights" 8.0 MiB in 1 allocation, at {__file__}:{first}'
    )
    assert weights.size == 8 * MIB


def test_ledger_has_the_devices_limits(queue, allocator):
    most = queue.device.max_mem_alloc_size
    assert allocator.ledger.limits().max_allocation_bytes == most
    with pytest.raises(AllocationError) as raised:
        allocator(most + 1)
    assert raised.value.verdict in (Verdict.allocation_limit, Verdict.never_fits)


def test_shortage_callback_can_drop_arrays(allocator):
    allocator.ledger.set_budget(10 * MIB)
    cache = [allocator(8 * MIB)]
    allocator.ledger.on_shortage(lambda missing: cache.clear() or True)
    assert allocator(4 * MIB).size == 4 * MIB


def test_buffer_and_ledger_outlive_the_allocator(queue):
    allocator = opencl.Allocator(queue)
    buffer, ledger = allocator(64), allocator.ledger
    del allocator
    assert ledger.totals().live.bytes == buffer.size == 64


@pytest.mark.parametrize("wait", ["stream.synchronize()", "stream.try_synchronize()", "del stream"])
def test_waiting_releases_the_gil(wait):
    # The work waits for a Python thread, which can run only if this one gives up the GIL by itself.
    run_script(f"""
        gate, waiting = cl.UserEvent(context()), threading.Event()
        arrays = operands(queue, [7])
        event = stream.launch("x", gather, (1,), None, *arrays, wait_for=[gate])
        sys.setswitchinterval(1000)
        threading.Thread(target=lambda: (waiting.wait(), gate.set_status(0))).start()
        waiting.set()
        {wait}
        assert event.command_execution_status == cl.command_execution_status.COMPLETE
    """)


@pytest.mark.parametrize("wait", ["stream.synchronize()", "stream.try_synchronize()"])
def test_interrupted_wait_keeps_the_interrupt_and_prints_the_fault(wait):
    # The other thread runs only once this one is in its wait.
    done = run_script(f"""
        import _thread, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gate, waiting = cl.UserEvent(context()), threading.Event()
        arrays = operands(queue, [3, 5, 100])
        stream.launch("x", gather, (3,), None, *arrays, wait_for=[gate])
        sys.setswitchinterval(1000)
        def interrupt():
            waiting.wait()
            _thread.interrupt_main()
            gate.set_status(0)
        threading.Thread(target=interrupt).start()
        try:
            waiting.set()
            {wait}
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert done.stdout == "interrupted\n"
    assert f"{MESSAGE}\n{EVIDENCE}" in done.stderr


def test_threads_may_share_a_kernel_and_a_stream():
    run_script("""
        arrays = [operands(queue, [token]) for token in range(100)]
        def work(part):
            for each in part:
                stream.launch("x", gather, (1,), None, *each)
        threads = [threading.Thread(target=work, args=(arrays[i::4],)) for i in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        stream.synchronize()
        assert [each[0].get()[0] for each in arrays] == list(range(100))
    """)


def test_fault_that_nobody_took_is_printed_at_exit():
    done = run_script('stream.launch("x", gather, (3,), None, *operands(queue, [3, 5, 100]))')
    assert f"{MESSAGE}\n{EVIDENCE}" in done.stderr


def test_process_exits_while_a_daemon_thread_synchronizes():
    run_script("""
        started = threading.Event()
        def spin():
            while True:
                stream.synchronize()
                started.set()
        threading.Thread(target=spin, daemon=True).start()
        started.wait()
    """)
