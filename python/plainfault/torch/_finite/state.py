"""What a call may change in a model besides the elements of its tensors."""

from __future__ import annotations

import random
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import torch

from .._place import modules_of

_CONTAINERS = (dict, list, set, deque)
_NO_CACHE = (torch.nn.Module, torch.Tensor, type, ModuleType, *_CONTAINERS)


@contextmanager
def restoring(model: torch.nn.Module) -> Iterator[None]:
    """Puts back the attributes of each module and of its caches, what their containers held, and
    the states of their generators."""
    owns = [vars(module) for module in modules_of(model).values()]
    owns += [vars(it) for own in owns for it in own.values() if _is_cache(it)]
    members = [it for own in owns for it in own.values()]
    with ExitStack() as stack:
        for each in [*owns, *members]:
            if issubclass(type(each), _CONTAINERS):
                stack.callback(_refill, each, dict(each) if isinstance(each, dict) else list(each))
            else:
                _keep_generator(each, stack)
        yield


def _is_cache(value: object) -> bool:
    """Whether it is an object that holds a tensor. Another, such as a logger or a queue, may be
    in use by other threads, whose work must not be undone."""
    if issubclass(type(value), _NO_CACHE) or not type(value).__dictoffset__:
        return False
    if type(value).__module__.startswith(("queue", "multiprocessing", "asyncio")):
        return False
    return any(
        issubclass(type(item), torch.Tensor)
        for each in list(vars(value).values())
        for item in (_items_of(each) if issubclass(type(each), (*_CONTAINERS, tuple)) else [each])
    )


def _keep_generator(value: Any, stack: ExitStack) -> None:
    """A replay's Trace does that for PyTorch's own, wherever they are."""
    numpy_random = sys.modules.get("numpy.random")
    if type(value) is random.Random:
        stack.callback(value.setstate, value.getstate())
    elif numpy_random and type(value) is numpy_random.RandomState:
        stack.callback(value.set_state, value.get_state(legacy=False))
    elif numpy_random and type(value) is numpy_random.Generator:
        stack.callback(setattr, value.bit_generator, "state", value.bit_generator.state)


def _items_of(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _refill(container: Any, before: Any) -> None:
    now, then = _items_of(container), _items_of(before)
    if len(now) != len(then) or any(a is not b for a, b in zip(now, then)):
        container.clear()
        (container.extend if isinstance(container, (list, deque)) else container.update)(before)
