"""Puts the kernels into PyTorch's dispatcher while a block is open, and takes them out safely."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from ... import AcceleratorError
from ._private_needed import dispatch_key, probe_dispatcher
from .kernel import kernel_for, watch
from .rules import RULES, Rule

_WAITS = {
    ("concurrent.futures.thread", "_worker"),
    ("selectors", "select"),
    ("socket", "accept"),
    ("threading", "_wait_for_tstate_lock"),
    ("threading", "join"),
    ("threading", "wait"),
}
"""Functions of the standard library in which a thread is certainly not running an operator."""
_IDLE_CALLS_PER_TRY = 100


class _Entry(NamedTuple):
    name: str
    composite: bool
    kernel: Callable[..., Any]


class _Registry:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._library: torch.library.Library | None = None
        self._retired: list[object] = []
        self._idle_calls = itertools.count(1)

    def register(self) -> None:
        if self._library is not None:
            return
        library = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            for name, composite, kernel in _entries():
                # BackendSelect is on in every thread, below autograd and above every device. A
                # composite operator is taken apart before that, so its kernel stands in for it.
                key = "CompositeImplicitAutograd" if composite else "BackendSelect"
                library.impl(name, kernel, key, with_keyset=True, allow_override=True)  # type: ignore[no-untyped-call]
        self._library = library

    def remove_if_unused(self) -> None:
        """The dispatcher frees a kernel that another thread may be in. So while any thread could
        be running an operator, the kernels stay, pass every call on, and try this again later."""
        if watch.listeners or self._library is None or not _others_are_waiting():
            return
        # A thread that has just woken may yet enter one, and so these outlive their removal.
        self._retired = [
            torch.library.get_kernel(name, dispatch_key("CPU" if composite else "BackendSelect"))
            for name, composite, _ in _entries()
        ]
        self._library = None

    def when_idle(self) -> None:
        if next(self._idle_calls) % _IDLE_CALLS_PER_TRY == 0 and self.lock.acquire(blocking=False):
            try:
                self.remove_if_unused()
            finally:
                self.lock.release()

    def after_fork(self) -> None:
        self.lock = threading.RLock()
        watch.listeners.clear()
        self.remove_if_unused()


_registry = _Registry()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_registry.after_fork)


class IndexChecks:
    """While any of these is open, the checks are in force in every thread of the process."""

    def __init__(self, on_fault: Callable[[AcceleratorError], None]) -> None:
        """`on_fault` hears of each error before it is raised, on the thread that raises it."""
        self._on_fault = on_fault

    def open(self) -> None:
        with _registry.lock:
            _registry.register()
            if not watch.listeners:
                watch.launches = itertools.count(1)
            watch.listeners[self] = self._on_fault

    def close(self) -> None:
        if watch.listeners.pop(self, None) is not None:
            with _registry.lock:
                _registry.remove_if_unused()


def _others_are_waiting() -> bool:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    return all((f.f_globals.get("__name__"), f.f_code.co_name) in _WAITS for f in frames.values())


@functools.cache
def _entries() -> list[_Entry]:
    try:
        probe_dispatcher()
    except AttributeError as missing:
        watch.say_once(f"cannot check indices with PyTorch {torch.__version__}: {missing}")
        return []
    return [_entry(op, rule) for name, rule in RULES.items() for op in _overloads(name)]


def _entry(op: Any, rule: Rule) -> _Entry:
    run = torch.library.get_kernel(op, "CPU").call_boxed if rule.composite else op.redispatch
    return _Entry(op.name(), rule.composite, kernel_for(rule, run, _registry.when_idle))


def _overloads(name: str) -> Iterator[Any]:
    """The overload that `name` gives, or else all that have a device's kernel. The rest call one
    of those, as index_fill calls index_fill_."""
    name, _, chosen = name.partition(".")
    packet = getattr(torch.ops.aten, name, None)
    if packet is None:
        return
    if chosen:
        yield getattr(packet, chosen)
        return
    for op in (getattr(packet, overload) for overload in packet.overloads()):
        try:
            if any(op.has_kernel_for_dispatch_key(dispatch_key(key)) for key in ("CPU", "CUDA")):
                yield op
        except RuntimeError:
            continue  # An overload of TorchScript's, which the dispatcher does not know.
