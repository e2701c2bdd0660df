"""The kernel that runs one operator's checks, and then the operator."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from threading import get_ident
from typing import Any

import torch

from ... import AcceleratorError
from .._place import here
from .._private import below_backend_select, keys_as_number, plain_device, uncompiled
from .check import failures
from .report import error_for
from .rules import Rule

_Route = tuple[Any, bool, "Callable[[], bool] | None"]
"""The keys to go on with, whether the data can be read, and the device's test for a capture."""


class Watch:
    """What the kernels share with the open blocks."""

    def __init__(self) -> None:
        self.listeners: dict[object, Callable[[AcceleratorError], None]] = {}
        self.launches = 0
        self.inside: dict[int, None] = {}
        """The threads that are in a checked call, whose parts need no wait of their own."""
        self.said: set[str] = set()

    def say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            place = here()
            warnings.warn_explicit(f"plainfault {text}", UserWarning, place.file, place.line)


watch = Watch()


def kernel_for(
    rule: Rule, run: Callable[..., Any], when_idle: Callable[[], None]
) -> Callable[..., Any]:
    """`run(keys, *args, **kwargs)` is the operator's own work."""
    routes: dict[int, _Route] = {}
    number_of, shortcut, inside = keys_as_number(), rule.shortcut, watch.inside

    @uncompiled
    def kernel(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            onward, plain, is_capturing = routes[number_of(keys)]
        except KeyError:
            onward, plain, is_capturing = routes[number_of(keys)] = _route(keys, rule)
        if not watch.listeners:
            when_idle()
        elif not plain or (thread := get_ident()) in inside:
            pass
        elif is_capturing is not None and is_capturing():
            watch.say_once("cannot check indices in a graph's capture, where nothing may wait")
        else:
            try:
                inside[thread] = None
                number = watch.launches = watch.launches + 1
                try:
                    good = shortcut and shortcut(args)
                except (IndexError, RuntimeError, TypeError):
                    good = False
                if good or _vouch_for(rule, args, kwargs, number):
                    return run(onward, *args, **kwargs)
            finally:
                inside.pop(thread, None)
        return run(onward, *args, **kwargs)

    return kernel


def _route(keys: Any, rule: Rule) -> _Route:
    onward = keys if rule.composite else below_backend_select(keys)
    device = plain_device(onward)
    module = getattr(torch, device, None) if device else None
    return onward, device is not None, getattr(module, "is_current_stream_capturing", None)


def _vouch_for(rule: Rule, args: tuple[Any, ...], kwargs: dict[str, Any], number: int) -> bool:
    """True if the data is good, and False if the call is left to PyTorch. Raises if it is bad."""
    try:
        failed = failures(rule.checks(*args, **kwargs))
    except torch.OutOfMemoryError:
        raise
    except IndexError:
        return False  # An axis that the tensor lacks.
    except (RuntimeError, TypeError) as problem:
        reason = str(problem).partition("\n")[0]
        watch.say_once(f"could not check {rule.label}: {reason}")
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
