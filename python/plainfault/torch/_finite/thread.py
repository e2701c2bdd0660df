"""One thread's steps: when its probes are read, and what follows if one has tripped."""

from __future__ import annotations

import math
import re
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import torch
from torch import Tensor

from ... import RecordedFault
from .._accelerator_error import NotFiniteError
from .._evidence import append, lines
from .._place import Places
from .._private import unobserved, without_overrides
from . import replay
from .arguments import Arguments
from .outside import Outside
from .report import Scene, fault_at, fault_without_origin
from .setting import Setting, is_capturing
from .tape import Entry, Probe, Tape, caller_of, first_weight
from .trace import Unrepeatable
from .values import results_in

_ABOUT_NAN = re.compile(r"\b(nan|infs?|finite)\b|invalid values|between 0 and 1", re.IGNORECASE)


class Blocks(Protocol):
    """The open blocks that check, as far as a thread needs them."""

    def places(self) -> list[Places]: ...
    def keep(self, fault: RecordedFault, error: BaseException) -> None: ...
    def say_once(self, text: str) -> None: ...


class Thread:
    def __init__(self, blocks: Blocks) -> None:
        self.tape = Tape()
        self.outside = Outside(self)
        self.is_open = True
        self.is_busy = False
        """Whether it is inside a call that the tape has whole, or in plainfault's own work."""
        self.turn = 1
        self.has_called_module = False
        self._blocks = blocks
        self._turns: dict[int, int] = {}
        self._optimizers: weakref.WeakKeyDictionary[torch.optim.Optimizer, int]
        self._optimizers = weakref.WeakKeyDictionary()
        self._other_steps = 0
        """Those that a GradScaler skipped, or that updated weights with no optimizer."""
        self._steps_by_user: int | None = None
        self._stepped_in_call = False
        self._healthy: dict[tuple[type, str], bool] = {}
        """Outputs that hold +inf as a mask, or with True, memory that nothing has written."""

    # ---- Calls of modules

    def before_call(self, module: torch.nn.Module, args: Any, kwargs: Any) -> Entry | None:
        self.outside.leave()
        self.is_busy = self.has_called_module = True
        self._stepped_in_call = False
        with without_overrides():
            weight = first_weight(module)
            first = next((tensor for _, tensor in results_in((args, kwargs))), None)
            home = weight.tensor if weight is not None and not weight.tensor.is_meta else first
            device = None if home is None else home.device
            if is_capturing(device):
                self._blocks.say_once("cannot check values in a graph's capture")
                return None
            self._end_turn_before(module)
            if len(self._turns) > 4096:
                self._turns.clear()
            self.turn = self._turns[id(module)] = self._turns.get(id(module), 0) + 1
            arguments, setting = Arguments(args, kwargs, self.tape.slots), Setting(device, True)
        entry = Entry(module, arguments, setting, caller_of(sys._getframe()), self.turn)
        entry.was_training, entry.weight = module.training, weight
        return entry

    def after_call(self, entry: Entry, result: Any) -> None:
        tape, module = self.tape, entry.callee
        with unobserved():
            results = list(results_in(result))
            if entry.weight is not None:  # Some modules rescale their weights as they run.
                entry.weight = entry.weight.as_it_is_now()
            if self._stepped_in_call:
                entry.unrepeatable = "an optimizer steps inside it"
            tape.add(entry, (tensor for _, tensor in results))
            tape.modules[id(module)] = entry
            tape.is_training |= entry.was_training and any(it.requires_grad for _, it in results)
            if tape.has_scaled_values:
                return
            if not any(self.outside.is_unwritten(each.tensor) for each in entry.arguments.held):
                for name, tensor in results:
                    if not self._healthy.get((type(module), name)):
                        tape.probe(tensor, "output", entry, name)

    def call_failed(self, entry: Entry, error: Exception) -> None:
        """An error about NaN from inside a model, such as a distribution's, gains their origin."""
        if isinstance(error, NotFiniteError) or self._stepped_in_call:
            return
        if isinstance(error, torch.AcceleratorError) or not _ABOUT_NAN.search(str(error)):
            return
        self.tape.modules[id(entry.callee)] = entry
        try:
            origin = replay.origin_of_error(self.tape, entry, type(error))
        except Unrepeatable:
            return
        if origin is not None and not origin.is_mask:
            with unobserved():
                fault = fault_at(origin, None, self._scene(entry, None))
            self.tape = Tape()
            add_to(error, fault)
            self._blocks.keep(fault, error)

    def end_call(self) -> None:
        self.is_busy = False
        if self.is_open:
            self.outside.join()

    def _end_turn_before(self, module: torch.nn.Module) -> None:
        tape = self.tape
        last = tape.modules.get(id(module))
        if last is not None and tape.has_backward and last.weight and last.weight.has_changed:
            self.end_step(None, [])  # They were updated unseen, as by a compiled optimizer.
        elif tape.is_full:
            self.start_again()
        elif last is not None and not tape.is_training:
            if not self._optimizers and self._steps_by_user is None:
                self.settle()
            if not tape.probes and not tape.slots.has_graph():
                self.tape = Tape()

    # ---- The ends of steps

    def is_update_by_hand(self, written: Tensor) -> bool:
        return self.tape.has_backward and not self._optimizers and self.tape.is_weight(written)

    def end_step(
        self, optimizer: torch.optim.Optimizer | None, weights: list[Tensor], counts: bool = True
    ) -> None:
        self._stepped_in_call |= optimizer is not None
        if weights and is_capturing(weights[0].device):
            return
        try:
            self.settle(weights, optimizer)
        finally:
            self.tape = Tape()
        if optimizer is None:
            self._other_steps += 1
        else:
            self._optimizers[optimizer] = self._optimizers.get(optimizer, 0) + counts

    def end_step_by_user(self) -> None:
        self._steps_by_user = self._steps_by_user or 0
        try:
            self.start_again()
        finally:
            self._steps_by_user += 1

    def start_again(self) -> None:
        try:
            self.settle(self._weights_with_gradients())
        finally:
            self.tape = Tape()

    def finish(self) -> None:
        """No later call will show what the last step did to the weights."""
        with self._working(), unobserved():
            for group in (each for it in list(self._optimizers) for each in it.param_groups):
                for weight in group["params"]:
                    self.tape.probe(weight, "weight", None)
        self.start_again()

    def close(self) -> None:
        """If another thread calls this, the mode stays on its own thread, and does nothing."""
        self.is_open, self.tape = False, Tape()
        self.outside.leave()

    def _weights_with_gradients(self) -> list[Tensor]:
        with without_overrides():
            return self.tape.weights() if self.tape.has_backward and self.tape.scale is None else []

    # ---- Reading the probes

    def settle(
        self, weights: Iterable[Tensor] = (), optimizer: torch.optim.Optimizer | None = None
    ) -> None:
        """Raises NotFiniteError if a probe, or a gradient of `weights`, is bad."""
        if not self.tape.probes and not weights:
            return
        with self._working():
            with unobserved():
                tripped = self.tape.tripped(weights)
            faults = (self._fault_for(probe, value, optimizer) for probe, value in tripped)
            fault = next(filter(None, faults), None)
        if fault is not None:
            self.tape = Tape()
            raise self._kept(NotFiniteError(fault))

    def _kept(self, error: NotFiniteError) -> NotFiniteError:
        self._blocks.keep(error.fault, error)
        return error

    @contextmanager
    def _working(self) -> Iterator[None]:
        was_busy, self.is_busy = self.is_busy, True
        try:
            yield
        finally:
            self.is_busy = was_busy

    def _fault_for(
        self, probe: Probe, value: float, optimizer: torch.optim.Optimizer | None
    ) -> RecordedFault | None:
        """None if the values turn out to be healthy."""
        maker = probe.entry.callee if probe.entry is not None else None
        key, may_be_mask = (type(maker), probe.name), probe.role in ("output", "sampled")
        if may_be_mask and value == math.inf and key in self._healthy:
            return None
        origin, note = None, ""
        try:
            origin = replay.origin_of(self.tape, probe)
        except Unrepeatable as reason:
            note = f"the step could not be repeated to find the operation, since {reason}"
        cause = origin.found.cause if origin is not None else ""
        if probe.role == "scaled gradient" and cause in ("", "overflow"):
            return None
        is_unwritten = cause == "uninitialized" and probe.role == "output"
        if origin is not None and may_be_mask and (origin.is_mask or is_unwritten):
            self._healthy[key] = is_unwritten
            return None
        scene = self._scene(probe.entry, optimizer)
        if probe.role == "weight":
            scene = scene._replace(step=max(scene.step - 1, 1))
        with unobserved():
            if origin is None:
                return fault_without_origin(probe, value, scene, note)
            return fault_at(origin, probe, scene)

    def _scene(self, entry: Entry | None, optimizer: torch.optim.Optimizer | None) -> Scene:
        steps = dict(self._optimizers)
        taken = max(steps.values(), default=0) if optimizer is None else steps.get(optimizer, 0)
        if self._steps_by_user is not None:
            step = self._steps_by_user + 1
        elif steps or self._other_steps or optimizer is not None or self.tape.has_backward:
            step = taken + self._other_steps + 1
        else:
            step = self.turn if entry is None else entry.turn
        return Scene(self.tape, self._blocks.places(), step, [*steps.items()])


def add_to(error: BaseException, fault: RecordedFault) -> None:
    """For another error, which the bad values may have caused."""
    append(error, lines("earlier", [fault.message]) + "\n" + fault.details)
    vars(error)["not_finite"] = fault.not_finite
