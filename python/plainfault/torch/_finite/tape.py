"""The calls of one step, and the reductions of their results that have yet to be read."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from .._place import OWN_FOLDER, TORCH_FOLDER
from .._private import members_of, norms_of, version_of
from .arguments import Arguments, Slot, Slots
from .setting import Setting
from .values import PLAIN, numbers_of

_MOST_ENTRIES = 4096
_MOST_HELD_BYTES = 256 << 20
_LIBRARY = (TORCH_FOLDER, OWN_FOLDER)


def caller_of(frame: FrameType | None) -> tuple[str, int]:
    """The innermost line outside PyTorch."""
    while frame is not None and frame.f_code.co_filename.startswith(_LIBRARY):
        frame = frame.f_back
    return ("", 0) if frame is None else (frame.f_code.co_filename, frame.f_lineno or 0)


@dataclass(eq=False)
class Entry:
    """A call of a function outside any module."""

    function: Callable[..., Any]
    arguments: Arguments
    setting: Setting
    caller: tuple[str, int]
    turn: int
    """Which call of its module it is, or else of the last module that was called."""
    writes: list[Slot] = field(default_factory=list)
    is_backward: bool = False
    writes_first_argument: bool = False

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", "a function")).strip("_")

    @property
    def model(self) -> torch.nn.Module | None:
        return None


@dataclass(eq=False)
class ModuleEntry(Entry):
    """An outermost call of a module. `function` is its class, so that the program can free it."""

    module: Callable[[], torch.nn.Module | None] = type(None)
    kept: torch.nn.Module | None = None
    was_training: bool = False
    weight: tuple[int, int | None] = (0, None)
    """The id and the version of its first weight, which show whether they have been updated."""
    steps_inside: bool = False
    parts: list[tuple[str, Tensor]] = field(default_factory=list)
    """If it cannot be repeated, each of its modules' paths and greatest outputs, in their order."""

    @property
    def model(self) -> torch.nn.Module | None:
        return self.module()

    def note_weights(self) -> None:
        self.weight = self._first_weight()

    def has_been_updated(self) -> bool:
        key, version = self._first_weight()
        return key == self.weight[0] and version != self.weight[1]

    def _first_weight(self) -> tuple[int, int | None]:
        weight = None if self.model is None else first_weight(self.model)
        return (0, None) if weight is None else (id(weight), version_of(weight))


Role = Literal["output", "loss", "sampled", "gradient", "scaled gradient", "weight"]


class Probe(NamedTuple):
    """One number, still on its device, that is bad if any element of a tensor is."""

    number: Tensor
    role: Role
    tensor: Callable[[], Tensor | None]
    """The tensor, if it still lives. For a gradient, it is the weight."""
    slot: Slot | None = None
    entry: Entry | None = None
    name: str = ""
    """What follows "output", or the function that samples."""

    def trips_at(self, value: float) -> bool:
        """-inf is how a mask is written, so only a loss may not hold it."""
        return not value < math.inf or (value == -math.inf and self.role == "loss")


