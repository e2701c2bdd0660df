"""What a call's results depend on besides its arguments and its weights."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from ... import _core


@functools.cache
def _module_of(device: torch.device | None) -> Any:
    """Such as torch.cuda."""
    return None if device is None or device.type == "cpu" else getattr(torch, device.type, None)


def is_capturing(device: torch.device | None) -> bool:
    module = _module_of(device)
    return module is not None and bool(getattr(module, "is_current_stream_capturing", bool)())


class Chance:
    """The states of the generators. Reading a GPU's does not wait for it."""

    def __init__(self, device: torch.device | None, with_pythons: bool = True) -> None:
        self._python = random.getstate() if with_pythons else None
        self._cpu = _core.unwatched(torch.default_generator.get_state)
        self._device = device
        get_state = getattr(_module_of(device), "get_rng_state", None)
        self._state = None if get_state is None else _core.unwatched(lambda: get_state(device))

    def has_drawn_from_python(self) -> bool:
        return self._python is not None and self._python != random.getstate()

    def restore(self) -> None:
        if self._python is not None:
            random.setstate(self._python)
        torch.set_rng_state(self._cpu)
        if self._state is not None:
            _module_of(self._device).set_rng_state(self._state, self._device)


class Setting:
    def __init__(self, device: torch.device | None, chance: Chance | None) -> None:
        self.device = device
        self._grad, self._inference = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
        kind = "cpu" if device is None else device.type
        self._kind = "cpu" if kind == "meta" else kind
        is_cast = torch.is_autocast_enabled(self._kind)
        self._cast = torch.get_autocast_dtype(self._kind) if is_cast else None
        self.chance = chance

    @contextmanager
    def restored(self) -> Iterator[None]:
        """It leaves the generators changed."""
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(self._inference))
            stack.enter_context(torch.set_grad_enabled(self._grad))
            if self._cast is not None or torch.is_autocast_enabled(self._kind):
                is_cast = self._cast is not None
                stack.enter_context(torch.autocast(self._kind, self._cast, is_cast, False))
            if self.chance is not None:
                self.chance.restore()
            yield
