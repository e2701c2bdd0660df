"""Operators that read or write at the places that a tensor of indices gives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..check import INDEX_TYPES, Check, few_integers
from .rule import Rule, broadcast, rule

_MASK_TYPES = (torch.bool, torch.uint8)


def along(
    tensor: Tensor, dim: int, index: Tensor, name: str = "index", wraps: bool = False
) -> list[Check]:
    """With `wraps`, a negative index counts from the end."""
    if index.dtype not in INDEX_TYPES:
        return []
    shape = tensor.shape or (1,)
    size = shape[dim]
    complaint = f"is out of bounds for dimension {dim % len(shape)} with size {size}"
    return [Check(name, index, -size if wraps else 0, size - 1, size, "index", complaint)]


def _few_rows(args: tuple[Any, ...]) -> Any:
    numbers = few_integers(args[1])
    return numbers and min(numbers) >= 0 and max(numbers) < args[0].shape[0]


def _few_along(args: tuple[Any, ...]) -> Any:
    if args[2].numel() == 1:  # One position of a decoder's cache.
        return 0 <= args[2].item() < args[0].shape[args[1]]
    numbers = few_integers(args[2])
    return numbers and min(numbers) >= 0 and max(numbers) < args[0].shape[args[1]]


def _other_sizes(tensor: Tensor, dim: int) -> list[int]:
    sizes = list(tensor.shape or (1,))
    del sizes[dim]
    return sizes


# embedding_renorm_ would take a negative index, and change a row before embedding refused it.
@rule("embedding_renorm_", label="embedding", index_error=True)
@rule("embedding.default", index_error=True, shortcut=_few_rows)
def _embedding(weight: Tensor, indices: Tensor, *_: Any) -> list[Check]:
    return along(weight, 0, indices, "indices") if weight.dim() == 2 else []


@rule("index_select", index_error=True, shortcut=_few_along)
def _index_select(self: Tensor, dim: int, index: Tensor, **__: Any) -> list[Check]:
    return along(self, dim, index) if index.dim() <= 1 else []


def _select(self: Tensor, dim: int, index: int) -> list[Check]:
    return along(self, dim, torch.tensor(index, device="cpu"), wraps=True)


SELECT = Rule("select", _select, index_error=True)
"""Only for compiled code, which trusts an index that came from `item()`."""


def _elements_fit(
    self: Tensor, dim: int, index: Tensor, source: Any = None, *_: Any, **__: Any
) -> bool:
    shape = index.shape or (1,)
    if len(shape) != max(self.dim(), 1):
        return False
    if isinstance(source, Tensor):
        given = source.shape or (1,)
        if len(given) != len(shape) or any(n > most for n, most in zip(shape, given)):
            return False
    return all(n <= most for n, most in zip(_other_sizes(index, dim), _other_sizes(self, dim)))


@rule(
    "gather scatter scatter_ scatter_add scatter_add_ scatter_reduce scatter_reduce_",
    only_if=_elements_fit,
    shortcut=_few_along,
)
def _elements(self: Tensor, dim: int, index: Tensor, *_: Any, **__: Any) -> list[Check]:
    return along(self, dim, index)


def _slices_fit(self: Tensor, dim: int, index: Tensor, source: Tensor, *_: Any, **__: Any) -> bool:
    wanted = list(self.shape or (1,))
    wanted[dim] = index.numel()
    return index.dim() <= 1 and 0 not in wanted and list(source.shape or (1,)) == wanted


@rule(
    "index_add index_add_ index_copy index_copy_ index_reduce index_reduce_",
    index_error=True,
    only_if=_slices_fit,
    shortcut=_few_along,
)
def _slices(self: Tensor, dim: int, index: Tensor, *_: Any, **__: Any) -> list[Check]:
    return along(self, dim, index)


def _fills_something(self: Tensor, dim: int, index: Tensor, *_: Any) -> bool:
    return index.dim() <= 1 and 0 not in _other_sizes(self, dim)


@rule("index_fill_", label="index_fill", index_error=True, only_if=_fills_something)
def _index_fill(self: Tensor, dim: int, index: Tensor, *_: Any) -> list[Check]:
    return along(self, dim, index, wraps=True)


def _flat(name: str, index: Tensor, size: int, low: int, of: str) -> list[Check]:
    complaint = f"is out of bounds for {of} with size {size}"
    check = Check(name, index, low, size - 1, size, "index", complaint)
    return [check] if index.dtype is torch.int64 else []


def _one_source_each(self: Tensor, index: Tensor, source: Tensor, *_: Any) -> bool:
    return index.numel() == source.numel()


@rule("take", index_error=True)
@rule("put_", label="put", index_error=True, only_if=_one_source_each)
def _take(self: Tensor, index: Tensor, *_: Any, **__: Any) -> list[Check]:
    return _flat("index", index, self.numel(), -self.numel(), "a flattened tensor")


def _one_index_each(self: Tensor, indices: Tensor, *_: Any, **__: Any) -> bool:
    return self.shape == indices.shape


@rule("max_unpool2d max_unpool3d", only_if=_one_index_each)
def _unpool(
    self: Tensor, indices: Tensor, output_size: Sequence[int], *_: Any, **__: Any
) -> list[Check]:
    return _flat("indices", indices, math.prod(output_size), 0, "a channel of the output")


def _axes_taken(index: Tensor | None) -> int:
    return index.dim() if index is not None and index.dtype in _MASK_TYPES else 1


def _selects_something(self: Tensor, indices: Sequence[Tensor | None], *_: Any, **__: Any) -> bool:
    sizes, shapes = list(self.shape), []
    for index in indices:
        taken, sizes = sizes[: _axes_taken(index)], sizes[_axes_taken(index) :]
        if len(taken) < _axes_taken(index):
            return False
        if index is None:
            if 0 in taken:
                return False
        elif index.dtype in INDEX_TYPES:
            shapes.append(index.shape)
        elif index.dtype in _MASK_TYPES and list(index.shape) == taken:
            shapes.append(torch.Size([int(index.count_nonzero())]))
        else:
            return False
    shape = broadcast(*shapes)
    return shape is not None and 0 not in (*shape, *sizes)


@rule("index", index_error=True, only_if=_selects_something)
@rule("_index_put_impl_", label="index_put", index_error=True, only_if=_selects_something)
def _subscript(self: Tensor, indices: Sequence[Tensor | None], *_: Any, **__: Any) -> list[Check]:
    checks, dim = [], 0
    for place, index in enumerate(indices):
        if index is not None:
            checks += along(self, dim, index, f"indices[{place}]", wraps=True)
        dim += _axes_taken(index)
    return checks
