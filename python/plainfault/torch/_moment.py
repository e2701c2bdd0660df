"""What the hooks saw as an allocation failed, before the error unwound and freed things."""

from __future__ import annotations

from typing import NamedTuple

from . import _capacity
from ._count import Count

# CUDA's allocator asks the driver for 20 MiB to serve a request of 1 to 10.
_MOST_PADDING = 20 << 20


class Held(NamedTuple):
    address: int
    bytes: int
    site: tuple[str, str, str, int]
    step: int


class Moment(NamedTuple):
    device: str
    wanted: int
    refused: bool
    allocated: int
    reserved: int
    held: list[tuple[int, int, tuple[str, str, str, int], int]]


def is_for(size: int, wanted: int, device: str) -> bool:
    """Whether an allocator that was asked for `size` would say that it wanted `wanted`."""
    padded = device != "cpu" and 0.99 * size <= wanted <= 1.01 * size + _MOST_PADDING
    return padded or size == wanted


def take_moment(count: Count, text: str) -> Moment | None:
    """A library may have got over an earlier failure by itself, so this must fit the error."""
    taken = count.watch.take_failure()
    moment, wanted = Moment(*taken) if taken else None, _capacity.bytes_wanted(text)
    return moment if moment and wanted and is_for(moment.wanted, wanted, moment.device) else None
