"""Gets between torch.compile and its back ends while a block is open, and imports neither."""

from __future__ import annotations

import importlib.util
import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

import torch

from ... import _private
from ..kernel import watch

_undo = ExitStack()
_is_on = False
_seen: weakref.WeakValueDictionary[int, CodeType] = weakref.WeakValueDictionary()
"""By id, the compiled code that has its checks, or that has been dropped."""


def begin() -> None:
    global _is_on
    if _is_on:
        return
    _is_on = True
    if _private.compiler_is_imported():
        _attach()
    else:
        finder = _AfterImport(_private.GRAPH_MAKER, _attach)
        sys.meta_path = [finder, *sys.meta_path]  # A new list: a thread may be reading the old.
        _undo.callback(finder.remove)


def end() -> None:
    global _is_on
    _is_on = False
    _undo.close()


def _attach() -> None:
    if not _is_on:
        return
    try:
        _undo.enter_context(_private.around_back_ends(_checked))
        older = [code for code in _private.compiled_code() if id(code) not in _seen]
        if older and not _private.may_compile_again():
            watch.say_once(
                "cannot check the indices of code that was compiled before the block, since "
                "torch.compile is set not to compile again"
            )
        elif older:
            _private.compile_again(older)
            older = []
    except AttributeError as missing:
        watch.say_once(f"cannot check compiled code with PyTorch {torch.__version__}: {missing}")
    else:
        _undo.callback(_remember, {id(code): code for code in older})


def _remember(unchecked: dict[int, CodeType]) -> None:
    _seen.update({id(it): it for it in _private.compiled_code() if id(it) not in unchecked})


def _checked(graph: _private.Graph, compile_it: Callable[[], Any]) -> Any:
    from .plan import plan_for
    from .region import Region

    if graph.is_saved:
        watch.say_once("cannot check the indices of code that is compiled ahead of time")
        return compile_it()
    plan = plan_for(graph)  # First, since a back end may rewrite the graph that it is given.
    compiled = compile_it()
    return compiled if plan.is_empty else Region(plan, graph.function).around(compiled)


class _AfterImport:
    """A finder for `sys.meta_path` that calls `then` once a module has been run."""

    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self._name, self._then = name, then
        self._is_finding = False

    def remove(self) -> None:
        sys.meta_path = [each for each in sys.meta_path if each is not self]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self._imported)  # type: ignore[assignment]
        return spec

    def _imported(self) -> None:
        self.remove()
        self._then()


class _Loader:
    def __init__(self, loader: Any, then: Callable[[], None]) -> None:
        self._loader, self._then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._then()
