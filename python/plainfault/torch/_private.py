"""Every private name of PyTorch's that plainfault uses. One that is missing costs its feature."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import torch

Function = TypeVar("Function", bound=Callable[..., Any])

missing: list[str] = []
"""The features that this PyTorch cannot have, each in words that follow "cannot"."""


def _find(feature: str, path: str, otherwise: Any = None) -> Any:
    try:
        return functools.reduce(getattr, path.split("."), torch)
    except AttributeError:
        if feature not in missing:
            missing.append(feature)
        return otherwise


# ---- Python's stack

_MODULES, _BACKWARD = "name modules", "recognize a backward pass"
CALL_CODE = _find(_MODULES, "nn.Module._wrapped_call_impl.__code__")
if CALL_CODE and (CALL_CODE.co_varnames[:3] != ("self", "args", "kwargs") or CALL_CODE.co_cellvars):
    CALL_CODE = None
    missing.append(_MODULES)
BACKWARD_CODE = _find(_BACKWARD, "autograd.graph._engine_run_backward.__code__")
current_node: Callable[[], Any] = _find(_BACKWARD, "_C._current_autograd_node", lambda: None)
COMPILER_FILE = ("_dynamo", "convert_frame.py")

_eval_frame = _find("stay out of torch.compile", "_C._dynamo.eval_frame")


def uncompiled(function: Function) -> Function:
    """Keeps torch.compile out of a callback and all that it calls, at no cost to each call."""
    try:
        skip = _eval_frame._FrameAction.SKIP
        strategy = _eval_frame._FrameExecStrategy(skip, skip)
        _eval_frame.set_code_exec_strategy(function.__code__, strategy)
    except (AttributeError, TypeError):
        missing.append("stay out of torch.compile")
    return function


def has_compiled() -> bool:
    counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
    return bool(counters.get("stats", {}).get("unique_graphs"))


# ---- Modules and tensors


def members_of(module: torch.nn.Module) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Its own parameters, buffers and children. The public iterators take ten times as long."""
    own = vars(module)
    return own.get("_parameters", {}), own.get("_buffers", {}), own.get("_modules", {})


without_overrides: Callable[[], contextlib.AbstractContextManager[None]] = _find(
    "look into subclasses of Tensor", "_C.DisableTorchFunction", contextlib.nullcontext
)

_SPARSE_PARTS = {
    torch.sparse_coo: ("_indices", "_values"),
    torch.sparse_csr: ("crow_indices", "col_indices", "values"),
    torch.sparse_bsr: ("crow_indices", "col_indices", "values"),
    torch.sparse_csc: ("ccol_indices", "row_indices", "values"),
    torch.sparse_bsc: ("ccol_indices", "row_indices", "values"),
}


def parts_of(tensor: torch.Tensor) -> list[Any] | None:
    """What a sparse tensor, or a subclass with a dispatch of its own, is made of. Else None."""
    if hasattr(tensor, "__tensor_flatten__"):
        return [getattr(tensor, name) for name in tensor.__tensor_flatten__()[0]]
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return []
    if tensor.layout in _SPARSE_PARTS:
        with unobserved(), torch.no_grad():
            return [getattr(tensor, name)() for name in _SPARSE_PARTS[tensor.layout]]
    return None


def saved_by(node: Any) -> Iterator[torch.Tensor]:
    """What an autograd node holds. Reading `_saved_x` would recompute a checkpoint."""
    for name in _saved_names(node.__class__):
        try:
            saved = getattr(node, name)
        except RuntimeError:
            continue  # A backward pass has freed it.
        for each in saved if isinstance(saved, tuple) else [saved]:
            if isinstance(tensor := getattr(each, "data", None), torch.Tensor):
                yield tensor


@functools.cache
def _saved_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if name.startswith("_raw_saved_")]


def call_when_initialized(device_module: Any, function: Callable[[], None]) -> None:
    getattr(device_module, "_lazy_call", lambda call: call())(function)


# ---- The meta device

META = "use the meta device"
_ModeBase: Any = _find(META, "utils._python_dispatch.TorchDispatchMode", object)
_functions = _find(META, "_C._VariableFunctions")
_push_mode = _find(META, "_C._push_on_torch_dispatch_stack")
_pop_mode = _find(META, "_C._pop_torch_dispatch_stack")
_mode_count = _find(META, "_C._len_torch_dispatch_stack")
_mode_at = _find(META, "_C._get_dispatch_stack_at")
_exclude_key = _find(META, "_C._dispatch_tls_set_dispatch_key_excluded")
_without_modes = _find(META, "utils._python_dispatch._disable_current_modes")
_OPERATOR_MODULES = {f"torch._C._{name}" for name in ("nn", "linalg", "fft", "special")}
_OPERATOR_MODULES |= {
    "torch.functional",
    "torch.nn.functional",
    "torch.nn._reduction",
    "torch._ops.aten",
}


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Hides plainfault's own operations from the user's modes and subclasses."""
    with without_overrides(), (_without_modes or contextlib.nullcontext)():
        yield


def is_operator(function: object) -> bool:
    """Whether it is one of PyTorch's own functions of tensors, which have no other effect."""
    if not inspect.isroutine(function) and type(function).__module__ != "torch._ops":
        return False
    name = getattr(function, "__name__", "")
    return function.__module__ in _OPERATOR_MODULES or getattr(_functions, name, None) is function


def argument_names(operator: Any) -> list[str]:
    return [each.name for each in getattr(getattr(operator, "_schema", None), "arguments", ())]


class Mode(_ModeBase):  # type: ignore[misc]
    """A dispatch mode that leaves torch.compile on, and can end in any order with other modes."""

    supports_higher_order_operators = True

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # `uncompiled` does that, and need not import the compiler.

    def run(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    @uncompiled
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # PyTorch turns these off under a mode, and then some complex results are wrong.
        _exclude_key(torch._C.DispatchKey.Conjugate, False)
        _exclude_key(torch._C.DispatchKey.Negative, False)
        return self.run(func, args, kwargs or {})

    def join(self) -> None:
        _push_mode(self)

    def leave(self) -> None:
        popped = []
        while self in map(_mode_at, range(_mode_count())):
            popped.append(_pop_mode(None))
        for mode in reversed(popped):
            if mode is not self:
                _push_mode(mode)

    def in_parts(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Runs a composite operator under this mode. Gives NotImplemented for any other."""
        if not hasattr(operator, "decompose"):
            return NotImplemented
        self.join()
        try:
            return operator.decompose(*args, **kwargs)
        finally:
            self.leave()
