"""Chooses the checks of one graph, and keeps only the steps that they need."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import traceback

from ..._private import Graph, depends_on_data
from ..check import Check
from ..kernel import first_line
from ..rules import RULES, SELECT, Rule
from .origin import Origin
from .ranges import Ranges
from .steps import Site, Step, leaves
from .tape import Tape

HALVES = (torch.float16, torch.bfloat16)

_OTHER_NAMES = {
    "bernoulli.default": "bernoulli.out",
    "bernoulli.Tensor": "bernoulli_.Tensor",
    "index_put": "_index_put_impl_",
    "index_put_": "_index_put_impl_",
}
"""A rule is on the operator that has the device's kernel, and a graph may have one above it."""
_NEVER_GENERATED = {
    *("ctc_loss", "embedding_bag", "grouped_mm", "scaled_grouped_mm", "segment_reduce"),
    *("linalg_ldl_solve", "linalg_lu_solve", "multinomial", "poisson"),
}
"""Compiled code calls PyTorch's own kernels for these, and the dispatcher checks that call."""
_HARMLESS = {"bernoulli", "binary_cross_entropy", "normal"}
"""Generated code takes any value for these, so their checks are not worth a second run."""


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    """The sites, and what they need, in the graph's order."""
    origins: dict[str, set[Origin]] = field(default_factory=dict)
    """Of all the calls of each rule, by its label."""
    unchecked: list[str] = field(default_factory=list)
    devices: set[str] = field(default_factory=set)

    @property
    def is_empty(self) -> bool:
        return not self.origins and not self.unchecked


def plan_for(graph: Graph) -> Plan:
    planner, problems = _Planner(), []
    try:
        with graph.tracing():
            planner.tape.record(graph.module)
    except Exception as problem:
        # The sites that were reached before it are as good as any.
        name, reason = graph.function.co_name, first_line(problem) or type(problem).__name__
        problems.append(f"cannot check all the indices of the compiled {name}: {reason}")
    plan = planner.finish()
    plan.unchecked = [] if graph.is_dispatched else [*plan.unchecked, *problems]
    return plan


class _Planner:
    def __init__(self) -> None:
        self._ranges = Ranges()
        self.tape = Tape(self._on_call, self._ranges.note)
        self._plan = Plan()
        self._covered: set[object] = set()

    def finish(self) -> Plan:
        obstacles: dict[Step, str] = {}
        floats: dict[Step, set[torch.dtype]] = {}
        needed: set[Step] = set()
        for step in self.tape.steps:
            obstacles[step] = step.obstacle or next(
                filter(None, map(obstacles.get, step.after)), ""
            )
            floats[step] = {dtype for each in step.after for dtype in floats[each]}
            if not isinstance(step, Site):
                floats[step] |= _floats_used(step)
            elif self._can_precede(step, obstacles[step], bool(floats[step])):
                step.is_rounded = not floats[step].isdisjoint(HALVES)
                needed.add(step)
        for step in reversed(self.tape.steps):
            if step in needed:
                needed.update(step.after)
        self._plan.steps = [step for step in self.tape.steps if step in needed]
        return self._plan

    def _can_precede(self, site: Site, obstacle: str, is_from_floats: bool) -> bool:
        """Whether it is checked before the graph runs. If nothing checks it, the plan says so."""
        label, origin = site.operator.label, site.origin
        if label in _NEVER_GENERATED and (obstacle or is_from_floats):
            return False
        if label in _HARMLESS and is_from_floats:
            obstacle = obstacle or "values that only the graph computes"
        if obstacle:
            at = f" at {origin.file}:{origin.line}" if origin.file else ""
            self._plan.unchecked.append(
                f"cannot check the compiled {label}{at}, which depends on {obstacle}"
            )
        return not obstacle

    def _on_call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if (rule := _rule_for(name, args)) is None:
            return
        bound = inspect.signature(rule.checks).bind(*args, **kwargs)
        read = [it for key, it in bound.arguments.items() if key in rule.reads]
        devices = {it.device.type for it in leaves(read) if isinstance(it, torch.Tensor)}
        if "meta" in devices or self._is_settled(rule, args, kwargs):
            return
        for key, given in bound.arguments.items():
            blank_on = None if key in rule.reads else "meta"
            if isinstance(given, dict):
                bound.arguments[key] = {
                    k: self.tape.template(v, blank_on) for k, v in given.items()
                }
            else:
                bound.arguments[key] = self.tape.template(given, blank_on)
        site = self.tape.step(Site, rule, list(bound.args), bound.kwargs)
        site.origin = Origin.of(traceback.get_current_meta())
        self._plan.origins.setdefault(rule.label, set()).add(site.origin)
        self._plan.devices |= devices

    def _is_settled(self, rule: Rule, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """Whether each of its checks cannot fail, or is one that an earlier site makes."""
        try:
            checks = [each for each in rule.checks(*args, **kwargs) if not self._is_proven(each)]
            if any(each.tested is not None for each in checks):
                return False
            keys = {self._key(each) for each in checks}
            if keys <= self._covered:
                return True
            if rule.label not in _NEVER_GENERATED and rule.only_if(*args, **kwargs):
                self._covered |= keys
        except (IndexError, RuntimeError, TypeError):
            pass  # The rule needs data, or a size that depends on data.
        return False

    def _is_proven(self, check: Check) -> bool:
        # The test of labels only spares those that are ignored. Others test something else.
        is_of_values = check.tested is None or check.noun == "label"
        return is_of_values and self._ranges.are_within(check.values, check.low, check.high)

    def _key(self, check: Check) -> object:
        value, tape = self.tape.template(check.values), self.tape
        return value, tape.writer_of(value), str(check.low), str(check.high), tape.conditions


def _floats_used(step: Step) -> set[torch.dtype]:
    read = () if getattr(step.operator, "is_view", False) else step.reads
    return {each.dtype for each in read if each.dtype and each.dtype.is_floating_point}


def _rule_for(name: str, args: tuple[Any, ...]) -> Rule | None:
    if name == "select.int":
        return SELECT if depends_on_data(args[2]) else None
    stem = name.partition(".")[0]
    names = (name, stem, f"{stem}_", _OTHER_NAMES.get(name), _OTHER_NAMES.get(stem))
    return next((RULES[each] for each in names if each in RULES), None)
