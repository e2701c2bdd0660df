"""A range that a tensor's elements must lie in, and its test in one wait for the device."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor

INDEX_TYPES = (torch.int64, torch.int32)
_FEW = 64
"""Up to this many integers, copying them all is quicker than reducing them first."""


class Check(NamedTuple):
    operand: str
    values: Tensor
    low: float
    high: float
    """Both ends are good. NaN never is."""
    size: int | None
    noun: str
    complaint: str
    """A message is the noun, the first bad value with its position, and the complaint."""
    tested: Tensor | None = None
    """If given, this must lie in the range, and `values`, of the same shape, are only reported."""
    spared: int | None = None
    """If given, all that `tested` does is to let this one value pass."""

    @property
    def subject(self) -> Tensor:
        return self.values if self.tested is None else self.tested


def compact(tensor: Tensor) -> Tensor:
    """A view with size 1 on each broadcast axis."""
    strides = tensor.stride()
    if 0 not in strides:
        return tensor
    sizes = [size if step else min(size, 1) for size, step in zip(tensor.shape, strides)]
    return tensor.as_strided(sizes, strides)


def few_integers(tensor: Tensor) -> list[int] | None:
    """The elements of a small tensor of indices. For any other it gives None, with no wait."""
    if tensor.dtype not in INDEX_TYPES or tensor.numel() > _FEW:
        return None
    numbers: Any = tensor.tolist()
    if type(numbers) is int:
        return [numbers]
    while numbers and type(numbers[0]) is list:
        numbers = numbers[0] if len(numbers) == 1 else [*chain(*numbers)]
    return numbers  # type: ignore[no-any-return]


def failures(checks: Sequence[Check]) -> list[Check]:
    """Waits once for each device that the checks' tensors are on."""
    if len(checks) == 1 and (numbers := few_integers(checks[0].subject)):
        return [] if checks[0].low <= min(numbers) and max(numbers) <= checks[0].high else [*checks]
    by_device: dict[torch.device, list[Check]] = {}
    for check in checks:
        if check.subject.numel():
            by_device.setdefault(check.subject.device, []).append(check)
    failed = []
    for group in by_device.values():
        ends = torch.stack([end for check in group for end in _ends(check)]).tolist()
        for check, least, most in zip(group, ends[0::2], ends[1::2]):
            if not (check.low <= least and most <= check.high):
                failed.append(check)
    return failed


def _ends(check: Check) -> tuple[Tensor, Tensor]:
    return torch.aminmax(compact(check.subject))
