"""Runs a graph on tensors that have no data, and lists the operators that it calls."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import GraphModule, Interpreter, Node, traceback

from ... import _private
from ..rules import RULES
from .steps import Blank, Formula, Step, Value, leaves, values_in

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_RUN_THEIR_BODY = {"invoke_subgraph": 2, "tag_activation_checkpoint": 1, "wrap": 1}
"""Higher-order operators, and where the arguments of their body begin."""
_SET_A_MODE = {"wrap_with_autocast", "wrap_with_set_grad_enabled", "hints_wrapper"}

OnCall = Callable[[str, tuple[Any, ...], dict[str, Any]], None]
OnResult = Callable[[str, dict[str, Any], Any, list[Tensor]], None]


class Current(NamedTuple):
    """The node that is being run, its steps so far, and the nodes that gave it its tensors."""

    node: Node
    steps: list[Step]
    operands: dict[Value, Node]


class Tape(_private.Mode):
    def __init__(self, on_call: OnCall, on_result: OnResult) -> None:
        """`on_call` gets a name such as "gather.default" before each call. `on_result` gets it
        afterwards, with the arguments by name, the result and the tensors that were written."""
        super().__init__()
        self.steps: list[Step] = []
        self.conditions: tuple[tuple[Any, bool], ...] = ()
        self._on_call, self._on_result = on_call, on_result
        self._tensors: dict[int, tuple[Tensor, Value]] = {}
        self._symbols: dict[str, tuple[Value, int | None]] = {}
        self._writers: dict[int | None, Step] = {}
        self._inside = ""
        self._walk: _Walk | None = None

    def record(self, graph: GraphModule, on_input: Callable[[Tensor, Value], None]) -> None:
        inputs = [_fresh(each) for each in _examples(graph)]
        for number, each in enumerate(inputs):
            self._add_input(each, (number,))
        for tensor, value in self._tensors.values():
            on_input(tensor, value)
        with traceback.preserve_node_meta(), self.joined():
            self._walk = _Walk(graph, self)
            self._walk.run(*inputs)

    def current(self) -> Current:
        """Of the outermost graph."""
        assert self._walk is not None
        node, results = self._walk.node, self._walk.env
        known = ((self._tensors.get(id(results[each])), each) for each in node.all_input_nodes)
        operands = {found[1]: each for found, each in known if found is not None}
        return Current(node, self.steps[self._walk.first_step :], operands)

    def step(self, kind: Any, operator: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Adds a Step or a Site, whose arguments are templates."""
        step: Step = kind(operator, args, kwargs, self.conditions, obstacle=self._inside)
        step.reads = list(values_in([args, list(kwargs.values()), self.conditions]))
        sources = [it for each in step.reads for it in (each.step, self.writer_of(each))]
        step.after = [each for each in dict.fromkeys(sources) if each is not None]
        self.steps.append(step)
        return step

    def writer_of(self, value: Value) -> Step | None:
        return self._writers.get(value.storage)

    def template(self, given: Any, blank_on: str | None = None) -> Any:
        """With `blank_on`, its tensors become blanks on that device, or with "" on their own."""
        if isinstance(given, (list, tuple)):
            return [self.template(each, blank_on) for each in given]
        if isinstance(given, dict):
            return {key: self.template(each, blank_on) for key, each in given.items()}
        if isinstance(given, SYMBOLIC):
            return self._formula(given)
        if not isinstance(given, Tensor):
            return given
        if blank_on is not None:
            return Blank(
                self.template(given.shape), given.dtype, torch.device(blank_on or given.device)
            )
        if id(given) not in self._tensors:
            if _private.is_fake(given):
                self._unknown("a tensor that plainfault cannot follow", given)
            else:
                self._add_results(self.step(Step, _copier(given), [], {}), given)
        return self._tensors[id(given)][1]

    def run(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        given = [each for each in leaves([args, list(kwargs.values())]) if isinstance(each, Tensor)]
        if _private.is_higher_order(operator):
            return self.opaque(operator.name(), args, lambda: operator(*args, **kwargs))
        if any(map(_private.inner_names, given)):
            return NotImplemented  # The subclass takes the call apart, and its parts come here.
        if _private.is_query(operator):
            return operator(*args, **kwargs)
        if (whole := self.in_parts(operator, args, kwargs)) is not NotImplemented:
            return whole
        name = operator.__name__ if operator.namespace == "aten" else str(operator)
        named = _private.arguments_by_name(operator, args, kwargs)
        self._on_call(name, args, kwargs)
        stem = name.partition(".")[0]
        is_like = stem.startswith("new_") or stem.endswith("_like")
        templates = self.template(args, "" if is_like else None)
        step = self.step(Step, operator, templates, self.template(kwargs))
        step.obstacle = step.obstacle or _obstacle(operator, named)
        written = [it for it in leaves(_private.written_by(operator, named)) if it is not None]
        result = operator(*args, **kwargs)
        self._add_writes(step, written)
        self._add_results(step, result)
        self._on_result(name, named, result, written)
        return result

    def composite(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """A call that has a rule, and that PyTorch takes apart before a mode sees it."""
        with self._left():
            self._on_call(name, args, kwargs)

    def branches(self, args: tuple[Any, ...], result_of: Callable[[], Any]) -> Any:
        """torch.cond, whose branches are checked only when they are taken."""
        predicate, outer, results = self.template(args[0]), self.conditions, []
        for body, wanted in ((args[1], True), (args[2], False)):
            self.conditions = (*outer, (predicate, wanted))
            results.append(self.template(_Walk(body, self).run(*args[3])))
        self.conditions = outer
        with self._left():
            result = result_of()
            self._add_results(self.step(Step, _choose, [predicate, *results], {}), result)
        return result

    def opaque(self, name: str, args: Any, result_of: Callable[[], Any]) -> Any:
        """Any other higher-order operator, such as a loop or a Triton kernel."""
        bodies = [each for each in leaves(args) if isinstance(each, GraphModule)]
        for body in bodies:
            self.unfollowed(name, body)
        with self._left():
            result = result_of()
            step = self._unknown(name, result)
            if not bodies:
                written = [each for each in leaves(args) if isinstance(each, Tensor)]
                self._add_writes(step, written)
                self._on_result("", {}, None, written)
        return result

    def unfollowed(self, name: str, body: GraphModule) -> None:
        """Lists a body whose inputs cannot be had, so that its checks are known to be missing."""
        with self._left():
            inputs = [_fresh(each) for each in _examples(body)]
            outer, self._inside = self._inside, name
            self._unknown(name, inputs)
            with self.joined():
                _Walk(body, self).run(*inputs)
            self._inside = outer

    @contextlib.contextmanager
    def _left(self) -> Iterator[None]:
        had_joined = self.has_joined()
        self.leave()
        try:
            yield
        finally:
            if had_joined:
                self.join()

    def _unknown(self, obstacle: str, result: Any) -> Step:
        step: Step = self.step(Step, None, [], {})
        step.obstacle = obstacle
        self._add_results(step, result)
        return step

    def _add_input(self, given: Any, path: tuple[int | str, ...]) -> None:
        if isinstance(given, (list, tuple)):
            for number, each in enumerate(given):
                self._add_input(each, (*path, number))
        elif names := _private.inner_names(given):
            for name in names:
                self._add_input(getattr(given, name), (*path, name))
        else:
            self._add(given, Value(path=path))

    def _add_results(self, step: Step, result: Any) -> None:
        step.results = [self._add(each, Value(step)) for each in leaves(result)]

    def _add_writes(self, step: Step, written: list[Tensor]) -> None:
        step.writes = self.template(written)
        self._writers.update({each.storage: step for each in step.writes if each.storage})

    def _add(self, given: Any, value: Value) -> Value | None:
        sizes: list[tuple[Any, int | None]] = [(given, None)]
        if isinstance(given, Tensor):
            value.storage, value.dtype = _private.storage_number(given), given.dtype
            self._tensors[id(given)] = (given, value)
            sizes = [(size, axis) for axis, size in enumerate(given.shape)]
        elif not isinstance(given, SYMBOLIC):
            return None
        for size, axis in sizes:
            if isinstance(size, SYMBOLIC) and (name := _private.symbol_of(size)):
                self._symbols.setdefault(name, (value, axis))
        return value

    def _formula(self, number: Any) -> Any:
        source, names = _private.source_of(number)
        if not self._symbols.keys() >= names:
            return Value(self._unknown("a size that plainfault cannot follow", None))
        code = compile(source, __file__, "eval")
        return Formula(code, [(name, *self._symbols[name]) for name in names])


class _Walk(Interpreter):
    """Takes the tape into the bodies of higher-order operators."""

    def __init__(self, graph: GraphModule, tape: Tape) -> None:
        super().__init__(graph)
        self.extra_traceback = False
        self._tape = tape

    def run_node(self, node: Node) -> Any:
        self.node, self.first_step = node, len(self._tape.steps)
        return super().run_node(node)

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name, tape = getattr(target, "__name__", "").removesuffix(".default"), self._tape

        def result() -> Any:
            meta = self.node.meta
            return (
                _fresh(meta["example_value"])
                if "example_value" in meta
                else target(*args, **kwargs)
            )

        if not _private.is_higher_order(target):
            rule = RULES.get(f"{name}.default")
            if rule is not None and rule.composite and _private.is_operator(target):
                tape.composite(f"{name}.default", args, kwargs)
        elif name in _RUN_THEIR_BODY:
            return _Walk(args[0], tape).run(*args[_RUN_THEIR_BODY[name] :])
        elif name == "cond":
            return tape.branches(args, result)
        elif name == "autograd_function_apply":
            output = _Walk(args[0], tape).run(*args[2:])[0]
            tape.unfollowed("a backward pass", args[1])
            return output
        elif name not in _SET_A_MODE:
            return tape.opaque(name, [args, [_items(each) for each in kwargs.values()]], result)
        return target(*args, **kwargs)


def _items(given: Any) -> Any:
    return list(given.values()) if isinstance(given, dict) else given


def _examples(graph: GraphModule) -> list[Any]:
    return [node.meta.get("example_value") for node in graph.graph.find_nodes(op="placeholder")]


def _fresh(example: Any) -> Any:
    """A tensor that can be changed in place with no effect on the compiler's own."""
    if isinstance(example, (list, tuple)):
        return [_fresh(each) for each in example]
    if not isinstance(example, Tensor) or not (example.dim() or example.requires_grad):
        return example  # A Python number travels as a tensor, which remembers its symbol.
    return example.detach()


def _copier(constant: Tensor) -> Callable[[], Tensor]:
    return lambda: constant.clone()


def _choose(predicate: Any, if_true: Any, if_false: Any) -> Any:
    return if_true if predicate else if_false


def _obstacle(operator: Any, named: dict[str, Any]) -> str:
    if operator.namespace not in ("aten", "prims"):
        return str(operator.name())  # It may talk to other ranks, or keep some state.
    is_off = named.get("dropout_p") == 0 or named.get("train") is False
    is_random = torch.Tag.nondeterministic_seeded in operator.tags and not is_off
    return "random numbers" if is_random else ""
