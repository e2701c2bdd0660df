"""Faults in the types that a PyTorch program catches."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch

from .. import NotFinite, RecordedFault, _faults


class AcceleratorError(_faults.AcceleratorError, torch.AcceleratorError):
    """Both a plainfault.AcceleratorError and a torch.AcceleratorError.

    plainfault never raises it unasked, since some servers take PyTorch's type to mean that the
    device is lost, and exit. Raise `AcceleratorError(report)` from your own synchronize to opt in.
    """

    __module__ = "plainfault.torch"


class AcceleratorDataError(_faults.AcceleratorError):
    """An index or another value that an operator cannot take. Its fields are those of its first
    IndexFault. They are empty if it was rebuilt from its text, as DataParallel does."""

    __module__ = "plainfault.torch"

    def __init__(self, report: _faults.FaultReport | str) -> None:
        super().__init__(report)
        first = next((each for each in self.faults if isinstance(each, IndexFault)), IndexFault())
        self.operand, self.size, self.count = first.operand, first.size, first.count
        self.positions, self.values = first.positions, first.values


class AcceleratorIndexError(AcceleratorDataError, IndexError):
    """A bad index, given to an operator for which PyTorch raises IndexError on the CPU."""

    __module__ = "plainfault.torch"


@dataclass
class IndexFault(_faults.Fault):
    """The elements of one tensor that an operator could not take. `count` is their number."""

    __module__ = "plainfault.torch"

    operand: str = ""
    size: int | None = None
    """What the elements must fit, such as an axis or the classes. None for a probability."""
    positions: list[tuple[int, ...]] = field(default_factory=list)
    """Of the first 1,024, in row-major order."""
    values: list[float] = field(default_factory=list)  # type: ignore[assignment]
    """One for each position. Those of an integer tensor are ints."""


class NotFiniteError(RuntimeError):
    """A NaN or an infinity that `check_finite` found. `fault` is as in the record, and `not_finite`
    is that fault's. They are empty if it was rebuilt from its text, as DataParallel does."""

    __module__ = "plainfault.torch"

    def __init__(self, fault: RecordedFault | str) -> None:
        if isinstance(fault, str):
            fault = RecordedFault(kind="not_finite", message=fault)
        super().__init__("\n".join(filter(None, [fault.message, fault.details])))
        self.fault = fault
        self.not_finite = fault.not_finite or NotFinite()
        self._explained = True