class Tape:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.probes: list[Probe] = []
        self.slots = Slots()
        self.modules: dict[int, ModuleEntry] = {}
        """The last call of each, by its id."""
        self.is_training = False
        self.has_backward = False
        self.scale: Tensor | None = None
        """What a GradScaler multiplied the loss by."""
        self.has_scaled_values = False
        """Whether autograd.grad has given scaled gradients, which a loss may be made of."""
        self._held: dict[int, int] = {}
        self._held_bytes = 0
        self._addresses: set[int] | None = None

    @property
    def is_full(self) -> bool:
        """Whether to start another before the next call of a model."""
        return len(self.entries) >= _MOST_ENTRIES or self._held_bytes >= _MOST_HELD_BYTES

    @property
    def is_overfull(self) -> bool:
        """Whether to start another at once, even though that cuts a pass in two."""
        return len(self.entries) >= 4 * _MOST_ENTRIES or self._held_bytes >= 4 * _MOST_HELD_BYTES

    def add(self, entry: Entry, results: Iterable[Tensor]) -> None:
        self.entries.append(entry)
        entry.writes += map(self.slots.add, results)
        for tensor, _ in entry.arguments.held:
            is_dense = type(tensor) is Tensor and tensor.layout is torch.strided
            if is_dense and id(tensor) not in self._held and not tensor.is_nested:
                self._held[id(tensor)] = size = tensor.numel() * tensor.element_size()
                self._held_bytes += size

    def probe(self, tensor: Tensor, role: Role, entry: Entry | None, name: str = "") -> None:
        if (numbers := numbers_of(tensor)) is not None:
            alive = (lambda: tensor) if role == "weight" else weakref.ref(tensor)
            slot = self.slots.find(tensor)
            self.probes.append(Probe(numbers.amax(), role, alive, slot, entry, name))

    def probe_scaler(self, found_inf: Tensor) -> None:
        """Gradients that are bad with no scaling up are not the scale's doing."""
        if self.scale is not None:
            is_bad = (found_inf > 0) & (self.scale.to(found_inf.device) <= 1)
            number = torch.where(is_bad, math.nan, 0.0).amax()
            self.probes.append(Probe(number, "scaled gradient", lambda: None))

    def models(self) -> list[torch.nn.Module]:
        return [model for each in self.modules.values() if (model := each.model) is not None]

    def weights(self) -> list[Tensor]:
        """Those that its backward passes may have given gradients."""
        held = [each.tensor for entry in self.entries for each in entry.arguments.held]
        every = [*(each for module in self.models() for each in module.parameters()), *held]
        return [*{id(it): it for it in every if it.requires_grad and it.is_leaf}.values()]

    def is_weight(self, tensor: object) -> bool:
        """Also for its `.data`."""
        if self._addresses is None:
            self._addresses = {_address(each) for each in self.weights()} - {0}
        return _address(tensor) in self._addresses

    def leading_to(self, last: Entry | None, slots: Iterable[Slot]) -> list[Entry]:
        """The entries that made these slots and what they were made from, and then `last`."""
        wanted, found = set(slots), [] if last is None else [last]
        for entry in reversed(self.entries):
            if entry is not last and not wanted.isdisjoint(entry.writes):
                found.append(entry)
                wanted.update(entry.arguments.reads)
        return found[::-1]

    def tripped(self, weights: Iterable[Tensor] = ()) -> list[tuple[Probe, float]]:
        """Reads the probes, and the gradients of `weights`, with one wait for each device."""
        probes, self.probes = self.probes, []
        with_gradients = [each for each in weights if each.grad is not None]
        norms = _norms([each.grad for each in with_gradients])  # type: ignore[misc]
        values = read([each.number for each in probes] + norms)
        found = [(each, value) for each, value in zip(probes, values) if each.trips_at(value)]
        if found or math.isfinite(sum(values[len(probes) :])):
            return found
        # A norm also overflows where every element is finite.
        for weight in reversed(with_gradients):
            numbers = numbers_of(weight.grad)  # type: ignore[arg-type]
            if numbers is not None and not math.isfinite(value := numbers.abs().amax().item()):
                return [(Probe(numbers, "gradient", lambda it=weight: it), value)]  # type: ignore[misc]
        return []


def _address(tensor: Any) -> int:
    return tensor.data_ptr() if type(tensor) in PLAIN and tensor.layout is torch.strided else 0


def _norms(gradients: list[Tensor]) -> list[Tensor]:
    """In a few launches on a GPU. A norm is not finite if any element is not."""
    groups: dict[tuple[torch.device, torch.dtype], list[Tensor]] = {}
    for each in gradients:
        is_usual = type(each) is Tensor and each.dtype is torch.float32 and not each.is_meta
        numbers = each if is_usual and each.layout is torch.strided else numbers_of(each)
        if numbers is not None:
            groups.setdefault((numbers.device, numbers.dtype), []).append(numbers)
    with torch.no_grad():
        return [
            torch.stack(norms_of(group, torch.promote_types(dtype, torch.float32))).amax()
            for (_, dtype), group in groups.items()
        ]


def read(numbers: list[Tensor]) -> list[float]:
    """The only place where a passing step waits."""
    by_device: dict[torch.device, list[int]] = {}
    for index, each in enumerate(numbers):
        by_device.setdefault(each.device, []).append(index)
    values = [0.0] * len(numbers)
    for device, indices in by_device.items():
        with torch.autocast(device.type, enabled=False):
            stacked = torch.stack([numbers[index] for index in indices])
        for index, value in zip(indices, stacked.tolist()):
            values[index] = value
    return values


def first_weight(module: torch.nn.Module) -> Tensor | None:
    parameters, _, children = members_of(module)
    for each in parameters.values():
        if each is not None:
            return each  # type: ignore[no-any-return]
    for child in children.values():
        if child is not None and (found := first_weight(child)) is not None:
            return found
    return None
