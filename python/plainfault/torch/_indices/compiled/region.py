"""Runs a plan on the arguments of each call of its graph, and then the graph."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from threading import get_ident
from types import CodeType
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .... import AcceleratorError
from ..._place import Place
from ..._private import BareOperators, is_fake, uncompiled
from ..check import Check
from ..kernel import CAPTURING, capture_test, failed_checks, first_line, refuse, watch
from ..rules import Rule
from .origin import Origin
from .plan import HALVES, Plan
from .steps import Blank, Formula, Site, Value, leaves

_Known = dict[Value, Any]
_FORMULAS_USE = {"math": math, "torch": torch}


class _Failure(NamedTuple):
    site: Site
    checks: list[Check]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Region:
    def __init__(self, plan: Plan, function: CodeType) -> None:
        self._plan, self._function = plan, function
        last_read = {value: step for step in plan.steps for value in step.reads}
        written = {value.storage for step in plan.steps for value in step.writes}
        self._inputs = [value for value in last_read if value.step is None]
        self._written = [value for value in self._inputs if value.storage in written]
        self._steps = [
            (step, [it for it in {*step.reads, *step.results} if last_read.get(it, step) is step])
            for step in plan.steps
        ]
        self._capture_tests = list(filter(None, map(capture_test, plan.devices)))

    def around(self, compiled: Callable[..., Any]) -> Callable[..., Any]:
        places, locate = watch.compiled, self._locate

        @uncompiled
        def checked(*args: Any) -> Any:
            if not watch.listeners:
                return compiled(*args)
            thread = get_ident()
            outer = places.get(thread)
            try:
                places[thread] = locate
                self._check(args)
                return compiled(*args)
            finally:
                if outer is None:
                    places.pop(thread, None)
                else:
                    places[thread] = outer

        return checked

    def _locate(self, rule: Rule) -> Place:
        """For a fault that the dispatcher finds, which cannot tell one call from another."""
        origins = self._plan.origins.get(rule.label, {Origin()})
        shared = [each[0] if len({*each}) == 1 else None for each in zip(*origins)]
        file, line, module, kind = shared
        origin = Origin(file, line) if file and line else Origin()
        return (origin._replace(module=module, kind=kind or "") if module else origin).place(
            self._function
        )

    def _check(self, args: tuple[Any, ...]) -> None:
        for text in self._plan.unchecked:
            watch.say_once(text)
        if not self._steps:
            return
        for is_capturing in self._capture_tests:
            if is_capturing():
                return watch.say_once(CAPTURING)
        with BareOperators():
            try:
                failure = self._first_failure(args, widely=False)
                if failure is not None and failure.site.is_rounded:
                    failure = self._confirmed(failure.site, args)
            except AcceleratorError:
                raise
            except Exception as problem:
                name = self._function.co_name
                return watch.say_once(f"could not check the compiled {name}: {first_line(problem)}")
            if failure is not None:
                site, checks, given, named = failure
                place = site.origin.place(self._function)
                refuse(checks, site.operator, given, named, watch.launches, place)

    def _confirmed(self, site: Site, args: tuple[Any, ...]) -> _Failure | None:
        """Generated code keeps 32 bits between fused operations, so its index may be a good one."""
        failure = self._first_failure(args, widely=True)
        if failure is None:
            at = f"{site.operator.label} at {site.origin.place(self._function)}"
            watch.say_once(f"cannot check the compiled {at}, which depends on how floats round")
        return failure

    def _first_failure(self, args: tuple[Any, ...], widely: bool) -> _Failure | None:
        known: _Known = {}
        for value in self._inputs:
            found: Any = args
            for part in value.path:
                found = found[part] if type(part) is int else getattr(found, part)  # type: ignore[arg-type]
            if type(found) is not Tensor and is_fake(found):
                return None
            known[value] = found
        if self._written:
            _copy(known, self._written, widely)
        fill = _filled_widely if widely else _filled
        for step, unused in self._steps:
            if not step.conditions or all(
                bool(fill(it, known)) is on for it, on in step.conditions
            ):
                given = tuple(fill(step.args, known))
                named = step.kwargs and {key: fill(it, known) for key, it in step.kwargs.items()}
                if type(step) is Site:
                    if checks := _failed(step.operator, given, named):
                        return _Failure(step, checks, given, named)
                elif type(result := step.operator(*given, **named)) is Tensor:
                    known[step.results[0]] = result  # type: ignore[index]
                else:
                    known.update(zip(step.results, leaves(result)))  # type: ignore[arg-type]
            for value in unused:
                known.pop(value, None)  # type: ignore[arg-type]
        return None


def _failed(rule: Rule, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Check] | None:
    watch.launches += 1
    if rule.shortcut is not None and rule.shortcut(args):
        return None
    return failed_checks(rule, args, kwargs)


def _copy(known: _Known, inputs: list[Value], widely: bool) -> None:
    """Steps write only to copies, which overlap as the inputs do."""
    copies: dict[int | None, torch.UntypedStorage] = {}
    for value in inputs:
        tensor = known[value]
        if value.storage not in copies:
            copies[value.storage] = tensor.untyped_storage().clone()
        layout = (tensor.storage_offset(), tensor.shape, tensor.stride())
        copy = tensor.new_empty(0).set_(copies[value.storage], *layout)
        known[value] = _widened(copy) if widely else copy


def _filled(template: Any, known: _Known) -> Any:
    kind = type(template)
    if kind is list:
        return [each if type(each) is int else _filled(each, known) for each in template]
    if kind is Value:
        return known.get(template)  # A branch that was not taken has left no value.
    if kind is Formula:
        sizes = {
            name: known[value] if axis is None else known[value].shape[axis]
            for name, value, axis in template.variables
        }
        return eval(template.code, _FORMULAS_USE, sizes)
    if kind is Blank:
        shape = tuple(_filled(template.shape, known))
        make = _meta_blank if template.device.type == "meta" else _blank
        return make(shape, template.dtype, template.device)
    return template


def _blank(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.empty_strided(shape, [0] * len(shape), dtype=dtype, device=device)


_meta_blank = functools.lru_cache(256)(_blank)


def _filled_widely(template: Any, known: _Known) -> Any:
    return _widened(_filled(template, known))


def _widened(given: Any) -> Any:
    if type(given) is list:
        return [_widened(each) for each in given]
    if isinstance(given, Tensor):
        return given.float() if given.dtype in HALVES else given
    return torch.float32 if isinstance(given, torch.dtype) and given in HALVES else given
