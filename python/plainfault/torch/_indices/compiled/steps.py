"""A graph as a list of operators' calls, with stand-ins for what is known only as it runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import torch

from ..rules import Rule
from .origin import Origin


@dataclass(eq=False)
class Value:
    """A tensor or a number: an input of the graph, or the result of a step."""

    step: Step | None = None
    path: tuple[int | str, ...] = ()
    """Of an input: its place among the arguments, and then the items and attributes inside it."""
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


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def values_in(template: Any) -> Iterator[Value]:
    for leaf in leaves(template):
        if isinstance(leaf, Value):
            yield leaf
        elif isinstance(leaf, Formula):
            yield from (value for _, value, _ in leaf.variables)
        elif isinstance(leaf, Blank):
            yield from values_in(leaf.shape)
