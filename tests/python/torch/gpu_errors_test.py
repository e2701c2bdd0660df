"""The errors of GPUs' allocators, from stand-ins that have their text. No GPU is used."""

# ruff: noqa: E501

import _thread
import ctypes
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from plainfault import Verdict
from plainfault.torch import explain
from reports import failure, live, text
from torch import nn

MIB, GIB = 1 << 20, 1 << 30


def caching(wanted="2.00 GiB", *, free, allocated, spare="0 bytes", allowed="", name="CUDA"):
    return (
        f"{name} out of memory. Tried to allocate {wanted}. GPU 1 has a total capacity of 8.00 GiB "
        f"of which {free} is free. {allowed and allowed + ' allowed; '}Of the allocated memory "
        f"{allocated} is allocated by PyTorch, and {spare} is reserved by PyTorch but unallocated."
    )


def asynchronous(*, free, allocated, limit="17179869184.00 GiB"):
    return (
        "Allocation on device 1 would exceed allowed memory. (out of memory)\n"
        f"Currently allocated     : {allocated}\nRequested               : 2.00 GiB\n"
        f"Device limit            : 8.00 GiB\nFree (according to CUDA): {free}\n"
        f"PyTorch limit (set by user-supplied memory fraction)\n                        : {limit}"
    )


def segment(address, *blocks, pool=(0, 0)):
    """A block is its size, which is negative for a hole."""
    states = [
        {"size": abs(n), "state": "inactive" if n < 0 else "active_allocated"} for n in blocks
    ]
    return {"device": 1, "address": address, "segment_pool_id": pool, "blocks": states}


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    """What the device says once the error has unwound, when by default all of it is free."""
    state = SimpleNamespace(free=8 * GIB, allocated=0, segments=[])
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (state.free, 8 * GIB))
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: state.allocated)
    monkeypatch.setattr(torch.cuda, "memory_snapshot", lambda: state.segments)
    monkeypatch.setattr(torch.cuda, "get_per_process_memory_fraction", lambda device: 1.0)
    return state


def diagnosis_of(message, kind=torch.OutOfMemoryError):
    def run():
        raise kind(message)  # raise

    error = failure(kind, None, run)
    assert str(error) == f"{message}\n{error.diagnosis.message}"
    return error.diagnosis


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        (caching(free="1.00 GiB", allocated="7.00 GiB"), "full"),
        (caching(free="1.00 GiB", allocated="7.00 GiB", name="HIP"), "full"),
        (caching(free="1.00 GiB", allocated="1.00 GiB"), "held_elsewhere"),
        (caching(free="1.00 GiB", allocated="5.00 GiB", spare="2.00 GiB"), "fragmented"),
        (caching(free="5.00 GiB", allocated="3.00 GiB", allowed="4.00 GiB"), "budget"),
        (caching("9.00 GiB", free="5.00 GiB", allocated="3.00 GiB"), "never_fits"),
        (caching(free="5.00 GiB", allocated="3.00 GiB"), "unknown"),
        (asynchronous(free="1.00 GiB", allocated="7.00 GiB"), "full"),
        (asynchronous(free="0 bytes", allocated="1.00 GiB"), "held_elsewhere"),
        (asynchronous(free="5.00 GiB", allocated="3.00 GiB", limit="4.00 GiB"), "budget"),
    ],
    ids=lambda value: value.split()[0],
)
def test_verdict_follows_the_figures_at_the_failure(message, verdict):
    diagnosis = diagnosis_of(message)
    assert diagnosis.verdict == verdict
    cap = "\n  cap      4.0 GiB, set by torch.cuda.set_per_process_memory_fraction()\n"
    assert (cap in diagnosis.message) == (verdict == "budget")


def test_private_pool_is_not_counted_as_room(gpu):
    gpu.segments = [segment(GIB, 5 * GIB), segment(8 * GIB, -2 * GIB, pool=(1, 0))]
    diagnosis = diagnosis_of(caching(free="1.00 GiB", allocated="5.00 GiB", spare="2.00 GiB"))
    assert diagnosis.verdict == Verdict.full
    assert '"unused in private pools, such as CUDA graphs\'" 2.0 GiB' in diagnosis.message


