"""Operators that take offsets, lengths or counts."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from ..check import INDEX_TYPES, Check, compact
from .indexing import along
from .rule import broadcast, counted, rule


def _offsets(name: str, offsets: Tensor, size: int, of: str) -> list[Check]:
    """Each row must rise, and stay between 0 and `size`."""
    if offsets.dtype not in INDEX_TYPES or offsets.dim() == 0:
        return []
    falls = offsets < torch.cat([offsets[..., :1], offsets[..., :-1]], -1)
    return [
        Check(name, offsets, 0, size, size, "offset", f"is out of bounds for {of}"),
        Check(name, offsets, 0, 0, size, "offset", "is less than the one before it", falls),
    ]


def _starts_at_zero(name: str, offsets: Tensor, size: int) -> Check:
    return Check(name, offsets[..., :1], 0, 0, size, "offset", "is not 0, as the first must be")


def _lengths(
    name: str, lengths: Tensor, noun: str, total: tuple[int, int, str] | None
) -> list[Check]:
    """`total` has the least and the most that a row may add up to, and the words for that."""
    if lengths.dtype not in INDEX_TYPES or lengths.numel() == 0:
        return []
    checks = [Check(name, lengths, 0, math.inf, None, noun, "is negative")]
    if total is not None:
        least, most, complaint = total
        checks.append(Check(name, lengths.sum(-1), least, most, most, "the sum", complaint))
    return checks


@rule("_embedding_bag _embedding_bag_forward_only", label="embedding_bag", reads="indices offsets")
def _bags(weight: Tensor, indices: Tensor, offsets: Tensor, *_: Any) -> list[Check]:
    if (weight.dim(), indices.dim(), offsets.dim()) != (2, 1, 1) or len(offsets) == 0:
        return []
    count = len(indices)
    checks = _offsets("offsets", offsets, count, counted(count, "index", "indices"))
    if not checks:
        return []
    # CUDA's last bag runs to the end of the indices, whatever `include_last_offset` says.
    return [
        *along(weight, 0, indices, "indices"),
        _starts_at_zero("offsets", offsets, count),
        *checks,
    ]


@rule("repeat_interleave", reads="repeats")
def _repeats(repeats: Tensor, *, output_size: int | None = None) -> list[Check]:
    complaint = f"of repeats is not output_size, which is {output_size}"
    total = None if output_size is None else (output_size, output_size, complaint)
    return _lengths("repeats", repeats, "count", total) if repeats.dim() == 1 else []


@rule("segment_reduce", reads="lengths offsets")
def _segments(
    data: Tensor,
    _reduce: str,
    *,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    **__: Any,
) -> list[Check]:
    size = data.shape[axis]
    of = f"dimension {axis % data.dim()} with size {size}"
    given = lengths if offsets is None else offsets
    if given is None or given.dim() - 1 != axis % data.dim():
        return []
    if offsets is not None:
        return _offsets("offsets", offsets, size, of)
    total = (0 if unsafe else size, size, f"of lengths does not match {of}")
    return _lengths("lengths", given, "length", total)


@rule("masked_scatter_", label="masked_scatter", reads="mask")
def _masked_scatter(self: Tensor, mask: Tensor, source: Tensor) -> list[Check]:
    size = source.numel()
    if size >= self.numel() or mask.dtype is not torch.bool:
        return []
    if broadcast(self.shape, mask.shape) != self.shape:
        return []
    once = compact(mask)
    selected = once.count_nonzero() * (self.numel() // once.numel())
    complaint = f"of the elements, but source has only {size}"
    return [Check("mask", selected, 0, size, size, "the mask selects", complaint)]


@rule("_grouped_mm", reads="offs")
def _grouped_mm(
    self: Tensor, mat2: Tensor, offs: Tensor | None = None, *_: Any, **__: Any
) -> list[Check]:
    if offs is None or offs.dim() != 1:
        return []
    # The groups divide the rows, the columns, or the axis that is summed over.
    sizes = {(2, 3): self.shape[0], (3, 2): mat2.shape[-1], (2, 2): self.shape[-1]}
    size = sizes.get((self.dim(), mat2.dim()))
    if size is None:
        return []
    if self.dim() == mat2.dim() and self.dtype is torch.float4_e2m1fn_x2:
        size *= 2
    return _offsets("offs", offs, size, f"a grouped dimension with size {size}")


@rule("_scaled_grouped_mm", reads="_rest")
def _scaled_grouped_mm(self: Tensor, mat2: Tensor, *_rest: Any, **__: Any) -> list[Check]:
    return _grouped_mm(self, mat2, *_rest[2:])  # Two scales come first.


@rule("_scaled_grouped_mm_v2", label="scaled_grouped_mm", reads="_rest")
def _scaled_grouped_mm_v2(self: Tensor, mat2: Tensor, *_rest: Any, **__: Any) -> list[Check]:
    return _grouped_mm(self, mat2, *_rest[6:])  # Each scale has a recipe and a swizzle too.


@rule(
    "_validate_compressed_sparse_indices", label="sparse_compressed_tensor", reads="offsets indices"
)
def _sparse(
    by_rows: bool, offsets: Tensor, indices: Tensor, _count: int, size: int, stored: int
) -> list[Check]:
    checks = _offsets("offsets", offsets, stored, counted(stored, "index", "indices"))
    if not checks or indices.shape != (*offsets.shape[:-1], stored):
        return []
    starts = offsets.new_zeros((*offsets.shape[:-1], stored + 1), dtype=torch.bool)
    starts.scatter_(-1, offsets.clamp(0, stored).long(), True)
    unsorted = (indices <= indices.roll(1, -1)) & ~starts[..., :-1]
    ends = f"is not the number of indices, which is {stored}"
    inside = f"is out of bounds for dimension {int(by_rows)} with size {size}"
    return [
        _starts_at_zero("offsets", offsets, stored),
        *checks,
        Check("offsets", offsets[..., -1], stored, stored, stored, "the last offset", ends),
        Check("indices", indices, 0, size - 1, size, "index", inside),
        Check("indices", indices, 0, 0, size, "index", "is not above the one before it", unsorted),
    ]
