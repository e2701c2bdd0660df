"""What the index checks need of PyTorch's dispatcher."""

from __future__ import annotations

from typing import Any

import torch

_PLAIN_DEVICES = {"cpu", "cuda", "hip", "hpu", "mps", "mtia", "privateuse1", "xpu"}


def dispatch_key(name: str) -> Any:
    return getattr(torch._C.DispatchKey, name)


def below_backend_select(keys: Any) -> Any:
    return keys & torch._C._dispatch_keyset_full_after(dispatch_key("BackendSelect"))


def plain_device(keys: Any) -> str | None:
    """Such as "cuda", if a call with these keys goes straight to a real device's dense kernel."""
    for passing in ("PythonDispatcher", "AutogradFunctionality", "BackendSelect"):
        keys = keys.remove(dispatch_key(passing))
    device = str(keys.highestPriorityTypeId().name).removeprefix("Quantized").lower()
    return device if device in _PLAIN_DEVICES else None


def keys_as_number() -> Any:
    """A function that gives each set of dispatch keys a number of its own."""
    return torch._C.DispatchKeySet.raw_repr


def redispatcher(op: Any) -> Any:
    """`op.redispatch`, less its Python frame where that can be had."""
    return getattr(getattr(op, "_handle", None), "redispatch_boxed", op.redispatch)


def probe_dispatcher() -> None:
    """Raises AttributeError if a name that the index checks use is missing."""
    keys = below_backend_select(torch._C.DispatchKeySet(dispatch_key("CPU")))
    plain_device(keys)
    keys_as_number()(keys)
