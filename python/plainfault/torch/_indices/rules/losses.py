"""Operators that take class labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..check import INDEX_TYPES, Check, few_integers
from .rule import counted, rule


def _labels(
    name: str, labels: Tensor, classes: int, ignored: Tensor | None = None, note: str = ""
) -> Check:
    complaint = f"is out of bounds for {counted(classes, 'class', 'classes')}{note}"
    if ignored is None:
        return Check(name, labels, 0, classes - 1, classes, "label", complaint)
    tested = labels.masked_fill(ignored, 0) if classes else ~ignored
    return Check(name, labels, 0, max(classes - 1, 0), classes, "label", complaint, tested)


def _classes(scores: Tensor) -> int:
    return scores.shape[min(1, scores.dim() - 1)] if scores.dim() else 1


def _one_label_each(self: Tensor, target: Tensor, *_: Any, **__: Any) -> bool:
    if self.dim() <= 2:
        return target.dim() <= 1 and target.numel() == (len(self) if self.dim() == 2 else 1)
    return target.shape == (len(self), *self.shape[2:])


def _nll_fits(self: Tensor, target: Tensor, weight: Tensor | None, *_: Any, **__: Any) -> bool:
    return _one_label_each(self, target) and (weight is None or weight.numel() == _classes(self))


def _few_labels(args: tuple[Any, ...]) -> Any:
    numbers, classes = few_integers(args[1]), _classes(args[0])
    return numbers and all(0 <= label < classes for label in {*numbers} - {args[4]})


@rule(
    "nll_loss_forward",
    label="nll_loss",
    index_error=True,
    only_if=_nll_fits,
    shortcut=_few_labels,
    reads="target",
)
@rule("nll_loss2d_forward", label="nll_loss2d", index_error=True, only_if=_nll_fits, reads="target")
def _nll(
    input: Tensor, target: Tensor, _weight: Any, _reduction: int, ignore_index: int, **__: Any
) -> list[Check]:
    if target.dtype is torch.uint8 and input.dim() <= 2:
        target = target.long()  # A byte cannot hold the usual ignore_index.
    if target.dtype is not torch.int64:
        return []
    note = f", and ignore_index is {ignore_index}"
    check = _labels("target", target, _classes(input), target == ignore_index, note)
    return [check._replace(spared=ignore_index) if check.size else check]


@rule("multi_margin_loss", only_if=_one_label_each, reads="target")
def _multi_margin(input: Tensor, target: Tensor, *_: Any, **__: Any) -> list[Check]:
    return [_labels("target", target, _classes(input))] if target.dtype is torch.int64 else []


def _same_shape(self: Tensor, target: Tensor, *_: Any, **__: Any) -> bool:
    return self.dim() <= 2 and (self.shape or (1,)) == (target.shape or (1,))


@rule(
    "multilabel_margin_loss_forward",
    label="multilabel_margin_loss",
    only_if=_same_shape,
    reads="target",
)
def _multilabel_margin(input: Tensor, target: Tensor, *_: Any, **__: Any) -> list[Check]:
    check = _labels("target", target, _classes(input), note=", and only -1 ends a row")
    return [check._replace(low=-1)] if target.dtype is torch.int64 else []


@rule("_ctc_loss _cudnn_ctc_loss", label="ctc_loss", reads="targets _lengths")
def _ctc(
    log_probs: Tensor, targets: Tensor, _inputs: Any, _lengths: Tensor | Sequence[int], *_: Any
) -> list[Check]:
    if targets.dtype not in INDEX_TYPES or log_probs.dim() != 3 or targets.dim() not in (1, 2):
        return []
    padding = None
    if targets.dim() == 2:
        lengths = torch.as_tensor(_lengths, device=None if torch.is_tensor(_lengths) else "cpu")
        if lengths.numel() != len(targets):
            return []
        lengths = lengths.reshape(-1, 1).to(targets.device, non_blocking=lengths.is_cpu)
        padding = torch.arange(targets.shape[1], device=targets.device) >= lengths
    return [_labels("targets", targets, log_probs.shape[2], padding)]


@rule("one_hot.default", composite=True, reads="self")
def _one_hot(self: Tensor, num_classes: int = -1) -> list[Check]:
    if self.dtype is not torch.int64:
        return []
    if num_classes == -1:
        return [Check("self", self, 0, math.inf, None, "label", "is negative")]
    return [_labels("self", self, num_classes)] if num_classes > 0 else []
