"""The public names that are written in Python. The package loads them at their first use."""

from ._arguments import ArgumentError, ErrorCode
from ._evidence import Amount, Frame, Growth, MemoryEvidence, PlanPeak
from ._faults import AcceleratorError, DeviceFailure, DriverError, Fault, FaultReport, Launch
from ._memory import (
    AllocationError,
    DeviceProfile,
    Diagnosis,
    DriverCode,
    Holder,
    MemoryLimits,
    MemoryScope,
    PoolUse,
    Verdict,
)
from ._record import (
    AccessBounds,
    BadElements,
    FileError,
    NotFinite,
    Record,
    RecordedFault,
    RecordedLedger,
    RecordedProcess,
    RecordedRun,
    load_profile,
    load_record,
    save_record,
)
from ._snapshot import MemorySnapshot, MemoryTotals
from ._stoppage import Stoppage
from ._tensor import Operand, TensorView

__all__ = [
    "AcceleratorError",
    "AccessBounds",
    "AllocationError",
    "Amount",
    "ArgumentError",
    "BadElements",
    "DeviceFailure",
    "DeviceProfile",
    "Diagnosis",
    "DriverCode",
    "DriverError",
    "ErrorCode",
    "Fault",
    "FaultReport",
    "FileError",
    "Frame",
    "Growth",
    "Holder",
    "Launch",
    "MemoryEvidence",
    "MemoryLimits",
    "MemoryScope",
    "MemorySnapshot",
    "MemoryTotals",
    "NotFinite",
    "Operand",
    "PlanPeak",
    "PoolUse",
    "Record",
    "RecordedFault",
    "RecordedLedger",
    "RecordedProcess",
    "RecordedRun",
    "Stoppage",
    "TensorView",
    "Verdict",
    "load_profile",
    "load_record",
    "save_record",
]


def _publish(value: object) -> None:
    """Tracebacks and pickles then use the public names, which outlast the layout of these files."""
    if isinstance(value, type) and value.__module__.startswith("plainfault._"):
        value.__module__ = "plainfault"
        for member in vars(value).values():
            _publish(member)


for _name in __all__:
    _publish(globals()[_name])
