"""Operators that need probabilities, rates, pivots or a true condition."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from ..check import INDEX_TYPES, Check
from .rule import rule

_FLOAT_TYPES = (torch.float32, torch.float16, torch.bfloat16, torch.float64)


def _between(name: str, values: Tensor, high: float, noun: str, complaint: str) -> list[Check]:
    check = Check(name, values, 0, high, None, noun, complaint)
    return [check] if values.dtype in _FLOAT_TYPES else []


def _probabilities(name: str, values: Tensor, noun: str = "probability") -> list[Check]:
    return _between(name, values, 1, noun, "is not between 0 and 1")


@rule("binary_cross_entropy", reads="input target")
def _binary_cross_entropy(input: Tensor, target: Tensor, *_: Any, **__: Any) -> list[Check]:
    if input.dtype is not target.dtype:
        return []
    return _probabilities("input", input, "input") + _probabilities("target", target, "target")


@rule("bernoulli.out", reads="p")
def _bernoulli_out(p: Tensor, **__: Any) -> list[Check]:
    return _probabilities("p", p)


@rule("bernoulli_.Tensor", label="bernoulli", reads="p")
def _bernoulli(_result: Tensor, p: Tensor, **__: Any) -> list[Check]:
    return _probabilities("p", p)


def _can_draw(input: Tensor, count: int, replacement: bool = False, **__: Any) -> bool:
    choices = input.shape[-1]
    return count > 0 and (replacement or count <= choices) and choices <= 2**24


@rule("multinomial", only_if=_can_draw, reads="input")
def _multinomial(input: Tensor, *_: Any, **__: Any) -> list[Check]:
    if input.dtype not in _FLOAT_TYPES or input.dim() not in (1, 2) or input.numel() == 0:
        return []
    most = input.amax(-1)
    finite = torch.finfo(input.dtype).max
    return [
        *_between("input", input, finite, "probability", "is not a finite number of 0 or more"),
        Check(
            "input",
            most,
            0,
            0,
            None,
            "the largest probability",
            "leaves nothing to draw",
            most == 0,
        ),
    ]


@rule("poisson", reads="input")
def _poisson(input: Tensor, *_: Any) -> list[Check]:
    return _between("input", input, math.inf, "rate", "is not 0 or more")


@rule(
    "normal.float_Tensor normal.float_Tensor_out normal.Tensor_Tensor normal.Tensor_Tensor_out",
    reads="std",
)
def _normal(mean: Tensor | float, std: Tensor, **__: Any) -> list[Check]:
    noun, complaint = "standard deviation", "is not 0 or more"
    return [] if std.is_complex() else [Check("std", std, 0, math.inf, None, noun, complaint)]


def _pivots(factors: Tensor, pivots: Tensor, tested: Tensor | None = None) -> list[Check]:
    rows = factors.shape[-2]
    complaint = f"is out of bounds for rows 1 to {rows}"
    check = Check("pivots", pivots, 1, rows, rows, "pivot", complaint, tested)
    return [check] if pivots.dtype in INDEX_TYPES else []


@rule("lu_unpack", reads="pivots")
def _lu_unpack(
    factors: Tensor, pivots: Tensor, _data: bool = True, wanted: bool = True, **__: Any
) -> list[Check]:
    return _pivots(factors, pivots) if wanted else []


@rule("linalg_lu_solve", reads="pivots")
def _lu_solve(factors: Tensor, pivots: Tensor, right_side: Tensor, **__: Any) -> list[Check]:
    return _pivots(factors, pivots) if right_side.numel() else []


@rule("linalg_ldl_solve", reads="pivots")
def _ldl_solve(factors: Tensor, pivots: Tensor, right_side: Tensor, **__: Any) -> list[Check]:
    if pivots.dtype not in INDEX_TYPES or not right_side.numel():
        return []
    return _pivots(factors, pivots, pivots.abs())  # A negative pivot marks a block of two rows.


@rule("_assert_async", reads="self")
def _assertion(self: Tensor, message: str = "") -> list[Check]:
    complaint = f"fails the assertion: {message}" if message else "fails an assertion"
    return (
        [Check("self", self, 0, 0, None, "value", complaint, self == 0)]
        if self.numel() == 1
        else []
    )
