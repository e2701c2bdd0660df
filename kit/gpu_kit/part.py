"""A part of the kit, and how it went."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from .checks import Check, Findings


@dataclass(frozen=True)
class Part:
    name: str
    about: str
    device: str
    """One of the kinds in devices.py."""
    seconds: int
    """The time that is kept for it. It may take twice that, if the other parts leave time."""
    check: Check
    rehearsal: Check | None = None
    """What a rehearsal runs, if it cannot run `check` itself."""
    shares: bool = False
    """Whether it runs beside others. One that is timed, or fills the GPU's memory, must not."""
    optional: bool = False
    """Whether the kit passes without its device, unless it was asked for by name."""


class Result(enum.Enum):
    passed = "passed"
    rehearsed = "rehearsed"
    left_out = "left out"
    failed = "FAILED"
    timed_out = "TIMED OUT"
    not_run = "NOT RUN"

    @property
    def is_bad(self) -> bool:
        return self in (Result.failed, Result.timed_out, Result.not_run)


@dataclass
class Outcome:
    part: Part
    result: Result
    device: str = "-"
    seconds: float = 0
    findings: Findings = field(default_factory=Findings)
    log: list[str] = field(default_factory=list)