def test_limit_of_mps_is_named_as_a_cap():
    message = (
        "MPS backend out of memory (MPS allocated: 6.00 GB, other allocations: 3.00 GB, max "
        "allowed: 9.07 GB). Tried to allocate 256.00 MB on private pool."
    )
    assert text(diagnosis_of(message, RuntimeError)).splitlines()[:2] == [
        "cannot allocate a buffer: it needs 256.0 MiB, and the budget of 9.1 GiB has 71.7 MiB left",
        "  cap      9.1 GiB, set by PYTORCH_MPS_HIGH_WATERMARK_RATIO, or torch.mps.set_per_process_memory_fraction()",
    ]


def test_buffer_that_is_too_large_for_metal_is_an_allocation_limit():
    diagnosis = diagnosis_of("Invalid buffer size: 30.00 GiB", RuntimeError)
    assert (diagnosis.verdict, text(diagnosis)) == (
        Verdict.allocation_limit,
        "cannot allocate a buffer: it needs 30.0 GiB, which is too much for one buffer\n"
        "  at       <raise>\n"
        "  in use   0 bytes",
    )


CUBLAS = "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"


def test_library_that_gives_no_size_is_judged_by_what_is_free(gpu):
    gpu.free, gpu.allocated = 4 * MIB, 5 * GIB
    gpu.segments = [{**segment(GIB, 5 * GIB, 4 * MIB - 3 * GIB), "device": 0}]
    diagnosis = diagnosis_of(CUBLAS, RuntimeError)
    assert (diagnosis.verdict, diagnosis.bytes, diagnosis.shortfall) == (Verdict.full, 0, 0)
    assert text(diagnosis).splitlines()[0] == (
        "cannot allocate memory for cuBLAS: it does not say how much, and only 4.0 MiB is free: "
        "this process holds most of the device"
    )
    assert '"PyTorch\'s cache, which empty_cache() frees" 3.0 GiB' in diagnosis.message


@pytest.mark.parametrize(
    ("message", "free", "verdict"),
    [
        ("CUDA error: out of memory", MIB, "held_elsewhere"),
        ("HIP error: HIPBLAS_STATUS_ALLOC_FAILED", MIB, "held_elsewhere"),
        (CUBLAS, 6 * GIB, "unknown"),
    ],
)
def test_library_is_not_blamed_on_this_process_without_evidence(gpu, message, free, verdict):
    gpu.free = free
    assert diagnosis_of(message, RuntimeError).verdict == verdict


def test_error_with_no_figures_gains_its_place():
    def run():
        raise torch.OutOfMemoryError("no memory")  # raise

    assert text(failure(torch.OutOfMemoryError, None, run)) == "no memory\n  at       <raise>"


class DeviceId(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int8), ("index", ctypes.c_int8))


@pytest.fixture(scope="module")
def allocator():
    """The functions that the installed libc10_cuda calls as it allocates, frees and fails."""
    library = Path(torch.__file__).parent / "lib" / "libc10_cuda.so"
    if sys.platform != "linux" or not library.exists() or not shutil.which("readelf"):
        pytest.skip("this needs readelf, and a PyTorch for Linux that was built for CUDA")
    with explain():
        pass
    maps = Path("/proc/self/maps").read_text()
    base = int(re.search(r"^(\w+)-.*/libc10_cuda\.so$", maps, re.MULTILINE)[1], 16)
    relocations = subprocess.check_output(["readelf", "-rW", library], text=True)
    figures = (ctypes.c_int64, ctypes.c_size_t, ctypes.c_size_t, DeviceId)

    def imported(name, *first):
        offset = int(re.search(rf"^(\w+) .*{name}", relocations, re.MULTILINE)[1], 16)
        address = ctypes.c_void_p.from_address(base + offset).value
        return ctypes.CFUNCTYPE(None, *first, *figures)(address)

    return SimpleNamespace(
        report=imported("reportMemoryUsageToProfiler", ctypes.c_void_p),
        fail=imported("reportOutOfMemoryToProfiler"),
    )


