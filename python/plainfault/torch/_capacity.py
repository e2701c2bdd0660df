"""How much memory a device had when an allocation failed. An allocator's own error has the figures
of that moment, so it is asked only for those that its error leaves out."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch

from .. import Holder, PoolUse, _core
from . import _host

_NO_MEMORY = re.compile(
    r"DefaultCPUAllocator: (can't allocate|not enough) memory|Invalid buffer size: "
    r"|(CUDA|HIP|XPU|MPS backend)( error:)? out of memory|Allocation on device "
    r"|_STATUS_(\w+_DEVICE_)?ALLOC(ATION)?_FAILED|" + re.escape(_core.refusal_text)
)
_SIZE = r"([\d.]+) ([KMGT]i?B|bytes)"
_LIBRARIES = {"CUBLAS": "cuBLAS", "CUDNN": "cuDNN", "CUSOLVER": "cuSOLVER", "HIPBLAS": "hipBLAS"}
_FRACTION = "torch.{}.set_per_process_memory_fraction()"


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError):
        return True
    return isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error)) is not None


def _size(text: str, pattern: str) -> int | None:
    """Exact from the CPU's allocator. The others print two decimals."""
    match = re.search(pattern.format(_SIZE), text)
    if match is None:
        return None
    if match[2] == "bytes":
        return int(match[1])
    return round(float(match[1]) * 1024.0 ** ("KMGT".index(match[2][0]) + 1))


def bytes_wanted(text: str) -> int | None:
    return _size(text, r"(?:(?:ried|rying) to allocate|Requested(?: size)? *:|size:|room for) {}")


def library_named(text: str) -> str | None:
    """Who wanted memory of the driver itself, and did not say how much."""
    if match := re.search(r"([A-Z]+)_STATUS_\w*ALLOC", text):
        return _LIBRARIES.get(match[1], match[1])
    return "the driver" if re.search("(CUDA|HIP) error: out of memory", text) else None


def device_named(text: str) -> str | None:
    """It may lack its index."""
    if "DefaultCPUAllocator" in text or _core.refusal_text in text:
        return "cpu"
    if "MPS backend" in text or "Invalid buffer size" in text:
        return "mps:0"
    if not _NO_MEMORY.search(text):
        return None
    index = re.search(r"(?:GPU|on device) (\d+) ", text)
    return ("xpu" if "XPU out" in text else "cuda") + (f":{index[1]}" if index else "")


@dataclass
class Capacity:
    """0 and None stand for what is not known."""

    total: int = 0
    free: int | None = None
    budget: int = 0
    cap: str = ""
    """What set the budget."""
    allocated: int = 0
    rest: str = "workspaces, padding and tensors that only C++ holds"
    """What to call the part of `allocated` that is not counted."""
    others: list[Holder] = field(default_factory=list)
    pool: PoolUse | None = None


def of_host(wanted: int, unwound: int) -> Capacity:
    """`unwound` is how many bytes have been freed since the failure."""
    total, free = _host.memory()
    cap = min(_host.caps(), key=lambda each: each.bytes - each.used, default=None)
    if cap is None or wanted <= cap.bytes - cap.used - unwound:
        return Capacity(total, None if free is None else max(free - unwound, 0))
    beyond_host = total if wanted > total else 0
    return Capacity(beyond_host, None, cap.bytes, cap.name, cap.used + unwound, cap.rest)


def of_mps(text: str) -> Capacity:
    other = _size(text, "other allocations: {}") or 0
    return Capacity(
        budget=_size(text, "max allowed: {}") or 0,
        cap=f"PYTORCH_MPS_HIGH_WATERMARK_RATIO, or {_FRACTION.format('mps')}",
        allocated=_size(text, "MPS allocated: {}") or 0,
        others=[Holder("Metal's other allocations for this process", other)] if other else [],
    )


def _ask(device: torch.device, question: Callable[[Any], Any]) -> Any:
    try:
        return question(torch.get_device_module(device))
    except (RuntimeError, AssertionError, AttributeError, ValueError):
        return None  # The back end has no such figure, or the device is lost.


def of_gpu(
    text: str, device: torch.device, at_failure: tuple[int, int] | None, unwound: dict[int, int]
) -> Capacity:
    """`at_failure` has the allocated and reserved bytes, and `unwound` the blocks freed since."""
    free = _size(text, r"(?:of which|according to CUDA\):) {}")
    total = _size(text, r"(?:total capacity of|Device limit +:) {}")
    if free is None or total is None:
        free, total = _ask(device, lambda gpu: gpu.mem_get_info(device)) or (free, total or 0)
    budget = _size(text, "{} allowed;") or _size(text, r"memory fraction\)\s+: {}")
    if budget is None:
        fraction = _ask(device, lambda gpu: gpu.get_per_process_memory_fraction(device))
        budget = int(total * (fraction or 1))
    capacity = Capacity(total, free, budget if budget < total else 0, _FRACTION.format(device.type))

    # Where it gives a figure for private pools, PyTorch has counted that twice.
    private = _size(text, "with {} allocated in private pools") or 0
    allocated = _size(text, "{} is allocated by PyTorch") or _size(
        text, "Currently allocated +: {}"
    )
    spare = _size(text, "{} is reserved by PyTorch but unallocated")
    if at_failure is not None:
        allocated, spare = at_failure[0], at_failure[1] - at_failure[0]
    elif allocated is None:
        allocated = _ask(device, lambda gpu: gpu.memory_allocated(device)) or 0
    else:
        allocated, spare = allocated - private, None if spare is None else spare + private
    capacity.allocated = allocated

    segments = _ask(device, lambda gpu: gpu.memory_snapshot()) or []
    holes, unusable = _holes([each for each in segments if each["device"] == device.index], unwound)
    spare = sum(holes) if spare is None else max(spare - unusable, 0)
    if unusable:
        capacity.others.append(Holder("unused in private pools, such as CUDA graphs'", unusable))
    if library_named(text):
        capacity.others += [Holder("PyTorch's cache, which empty_cache() frees", spare)] * (
            spare > 0
        )
    else:
        # A hole that is large enough was not there, or belongs to another stream.
        wanted = bytes_wanted(text) or 0
        capacity.pool = PoolUse(spare, max((each for each in holes if each < wanted), default=0))
    return capacity


def _holes(segments: list[Any], unwound: dict[int, int]) -> tuple[list[int], int]:
    """The holes that any allocation could use, and the bytes of the others."""
    holes: list[int] = []
    unusable = 0
    for segment in segments:
        start = segment.get("address", 0)
        for block in segment["blocks"]:
            end = start + block["size"]
            if block["state"] == "inactive":
                taken = sorted((at, at + size) for at, size in unwound.items() if start <= at < end)
                spans = pairwise([(start, start), *taken, (end, end)])
                sizes = [after[0] - before[1] for before, after in spans]
                if any(segment.get("segment_pool_id", ())):
                    unusable += sum(sizes)
                else:
                    holes += sizes
            start = end
    return holes, unusable
