"""A graph as a list of operators' calls, with stand-ins for what is known only as it runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

import torch

from ..rules import Rule
from .origin import Origin

HALVES = (torch.float16, torch.bfloat16)

Path = tuple[int | str, ...]


@dataclass(eq=False)
class Value:
    """A tensor or a number: an input of the graph, or the result of a step."""

    step: Step | None = None
    path: Path = ()
    """The items and attributes that lead to an input, from the call's arguments or from `root`."""
    root: torch.Tensor | None = None
    storage: int | None = None
    dtype: torch.dtype | None = None


@dataclass(eq=False)
class Formula:
    """A dynamic size. Each of its variables is a number, or the size of one axis of a tensor."""

    code: CodeType
    variables: list[tuple[str, Value, int | None]]


@dataclass(eq=False)
class Blank:
    """A tensor of which only the shape and the dtype matter."""

    shape: list[Any]
    dtype: torch.dtype
    device: torch.device


class Limit(NamedTuple):
    """Each element of an input lies between two sizes, or is the spared value. With no input, 0
    must lie between them."""

    source: Value | None
    low: Any
    high: Any
    spared: int | None


@dataclass(eq=False)
class Step:
    operator: Any
    args: list[Any]
    kwargs: dict[str, Any]
    conditions: tuple[tuple[Any, bool], ...] = ()
    """The predicates of the branches that it is in, outermost first, and what each must be."""
    reads: list[Value] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)
    """The steps that make what it reads, or that last wrote to it."""
    writes: list[Value] = field(default_factory=list)
    results: list[Value | None] = field(default_factory=list)
    obstacle: str = ""
    """Why it cannot be run a second time, in words that follow "depends on"."""


@dataclass(eq=False)
class Site(Step):
    """The check of one call. Its operator is the call's Rule, and it has no results."""

    operator: Rule
    origin: Origin = field(default_factory=Origin)
    is_rounded: bool = False
    """Whether what it reads was computed from floats of 16 bits."""
    number: int = 0
    """Its place among the sites that are checked, from 1."""
    limits: list[Limit] | None = None
    """If there are any, and a call meets them all, the site is good and needs none of its steps."""


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def needed_for(sites: list[Site], steps: list[Step]) -> list[Step]:
    """The sites and all that they depend on, in the order of `steps`."""
    needed: set[Step] = {*sites}
    for step in reversed(steps):
        if step in needed:
            needed.update(step.after)
    return [step for step in steps if step in needed]


def values_in(template: Any) -> Iterator[Value]:
    for leaf in leaves(template):
        if isinstance(leaf, Value):
            yield leaf
        elif isinstance(leaf, Formula):
            yield from (value for _, value, _ in leaf.variables)
        elif isinstance(leaf, Blank):
            yield from values_in(leaf.shape)
