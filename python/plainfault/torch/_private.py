"""Every private name of PyTorch's that plainfault uses. One that is missing costs its feature."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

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


def uncompiled_itself(function: Function) -> Function:
    """Keeps torch.compile out of a wrapper, and not out of what it calls."""
    return uncompiled(function, callees="DEFAULT")


def uncompiled(function: Function, callees: str = "SKIP") -> Function:
    """Keeps torch.compile out of a callback and all that it calls, at no cost to each call."""
    try:
        actions = _eval_frame._FrameAction
        strategy = _eval_frame._FrameExecStrategy(actions.SKIP, getattr(actions, callees))
        _eval_frame.set_code_exec_strategy(function.__code__, strategy)
    except (AttributeError, TypeError):
        missing.append("stay out of torch.compile")
    return function


def load_meta_kernels() -> None:
    """Most of them import the compiler and SymPy when they are first called."""
    with contextlib.suppress(ImportError):
        importlib.import_module("torch._dynamo")


def compiled_module_type() -> type | None:
    """What torch.compile(module) returns, if the compiler has been imported."""
    return getattr(sys.modules.get("torch._dynamo.eval_frame"), "OptimizedModule", None)


def original_of(module: torch.nn.Module) -> torch.nn.Module:
    """The module that torch.compile was given, or else this one."""
    children = members_of(module)[2]  # That of a ScriptModule has no get().
    original: torch.nn.Module = children["_orig_mod"] if "_orig_mod" in children else module  # noqa: SIM401
    return original


# ---- The calls of modules

_COMPILED_CALL = "_compiled_call_impl"
_CAN_HEAR = CALL_CODE is not None and {_COMPILED_CALL, "_call_impl"} <= set(CALL_CODE.co_names)
if not _CAN_HEAR:
    missing.append("count a module's weights and inputs as it is called")

Around = Callable[[], contextlib.AbstractContextManager[None]]
Wrap = Callable[[Callable[..., Any]], Callable[..., Any]]
OnCall = Callable[[torch.nn.Module, FrameType], Wrap | None]


unheard_threads: set[int] = set()
"""Those whose calls are of no interest for now, and so should cost as little as they can."""
_is_being_compiled = torch.compiler.is_dynamo_compiling


class _CallListener:
    """Stands in for the attribute that a module reads first when it is called. A global hook would
    miss keyword arguments, and would make torch.compile warn and compile again."""

    def __init__(self, on_call: OnCall) -> None:
        self._on_call = on_call

    @uncompiled
    def __get__(self, module: Any, kind: object = None) -> Any:
        if module is None:
            return None
        compiled = module.__dict__.get(_COMPILED_CALL)
        if _is_being_compiled() or get_ident() in unheard_threads:
            return compiled
        if torch.compiler.is_compiling() or sys._getframe(1).f_code is not CALL_CODE:
            return compiled
        wrap = self._on_call(module, sys._getframe(1))
        return compiled if wrap is None else wrap(compiled or module._call_impl)

    def __set__(self, module: Any, compiled: Any) -> None:
        module.__dict__[_COMPILED_CALL] = compiled


def within(around: Around, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        with around():
            return function(*args, **kwargs)

    return call


@contextlib.contextmanager
def hearing_calls(kind: type | None, on_call: OnCall) -> Iterator[None]:
    """`on_call` is given each module of this type that is called, and the call's frame, at least
    once. It may return a function that wraps the call."""
    if kind is None or not _CAN_HEAR:
        yield
        return
    setattr(kind, _COMPILED_CALL, _CallListener(on_call))
    try:
        yield
    finally:
        if kind is torch.nn.Module:
            setattr(kind, _COMPILED_CALL, None)
        else:
            delattr(kind, _COMPILED_CALL)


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
    any_mode = META not in missing and _mode_count()  # Turning them off imports a module.
    with without_overrides(), _without_modes() if any_mode else contextlib.nullcontext():
        yield


def is_operator(function: object) -> bool:
    """Whether it is one of PyTorch's own functions of tensors, which have no other effect."""
    if not inspect.isroutine(function) and type(function).__module__ != "torch._ops":
        return False
    name, module = getattr(function, "__name__", ""), getattr(function, "__module__", None)
    return module in _OPERATOR_MODULES or getattr(_functions, name, None) is function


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

    def has_joined(self) -> bool:
        return self in map(_mode_at, range(_mode_count()))

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        self.join()
        try:
            yield
        finally:
            self.leave()

    def leave(self) -> None:
        popped = []
        while self.has_joined():
            popped.append(_pop_mode(None))
        for mode in reversed(popped):
            if mode is not self:
                _push_mode(mode)

    def in_parts(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Runs a composite operator under this mode. Gives NotImplemented for any other."""
        if not hasattr(operator, "decompose"):
            return NotImplemented
        with self.joined():
            return operator.decompose(*args, **kwargs)


class _WithoutWork(Mode):
    """A structured kernel makes its results, and then calls the `out=` form to fill them."""

    def run(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        outs = tuple(kwargs[each.name] for each in operator._schema.arguments if each.is_out)
        if not outs:
            return operator(*args, **kwargs)
        return outs if len(outs) > 1 else outs[0]


def natively(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call on the meta device by PyTorch's C++, which has the shapes of the commonest operators
    and imports nothing. Raises LookupError for any other."""
    key = dispatch_key("CompositeExplicitAutogradNonFunctional")
    if not operator.has_kernel_for_dispatch_key(key):
        raise LookupError(operator)
    with _WithoutWork().joined():
        return operator._op_dk(key, *args, **kwargs)


# ---- The check for values that are not finite

FINITE = "check that values are finite"
SCALER_TEST, SCALER_UPDATE = "_amp_foreach_non_finite_check_and_unscale_", "_amp_update_scale_"
_norms = _find(FINITE, "_foreach_norm")
joined_end_to_end = _find(FINITE, "_C._nn.flatten_dense_tensors")
_grouped = _find(FINITE, "_C._group_tensors_by_device_and_dtype")
_next_node_number = _find(FINITE, "_C._autograd._get_sequence_nr")
_transform_level = _find(FINITE, "_C._functorch.maybe_current_level")
_is_tracing = _find(FINITE, "_C._is_tracing")
_with_overrides = _find(FINITE, "_C._EnableTorchFunction")
_push_function_mode = _find(FINITE, "_C._push_on_torch_function_stack")
_pop_function_mode = _find(FINITE, "_C._pop_torch_function_stack")
_function_mode_count = _find(FINITE, "_C._len_torch_function_stack")


def version_of(tensor: torch.Tensor) -> int | None:
    """Rises with each write. None for a tensor from inference mode, which counts none."""
    return None if torch.nn.parameter.is_lazy(tensor) or tensor.is_inference() else tensor._version


def norms_of(tensors: list[torch.Tensor], dtype: torch.dtype) -> list[torch.Tensor]:
    return list(_norms(tensors, 2, dtype=dtype))


def by_device_and_dtype(tensors: list[torch.Tensor]) -> list[list[torch.Tensor]]:
    return [lists[0] for lists, _ in _grouped([tensors], False).values()] if tensors else []


def last_node_number() -> int:
    """That of the autograd node that this thread made last."""
    return int(_next_node_number()) - 1


def number_of_node(node: Any) -> int:
    return int(node._sequence_nr())


def written_arguments(operator: Any) -> set[str]:
    arguments = operator._schema.arguments
    return {each.name for each in arguments if each.alias_info and each.alias_info.is_write}


def is_transformed() -> bool:
    """Whether calls are being traced, or run under torch.func, so that tensors cannot be read."""
    if _transform_level() is not None or _is_tracing():
        return True
    if _mode_count() and any(_mode_at(at).is_infra_mode() for at in range(_mode_count())):
        return True
    tracer = sys.modules.get("torch.fx._symbolic_trace")
    return tracer is not None and bool(tracer.is_fx_symbolic_tracing())


def is_replica(module: torch.nn.Module) -> bool:
    """Whether DataParallel made it for one call."""
    return "_is_replica" in vars(module)


def run_when_traced(function: Function) -> Function:
    """torch.compile calls it as it traces, and leaves it out of the compiled code."""
    vars(function)["_dynamo_marked_constant"] = True
    return function


def is_in_compiled_graph(frame: FrameType | None) -> bool:
    """The compiler runs each graph under the wrapper that keeps it from compiling that again."""
    while frame is not None:
        if (
            frame.f_code.co_name == "_fn"
            and frame.f_globals["__name__"] == "torch._dynamo.eval_frame"
        ):
            return True
        frame = frame.f_back
    return False


def eagerly() -> contextlib.AbstractContextManager[Any]:
    """Runs what torch.compile has compiled as its plain Python."""
    if "torch._dynamo" not in sys.modules:
        return contextlib.nullcontext()
    return torch.compiler.set_stance("force_eager")  # type: ignore[no-any-return]


def _pop_function_modes() -> list[Any]:
    """Lowest first."""
    return [_pop_function_mode() for _ in range(_function_mode_count())][::-1]


def _is_default_device(mode: object) -> bool:
    return type(mode).__module__ == "torch.utils._device"


@contextlib.contextmanager
def without_function_modes() -> Iterator[None]:
    """But for the one that sets the default device. It also undoes `without_overrides`."""
    modes = _pop_function_modes()
    try:
        for each in filter(_is_default_device, modes):
            _push_function_mode(each)
        with _with_overrides():
            yield
    finally:
        _pop_function_modes()
        for each in modes:
            _push_function_mode(each)


class FunctionMode(torch.overrides.TorchFunctionMode):
    """One that can begin and end at any time. It lies under the program's own modes, each of which
    pops the top one as it ends, and over set_default_device's, which must be the lowest. A
    thread has at most one."""

    def join(self) -> None:
        others = [each for each in _pop_function_modes() if not isinstance(each, FunctionMode)]
        # `with torch.device()` pushes and pops its mode like any other, and does not enter it.
        is_set = bool(others) and _is_default_device(others[0]) and hasattr(others[0], "old_device")
        others.insert(is_set, self)
        for each in others:
            _push_function_mode(each)

    def leave(self) -> None:
        for each in _pop_function_modes():
            if not isinstance(each, FunctionMode):
                _push_function_mode(each)


# ---- The dispatcher, for the index checks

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


# ---- torch.compile, for the index checks. These raise AttributeError if a name is missing.

GRAPH_MAKER = "torch._dynamo.output_graph"


class Graph(NamedTuple):
    """What the compiler is about to give to a back end."""

    module: torch.fx.GraphModule
    function: CodeType
    is_dispatched: bool
    """Whether the back end only calls PyTorch's operators, one by one."""
    is_inductors: bool
    is_saved: bool
    """Whether the result is to be written to a file, which can hold nothing of plainfault's."""
    tracing: Callable[[], contextlib.AbstractContextManager[None]]
    """A context in which it runs on its examples, and which adds no guard to the compiled code."""


def compiler_is_imported() -> bool:
    return hasattr(sys.modules.get(GRAPH_MAKER), "OutputGraph")


@contextlib.contextmanager
def around_back_ends(around: Callable[[Graph, Callable[[], Any]], Any]) -> Iterator[None]:
    """`around` gets each graph and a function that compiles it, and returns what is to be run."""
    kind = sys.modules[GRAPH_MAKER].OutputGraph
    original, is_on = kind.call_user_compiler, True

    def call_user_compiler(output: Any, module: Any, inputs: Any) -> Any:
        compile_it = functools.partial(original, output, module, inputs)
        # An eager torch.cond or flex_attention uses the compiler only to capture its functions.
        if not is_on or output.export or torch._higher_order_ops.utils._in_hop_compile():
            return compile_it()
        # DistributedDataParallel puts a method of its own in front of the back end.
        splitter = getattr(output.compiler_fn, "__self__", None)
        name = getattr(getattr(splitter, "backend_compile_fn", output.compiler_fn), "__name__", "")
        graph = Graph(
            module,
            output.root_tx.f_code,
            is_dispatched=name in ("eager", "aot_eager"),
            is_inductors=name == "inductor",
            is_saved=output.package is not None,
            tracing=functools.partial(_tracing, output),
        )
        return around(graph, compile_it)

    kind.call_user_compiler = call_user_compiler
    try:
        yield
    finally:
        is_on = False
        if kind.call_user_compiler is call_user_compiler:  # Or else another tool has wrapped it.
            kind.call_user_compiler = original


@contextlib.contextmanager
def _tracing(output: Any) -> Iterator[None]:
    examples = [node.meta.get("example_value") for node in output.graph.nodes]
    with torch._guards.tracing(None):
        fake_mode = torch._guards.detect_fake_mode(examples) or output.fake_mode
    with (
        output.restore_global_state(),
        torch._guards.tracing(None),
        torch._dispatch.python.enable_python_dispatcher(),
        output.shape_env.suppress_guards(),
        output.shape_env.ignore_fresh_unbacked_symbols(),
        fake_mode,
    ):
        yield


def compiled_code() -> list[CodeType]:
    """The rewritten functions that the compiler has made."""
    made = getattr(sys.modules.get("torch._dynamo.convert_frame"), "output_codes", None)
    return [code for each in (made.seen if made else ()) if (code := each()) is not None]


def may_compile_again() -> bool:
    dynamo = sys.modules["torch._dynamo"]
    stance = dynamo.eval_frame._stance
    is_set = stance.stance in ("fail_on_recompile", "eager_on_recompile")
    return not (is_set or stance.skip_guard_eval_unsafe)


def compile_again(codes: list[CodeType]) -> None:
    """Drops all that has been compiled from the same functions as these."""
    dynamo = sys.modules["torch._dynamo"]
    with dynamo.convert_frame.compile_lock:
        for function in list(filter(None, map(dynamo.utils.orig_code_map.get, codes))):
            _eval_frame.reset_code(function)


def is_fake(value: object) -> bool:
    return isinstance(value, torch._subclasses.FakeTensor)


def fake_of(tensor: torch.Tensor) -> torch.Tensor:
    """While a graph is traced: the tensor with no data that stands for this one."""
    if torch._subclasses.fake_tensor.is_fake(tensor):
        return tensor
    mode: Any = torch._guards.active_fake_mode()
    return mode.from_tensor(tensor, static_shapes=True)  # type: ignore[no-any-return]


def subscripts_as_index() -> Any:
    """The context in which flex_attention runs its functions, where `x[i]` never reads `i`."""
    return torch._dynamo._trace_wrapped_higher_order_op.TransformGetItemToIndex()


def is_higher_order(operator: object) -> bool:
    return isinstance(operator, torch._ops.HigherOrderOperator)


def is_query(operator: Any) -> bool:
    """Whether it asks for a size or a device, and is no operator of the dispatcher's."""
    return not torch._C._dispatch_has_kernel(operator.name())


def inner_names(value: Any) -> list[str]:
    """The attributes that have the tensors of a subclass that wraps others, such as DTensor."""
    names = value.__tensor_flatten__()[0] if hasattr(value, "__tensor_flatten__") else []
    return [name for name in names if isinstance(getattr(value, name), torch.Tensor)]


def storage_number(tensor: torch.Tensor) -> int | None:
    """The same for all views of a storage, even one with no data. None if it has none."""
    try:
        return int(tensor.untyped_storage()._cdata)
    except RuntimeError:
        return None


def arguments_by_name(
    operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """With the defaults of those that were left out."""
    defaults = {it.name: it.default_value for it in operator._schema.arguments}
    return {**defaults, **dict(zip(defaults, args, strict=False)), **kwargs}


def written_by(operator: Any, named: dict[str, Any]) -> list[Any]:
    """The schemas of most batch norms do not admit to changing their statistics."""
    return [
        named[each.name]
        for each in operator._schema.arguments
        if (each.alias_info is not None and each.alias_info.is_write)
        or (
            each.name in ("running_mean", "running_var")
            and named.get("training", "_no_training" not in operator.name())
        )
    ]


def symbol_of(number: Any) -> str | None:
    """The name of a dynamic size that is not computed from others."""
    return str(number.node.expr) if number.node.expr.is_Symbol else None


def depends_on_data(number: Any) -> bool:
    """Whether it comes from a tensor's elements, so that no guard can have tested it."""
    return isinstance(number, torch.SymInt) and not number.node.has_hint()


def source_of(number: Any) -> tuple[str, set[str]]:
    """A dynamic size as Python source, which may use math and torch, and its variables."""
    printer = importlib.import_module("torch.utils._sympy.printers").PythonPrinter()
    return printer.doprint(number.node.expr), set(map(str, number.node.expr.free_symbols))


class BareOperators:
    """Operators run as they are called: with no autocast, autograd, mode or override."""

    __slots__ = ("_guards",)

    def __enter__(self) -> None:
        hidden = unobserved() if _mode_count() else without_overrides()
        self._guards = (hidden, torch._C._DisableAutocast(), torch._C._AutoDispatchBelowAutograd())
        for guard in self._guards:
            guard.__enter__()

    def __exit__(self, *error: Any) -> None:
        for guard in reversed(self._guards):
            guard.__exit__(None, None, None)