def test_hook_in_cudas_allocator_has_the_moment_of_the_failure(allocator, gpu):
    second = DeviceId(1, 1)

    class Layer(nn.Module):
        def forward(self):
            allocator.report(GIB, 3 * GIB, 0, 0, second)  # weights
            allocator.report(5 * GIB, 2 * GIB, 0, 0, second)  # first result
            allocator.fail(2 * GIB, 5 * GIB, 7 * GIB, second)
            allocator.report(5 * GIB, -2 * GIB, 0, 0, second)
            message = caching(free="512.00 MiB", allocated="5.00 GiB", spare="2.00 GiB")
            raise torch.OutOfMemoryError(message)  # raise

    model, gpu.segments = nn.ModuleDict({"head": Layer()}), [segment(GIB, 3 * GIB, -4 * GIB)]
    with pytest.raises(torch.OutOfMemoryError) as caught, explain(model) as block:
        model.head()
    assert text(caught.value.diagnosis) == (
        """cannot allocate a buffer: it needs 2.0 GiB in one piece; 2.5 GiB is free, but the largest hole is 1.0 GiB
  because  2.0 GiB of that is inside a pool's segments
  at       <raise>, in "head"
  in use   7.0 GiB of 8.0 GiB; 512.0 MiB more is held elsewhere
  holders  "head" 3.0 GiB in 1 allocation, at <weights>
           "head" 2.0 GiB in 1 allocation, at <first result>
  module   Layer"""
    )
    assert live(block, "cuda:1") == {"head": 3 * GIB}
    assert block.record.ledgers[block.record.faults[0].ledger].device.name == "cuda:1"


def test_thread_with_only_hidden_frames_is_taken_for_autograds(allocator):
    kernel = """def kernel(allocator, device, done):
        allocator.report(1 << 30, 3 << 30, 0, 0, device)
        allocator.fail(2 << 30, 7 << 30, 7 << 30, device)
        allocator.report(1 << 30, -3 << 30, 0, 0, device)
        done()"""
    scope, done = {}, threading.Lock()
    exec(compile(kernel, str(Path(torch.__file__).with_name("kernel.py")), "exec"), scope)

    def run():
        done.acquire()
        _thread.start_new_thread(scope["kernel"], (allocator, DeviceId(1, 1), done.release))
        assert done.acquire(timeout=60)
        raise torch.OutOfMemoryError(caching(free="1.00 GiB", allocated="7.00 GiB"))

    assert '"backward" 3.0 GiB in 1 allocation' in str(failure(torch.OutOfMemoryError, None, run))


def test_failure_that_a_library_got_over_is_not_taken_for_a_later_one(allocator):
    def run():
        allocator.fail(64 * GIB, 0, 0, DeviceId(1, 1))
        raise torch.OutOfMemoryError(caching(free="1.00 GiB", allocated="7.00 GiB"))

    diagnosis = failure(torch.OutOfMemoryError, None, run).diagnosis
    assert (diagnosis.verdict, diagnosis.bytes) == (Verdict.full, 2 * GIB)


def test_limit_becomes_the_allocators_fraction_until_the_block_ends(monkeypatch):
    fractions = [0.75]
    stand_ins = {
        "is_initialized": lambda: True,
        "device_count": lambda: 1,
        "empty_cache": lambda: None,
        "get_device_properties": lambda index: SimpleNamespace(total_memory=8 * GIB),
        "get_per_process_memory_fraction": lambda index: fractions[-1],
        "set_per_process_memory_fraction": lambda fraction, index: fractions.append(fraction),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    with explain(memory_limit="4GiB"), explain(memory_limit="7GiB"), explain(memory_limit="2GiB"):
        pass
    assert fractions == [0.75, 0.5, 0.5, 0.25, 0.5, 0.5, 0.75]
