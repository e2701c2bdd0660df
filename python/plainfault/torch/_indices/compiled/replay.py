"""Runs steps on the arguments of one call of their graph, and changes none of those."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..check import Check
from ..kernel import failed_checks
from .steps import HALVES, Blank, Formula, Site, Step, Value, leaves

Known = dict[Value, Any]
_FORMULAS_USE = {"math": math, "torch": torch}


class Failure(NamedTuple):
    site: Site
    checks: list[Check]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Replay:
    def __init__(self, steps: list[Step], given: Sequence[Value] = ()) -> None:
        """`given` are the values that each run is handed, and does not compute."""
        self._given = given
        last_read: dict[Any, Step] = {value: step for step in steps for value in step.reads}
        written = {value.storage for step in steps for value in step.writes}
        self._inputs = [value for value in last_read if value.step is None]
        self._written = [value for value in self._inputs if value.storage in written]
        self._steps = [
            (step, [it for it in {*step.reads, *step.results} if last_read.get(it, step) is step])
            for step in steps
        ]

    def first_failure(
        self, args: tuple[Any, ...], tensors: Sequence[Tensor] = (), widely: bool = False
    ) -> Failure | None:
        """With `widely`, floats of 16 bits have 32."""
        known: dict[Any, Any] = inputs_from(args, self._inputs)
        known.update(zip(self._given, tensors))
        _copy(known, self._written, widely)
        fill = _filled_widely if widely else filled
        for step, unused in self._steps:
            if all(bool(fill(it, known)) is wanted for it, wanted in step.conditions):
                given = tuple(fill(step.args, known))
                named = {key: fill(it, known) for key, it in step.kwargs.items()}
                if not isinstance(step, Site):
                    known.update(zip(step.results, leaves(step.operator(*given, **named))))
                elif checks := failed_checks(step.operator, given, named):
                    return Failure(step, checks, given, named)
            for value in unused:
                known.pop(value, None)
        return None


def inputs_from(args: tuple[Any, ...], inputs: list[Value]) -> Known:
    known = {}
    for value in inputs:
        found: Any = args if value.root is None else value.root
        for part in value.path:
            found = getattr(found, part) if isinstance(part, str) else found[part]
        known[value] = found
    return known


def _copy(known: Known, inputs: list[Value], widely: bool) -> None:
    """Steps write only to copies, which overlap as the inputs do."""
    copies: dict[int | None, torch.UntypedStorage] = {}
    for value in inputs:
        tensor = known[value]
        if value.storage not in copies:
            copies[value.storage] = tensor.untyped_storage().clone()
        layout = (tensor.storage_offset(), tensor.shape, tensor.stride())
        copy = tensor.new_empty(0).set_(copies[value.storage], *layout)
        known[value] = _widened(copy) if widely else copy


def filled(template: Any, known: Known) -> Any:
    kind = type(template)
    if kind is list:
        return [each if type(each) is int else filled(each, known) for each in template]
    if kind is Value:
        return known.get(template)  # A branch that was not taken has left no value.
    if kind is Formula:
        sizes = {
            name: known[value] if axis is None else known[value].shape[axis]
            for name, value, axis in template.variables
        }
        return eval(template.code, _FORMULAS_USE, sizes)
    if kind is Blank:
        shape, device = filled(template.shape, known), template.device
        return torch.empty_strided(shape, [0] * len(shape), dtype=template.dtype, device=device)
    return template


def _filled_widely(template: Any, known: Known) -> Any:
    return _widened(filled(template, known))


def _widened(given: Any) -> Any:
    if type(given) is list:
        return [_widened(each) for each in given]
    if isinstance(given, Tensor):
        return given.float() if given.dtype in HALVES else given
    return torch.float32 if isinstance(given, torch.dtype) and given in HALVES else given
