"""One block's memory. The allocators' hooks count it, and this adds what they cannot know: what
was there before, and which allocation is which tensor."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import torch

from .. import _core
from ._operands import Result, address_of, storages_of, tensors_in, view_of
from ._place import OWN_FOLDER, TORCH_FOLDER, Places, modules_of
from ._private import BACKWARD_CODE, CALL_CODE, members_of, uncompiled

OUTSIDE = "made outside the block"
UNCOUNTED = "other tensors"

Kind = TypeVar("Kind")


class Refused(NamedTuple):
    device: str
    result: Result


class _Watched(weakref.ref[torch.UntypedStorage]):
    """PyTorch keeps one Python object for a storage's whole life."""

    __slots__ = ("device", "key", "label", "span")
    key: int
    device: str
    span: tuple[int, int]
    label: str | None


def _instances(base: type[Kind]) -> list[Kind]:
    kinds, unvisited = [], [base]
    while unvisited:
        kinds.append(unvisited.pop())
        unvisited += type.__subclasses__(kinds[-1])
    # An instance refers to its class. This is several times as fast as testing every object.
    return [each for each in gc.get_referrers(*kinds) if issubclass(type(each), base)]


def _tensors_of(modules: Iterable[torch.nn.Module]) -> list[tuple[torch.Tensor, str]]:
    found = []
    for module in modules:
        parameters, buffers, _ = members_of(module)
        for tensor in parameters.values():
            if tensor is not None:
                found.append((tensor, "parameters"))
                if tensor.is_leaf and tensor.grad is not None:
                    found.append((tensor.grad, "gradients"))
        if buffers:
            found += [(tensor, "buffers") for tensor in buffers.values() if tensor is not None]
    return found


class Count:
    def __init__(self, places: Places, limit: int) -> None:
        self.limit = limit
        self.optimizers: weakref.WeakSet[torch.optim.Optimizer] = weakref.WeakSet()
        self._model = places.model
        modules = modules_of(places.model)
        self._at_start = _tensors_of(modules.values())
        self.homes = {tensor.device for tensor, _ in self._at_start}
        """The devices that the model was on as the block began."""

        # The limit stands for the device that the model is on, or is about to be moved to.
        kinds = {home.type for home in self.homes} - {"cpu"}
        self.pretending = "meta" if "meta" in kinds else "" if kinds else "cpu"
        self.watch = watch = _core.Watch(
            call_code=CALL_CODE,
            backward_code=BACKWARD_CODE,
            hidden=[TORCH_FOLDER, OWN_FOLDER],
            model=places.model,
            modules=modules,
            limit=limit,
            pretending=self.pretending,
        )
        self._watched: dict[int, _Watched] = {}
        watched = self._watched

        @uncompiled
        def died(storage: _Watched) -> None:
            if watched.pop(storage.key, None) is not None:
                watch.freed(storage.device, storage.span[0])

        self._died = died

    def open(self) -> Refused | None:
        """Counts the model. Under a limit, that includes its optimizers, which take a search."""
        named, self._at_start = self._at_start, []
        self.watch.open()
        if self.limit:
            self._find_optimizers()
        return self.add([*named, *self._optimizer_state()], enforce=bool(self.limit))

    def close(self) -> None:
        """Leaves the count as it is now."""
        self.watch.close()
        self._watched.clear()

    def named(self) -> list[tuple[torch.Tensor, str]]:
        return [*_tensors_of(modules_of(self._model).values()), *self._optimizer_state()]

    def update(self) -> None:
        self.add(self.named())

    def search(self, device: str, label: str) -> None:
        """Finds the tensors of a device. Those that no hook has seen get `label`."""
        self._find_optimizers()
        self.update()
        if device == "meta":
            return
        # A data set in the host's memory is no part of the device that the host pretends to be.
        pretended = device == "cpu" and self.watch.limits(device)
        counted = {address for address, _, _, _ in self.watch.held(device)}
        for tensor in _instances(torch.Tensor):
            storages = [each for each in storages_of(tensor) if str(each.device) == device]
            if storages and (not pretended or counted.issuperset(map(address_of, storages))):
                self.add([(tensor, label)])

    def add(
        self, tensors: Iterable[tuple[torch.Tensor, str | None]], *, enforce: bool = False
    ) -> Refused | None:
        """Counts each under its label. One that the calling line has just made has None."""
        for tensor, label in tensors:
            for storage in storages_of(tensor):
                span = address, size = address_of(storage), storage.nbytes()
                naming = label not in (None, OUTSIDE, UNCOUNTED)
                known = self._watched.get(id(storage))
                if (
                    known is not None
                    and known.span == span
                    and (known.label == label or not naming)
                ):
                    continue
                if not address or not size:
                    continue
                device = str(storage.device)
                if enforce and not self.watch.has_room(device, address, size):
                    return Refused(device, Result(size, view_of("", tensor), label=label or ""))
                plain = not tensor.is_nested and tensor.layout is torch.strided
                shape = tensor.shape if plain else None
                self.watch.add_tensor(device, address, size, tensor.dtype, shape, label, naming)
                watched = self._watched[id(storage)] = _Watched(storage, self._died)
                watched.key, watched.device = id(storage), device
                watched.span, watched.label = span, label
        return None

    def _find_optimizers(self) -> None:
        own = {id(tensor) for tensor, _ in _tensors_of(modules_of(self._model).values())}
        for optimizer in _instances(torch.optim.Optimizer) if own else ():
            if any(id(parameter) in own for parameter in getattr(optimizer, "state", ())):
                self.optimizers.add(optimizer)

    def _optimizer_state(self) -> Iterator[tuple[torch.Tensor, str]]:
        for optimizer in list(self.optimizers):
            states = list(optimizer.state.values())
            yield from ((tensor, "optimizer state") for tensor in tensors_in(states))
