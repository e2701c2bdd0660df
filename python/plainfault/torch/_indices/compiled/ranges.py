"""The least and the greatest that a graph's integers can be, whatever its inputs are.

This spares the work of computing an index that cannot be bad, as one from argmax or topk cannot.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true as surely

from ..._private import storage_number
from .steps import leaves


class Range(NamedTuple):
    """Each end is an int, a dynamic size, or None if it is not known."""

    low: Any = None
    high: Any = None


_ANY = Range()
_UNSET = Range(0, -1)
"""Of a tensor from `empty`, which holds only what is later written to it."""

_TAKE_FROM = {
    "self": "_to_copy _unsafe_index _unsafe_view amax amin clone flip gather index index_select "
    "kthvalue lift_fresh_copy masked_select max median min mode repeat roll sort take topk",
    "self other": "where max.other min.other",
    "self value": "constant_pad_nd index_fill masked_fill scatter.value",
    "self src": "copy scatter.src select_scatter slice_scatter",
    "self source": "index_copy masked_scatter",
    "self values": "index_put",
    "tensors": "cat stack",
    "weight": "embedding",
    "value": "fill",
    "fill_value": "full full_like new_full",
    "s": "scalar_tensor",
}
_SOURCES = {name: given.split() for given, names in _TAKE_FROM.items() for name in names.split()}
"""Operators whose first result has only elements of these arguments."""
_ALWAYS = {
    **dict.fromkeys(("empty", "empty_like", "empty_strided", "new_empty"), _UNSET),
    **dict.fromkeys(("zero", "zeros", "zeros_like", "new_zeros"), Range(0, 0)),
    **dict.fromkeys(("ones", "ones_like", "new_ones"), Range(1, 1)),
}
_POSITIONS_SECOND = {"cummax", "cummin", "kthvalue", "max", "median", "min", "mode", "sort", "topk"}


class Ranges:
    """They are kept by storage, so a write through one view reaches the others."""

    def __init__(self) -> None:
        self._known: dict[int | None, tuple[torch.dtype, Range]] = {}

    def of(self, given: Any) -> Range:
        if isinstance(given, (int, torch.SymInt)):
            return Range(given + 0, given + 0)
        if not isinstance(given, Tensor):
            return _ANY
        if given.dtype is torch.bool:
            return Range(0, 1)
        dtype, known = self._known.get(storage_number(given), (None, _ANY))
        return known if dtype is given.dtype else _ANY

    def are_within(self, tensor: Tensor, low: Any, high: Any) -> bool:
        known = self.of(tensor)
        return known is not _UNSET and _is_within(known, low, high)

    def note(self, name: str, named: dict[str, Any], result: Any, written: list[Tensor]) -> None:
        stem, _, overload = name.partition(".")
        made = [each for each in leaves(result) if isinstance(each, Tensor)]
        found = (
            self._results(stem.removesuffix("_"), overload, named)
            if any(map(_is_integer, made))
            else []
        )
        by_id = {id(each): _fitted(known, each.dtype) for each, known in zip(made, found)}
        given = {
            storage_number(it) for it in leaves(list(named.values())) if isinstance(it, Tensor)
        }
        for each in made:
            if storage_number(each) not in given:
                self._set(each, by_id.get(id(each), _ANY))
        for each in written:
            known = by_id.get(id(each), _ANY)
            self._set(each, known if _is_whole(each) else _union([known, self.of(each)]))

    def _set(self, tensor: Tensor, known: Range) -> None:
        if (storage := storage_number(tensor)) is not None:
            self._known[storage] = (tensor.dtype, known if _is_integer(tensor) else _ANY)

    def _results(self, stem: str, overload: str, named: dict[str, Any]) -> list[Range]:
        if named.get("accumulate"):
            return []
        if sources := _SOURCES.get(f"{stem}.{overload}") or _SOURCES.get(stem):
            taken = _union([self.of(each) for each in leaves([named.get(it) for it in sources])])
            return [taken, _positions(named)] if stem in _POSITIONS_SECOND else [taken]
        if stem in _POSITIONS_SECOND:
            return [_ANY, _positions(named)]
        return [_ALWAYS.get(stem) or _counted(stem, named) or self._computed(stem, named)]

    def _computed(self, stem: str, named: dict[str, Any]) -> Range:
        x, y, least, most = (self.of(named.get(it)) for it in ("self", "other", "min", "max"))
        if any(each is _UNSET for each in (x, y, least, most)) or named.get("alpha", 1) != 1:
            return _ANY
        if stem in ("clamp", "clamp_min", "clamp_max"):
            x = x if named.get("min") is None else _larger(x, least)
            return x if named.get("max") is None else _negated(_larger(_negated(x), _negated(most)))
        if stem == "maximum":
            return _larger(x, y)
        if stem == "minimum":
            return _negated(_larger(_negated(x), _negated(y)))
        if stem == "remainder":
            return Range(0, y.high - 1) if _is_within(y, 1, y.high) else _ANY
        # From here, an end that is not known could overflow and pass the other.
        if any(end is None for end in (*x, *y)):
            return _ANY
        if stem == "add":
            return Range(x.low + y.low, x.high + y.high)
        if stem == "sub":
            return Range(x.low - y.high, x.high - y.low)
        if stem == "rsub":
            return Range(y.low - x.high, y.high - x.low)
        if stem == "mul" and surely(x.low >= 0) and surely(y.low >= 0):
            return Range(x.low * y.low, x.high * y.high)
        if stem in ("floor_divide", "div") and surely(x.low >= 0) and surely(y.low >= 1):
            return Range(x.low // y.high, x.high // y.low)
        return _ANY


def _counted(stem: str, named: dict[str, Any]) -> Range | None:
    """Operators whose results are positions, or are drawn from between two numbers."""
    if stem in ("argmax", "argmin", "multinomial"):
        return _positions(named)
    if stem in ("bucketize", "searchsorted"):
        return Range(0, named.get("boundaries", named.get("sorted_sequence")).shape[-1])
    if stem == "randperm":
        return Range(0, named["n"] - 1)
    if stem in ("randint", "randint_like"):
        low, high = named.get("low", 0), named["high"]
    elif stem == "arange":
        low, high = named.get("start", 0), named["end"]
    else:
        return None
    numbers = (low, high, named.get("step", 1))
    are_whole = all(isinstance(each, (int, torch.SymInt)) for each in numbers)
    return Range(low, high - 1) if are_whole and surely(numbers[2] > 0) else _ANY


def _positions(named: dict[str, Any]) -> Range:
    tensor, axis = named["self"], named.get("dim", -1)
    return Range(
        0, (tensor.numel() if axis is None or not tensor.dim() else tensor.shape[axis]) - 1
    )


def _is_integer(tensor: Tensor) -> bool:
    return tensor.dtype in (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


def _is_whole(tensor: Tensor) -> bool:
    """Whether it has each element of its storage."""
    size = tensor.numel() * tensor.element_size()
    return _is_integer(tensor) and surely(size == tensor.untyped_storage().nbytes())


def _is_within(known: Range, low: Any, high: Any) -> bool:
    if known.low is None or known.high is None:
        return False
    return surely(known.low >= low) and (high == float("inf") or surely(known.high <= high))


def _fitted(known: Range, dtype: torch.dtype) -> Range:
    """What may wrap round in this dtype can be anything. A size is taken to fit 32 bits."""
    if dtype.is_floating_point or dtype.is_complex or dtype is torch.bool:
        return _ANY
    limits = torch.iinfo(dtype)

    def fits(end: Any) -> bool:
        if isinstance(end, int):
            return limits.min <= end <= limits.max
        return limits.bits >= (64 if end is None else 32)

    return known if all(map(fits, known)) else _ANY


def _of_known(choose: Callable[[Any, Any], Any], ends: list[Any]) -> Any:
    return None if any(end is None for end in ends) else functools.reduce(choose, ends)


def _union(ranges: list[Range]) -> Range:
    ranges = [each for each in ranges if each is not _UNSET]
    if not ranges:
        return _UNSET
    lows, highs = map(list, zip(*ranges))
    return Range(_of_known(torch.sym_min, lows), _of_known(torch.sym_max, highs))


def _larger(x: Range, y: Range) -> Range:
    lows = [end for end in (x.low, y.low) if end is not None]
    return Range(
        _of_known(torch.sym_max, lows or [None]), _of_known(torch.sym_max, [x.high, y.high])
    )


def _negated(x: Range) -> Range:
    return Range(*(None if end is None else -end for end in reversed(x)))
