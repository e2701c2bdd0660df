"""What a call's results depend on besides its arguments and its weights."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


def _module_of(device: torch.device | None) -> Any:
    """Such as torch.cuda."""
    return None if device is None or device.type == "cpu" else getattr(torch, device.type, None)


def is_capturing(device: torch.device | None) -> bool:
    return bool(getattr(_module_of(device), "is_current_stream_capturing", bool)())


class Chance:
    """The states of the generators. Reading a GPU's does not wait for it."""

    def __init__(self, device: torch.device | None) -> None:
        self._python, self._cpu = random.getstate(), torch.get_rng_state()
        self._device = device
        get_state = getattr(_module_of(device), "get_rng_state", None)
        self._state = None if get_state is None else get_state(device)

    def restore(self) -> None:
        random.setstate(self._python)
        torch.set_rng_state(self._cpu)
        if self._state is not None:
            _module_of(self._device).set_rng_state(self._state, self._device)


class Setting:
    def __init__(self, device: torch.device | None, is_random: bool) -> None:
        self.device = device
        self._grad, self._inference = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
        self._kind = "cpu" if device is None or device.type == "meta" else device.type
        is_cast = torch.is_autocast_enabled(self._kind)
        self._cast = torch.get_autocast_dtype(self._kind) if is_cast else None
        self._chance = Chance(device) if is_random else None

    @contextmanager
    def restored(self) -> Iterator[None]:
        """It leaves the generators changed."""
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(self._inference))
            stack.enter_context(torch.set_grad_enabled(self._grad))
            if self._cast is not None or torch.is_autocast_enabled(self._kind):
                is_cast = self._cast is not None
                stack.enter_context(torch.autocast(self._kind, self._cast, is_cast, False))
            if self._chance is not None:
                self._chance.restore()
            yield
