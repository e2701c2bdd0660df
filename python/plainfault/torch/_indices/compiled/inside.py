"""Checks inside a graph, for the indices that cannot be computed in front of it.

The indices pass through an operator that the compiler cannot look into, so nothing uses them until
it has returned. The operator is part of the graph, which so has a cache key of its own.
"""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from .steps import Site, Step, Value, needed_for

OnCut = Callable[[int, list[Tensor]], None]
_on_cut: ContextVar[OnCut | None] = ContextVar("plainfault_on_cut", default=None)


class Cut(NamedTuple):
    """The tensors that one node of the graph is given, and the steps from them to its site."""

    given: list[Value]
    steps: list[Step]


def cut_before(site: Site, steps: list[Step], operands: dict[Value, Node]) -> Cut | None:
    """`steps` and `operands` are those of the site's node. None if they are not enough."""
    needed = needed_for([site], steps)
    made = {value for step in needed for value in step.results}
    read = dict.fromkeys(value for step in needed for value in step.reads if value not in made)
    given = [value for value in read if value.step is not None or value in operands]
    # Having to store a float could change how the compiler rounds it.
    are_exact = all(it in operands and it.dtype and not it.dtype.is_floating_point for it in given)
    is_pure = not any(step.obstacle or step.writes for step in needed)
    return Cut(given, needed) if given and are_exact and is_pure else None


def insert(graph: GraphModule, node: Node, operands: list[Node], number: int) -> None:
    with graph.graph.inserting_before(node):
        checked = graph.graph.call_function(
            torch.ops.plainfault.checked.default, (operands, number)
        )
        checked.meta["example_value"] = [each.meta.get("example_value") for each in operands]
        for place, operand in enumerate(operands):
            copy = graph.graph.call_function(operator.getitem, (checked, place))
            copy.meta["example_value"] = operand.meta.get("example_value")
            node.replace_input_with(operand, copy)
    graph.recompile()


@contextlib.contextmanager
def checking(on_cut: OnCut) -> Iterator[None]:
    """Around a call of a graph: `on_cut` gets the number of each Cut, and its tensors."""
    token = _on_cut.set(on_cut)
    try:
        yield
    finally:
        _on_cut.reset(token)


def _copies(tensors: list[Tensor], number: int) -> list[Tensor]:
    return [each.clone() for each in tensors]


def _checked(tensors: list[Tensor], number: int) -> list[Tensor]:
    if (on_cut := _on_cut.get()) is not None:
        on_cut(number, tensors)
    return _copies(tensors, number)


torch.library.define("plainfault::checked", "(Tensor[] tensors, int number) -> Tensor[]")
torch.library.impl("plainfault::checked", "default", _checked)
torch.library.register_fake("plainfault::checked", _copies)
