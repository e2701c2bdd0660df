"""The table of rules, and the words that they share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch

from ..check import Check

Checks = TypeVar("Checks", bound=Callable[..., list[Check]])


def _always(*args: Any, **kwargs: Any) -> bool:
    return True


class Rule(NamedTuple):
    label: str
    checks: Callable[..., list[Check]]
    index_error: bool
    """Whether PyTorch can raise IndexError for this on the CPU."""
    only_if: Callable[..., bool] = _always
    """Asked once a check has failed. False if PyTorch will reject the call by its shapes, in its
    own words, or will never use the bad values."""
    composite: bool = False
    reads: frozenset[str] = frozenset()
    """The parameters whose elements it reads. Of other tensors it needs only shapes and dtypes."""
    shortcut: Callable[[tuple[Any, ...]], Any] | None = None
    """Passes a small call that is plainly good, given its arguments, with no checks built. A
    decode loop makes many such calls, and building their checks doubled its overhead."""


RULES: dict[str, Rule] = {}


def rule(
    names: str,
    *,
    label: str = "",
    index_error: bool = False,
    only_if: Callable[..., bool] = _always,
    composite: bool = False,
    reads: str = "index indices",
    shortcut: Callable[[tuple[Any, ...]], Any] | None = None,
) -> Callable[[Checks], Checks]:
    """Gives a rule to aten's operators, each named as "gather" or as "bernoulli.out"."""

    def add(checks: Checks) -> Checks:
        for name in names.split():
            shown = label or name.partition(".")[0].lstrip("_")
            read = frozenset(reads.split())
            RULES[name] = Rule(shown, checks, index_error, only_if, composite, read, shortcut)
        return checks

    return add


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def broadcast(*shapes: torch.Size) -> tuple[int, ...] | None:
    """None if the shapes do not broadcast. torch.broadcast_shapes would import SymPy."""
    result = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(sizes) > 1:
            return None
        result.append(sizes.pop() if sizes else 1)
    return tuple(result)
