"""The kernel that runs one operator's checks, and then the operator."""

from __future__ import annotations

import itertools
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from ... import AcceleratorError
from .._place import here, uncompiled
from ._private_needed import below_backend_select, plain_device
from .check import failures
from .report import error_for
from .rules import Rule


class Watch:
    """What the kernels share with the open blocks."""

    def __init__(self) -> None:
        self.listeners: dict[object, Callable[[AcceleratorError], None]] = {}
        self.launches = itertools.count(1)
        self.said: set[str] = set()

    def say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            place = here()
            warnings.warn_explicit(f"plainfault {text}", UserWarning, place.file, place.line)


class _Thread(threading.local):
    inside = False
    """Set in a checked call, whose parts need no check and no wait of their own."""


class _Route(NamedTuple):
    """What follows from a call's dispatch keys."""

    onward: Any
    plain: bool
    is_capturing: Callable[[], bool] | None


def _route(keys: Any, rule: Rule) -> _Route:
    onward = keys if rule.composite else below_backend_select(keys)
    device = plain_device(onward)
    module = getattr(torch, device, None) if device else None
    return _Route(onward, device is not None, getattr(module, "is_current_stream_capturing", None))


watch = Watch()
_thread = _Thread()


def kernel_for(
    rule: Rule, run: Callable[..., Any], when_idle: Callable[[], None]
) -> Callable[..., Any]:
    """`run(keys, *args, **kwargs)` is the operator's own work."""
    routes: dict[int, _Route] = {}

    @uncompiled
    def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        route = routes.get(keys.raw_repr())
        if route is None:
            route = routes[keys.raw_repr()] = _route(keys, rule)
        onward, plain, is_capturing = route
        if not watch.listeners:
            when_idle()
        elif is_capturing is not None and is_capturing():
            watch.say_once("cannot check indices in a graph's capture, where nothing may wait")
        elif plain and not _thread.inside:
            try:
                _thread.inside = True
                _thread.inside = _vouch_for(rule, args, kwargs)
                return run(onward, *args, **kwargs)
            finally:
                _thread.inside = False
        return run(onward, *args, **kwargs)

    return kernel


def _vouch_for(rule: Rule, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """True if the data is good, and False if the call is left to PyTorch. Raises if it is bad."""
    number = next(watch.launches)
    try:
        failed = failures(rule.checks(*args, **kwargs))
    except torch.OutOfMemoryError:
        raise
    except IndexError:
        return False  # An axis that the tensor lacks.
    except RuntimeError as problem:
        watch.say_once(f"could not check {rule.label}: {str(problem).partition(chr(10))[0]}")
        return False
    if not failed:
        return True
    if not rule.only_if(*args, **kwargs):
        return False
    error = error_for(failed, rule, args, kwargs, number)
    try:
        for listener in list(watch.listeners.values()):
            listener(error)
        raise error
    finally:
        del error  # Its traceback holds this frame, and a cycle would keep the tensors alive.
