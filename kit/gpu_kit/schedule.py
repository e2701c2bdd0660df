"""Runs parts so that the whole ends in time, and no part can take the time of another."""

from __future__ import annotations

import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from .checks import Findings, Starts
from .devices import Devices, Missing
from .job import Job
from .part import Outcome, Part, Result

# Eight minutes, less the time to stop the last part and to report.
TOTAL_SECONDS = 470
SEARCH_SECONDS = 20


def stages(parts: Sequence[Part]) -> list[list[Part]]:
    """The parts of one stage run at once."""
    together = [part for part in parts if part.shares]
    return ([together] if together else []) + [[part] for part in parts if not part.shares]


def kept_for(later: Sequence[Sequence[Part]]) -> int:
    return sum(max(part.seconds for part in stage) for stage in later)


@dataclass(frozen=True)
class Schedule:
    scratch: Path
    devices: Devices
    start: float
    rehearsing: bool = False
    patience: float = 1
    """A factor for every time limit."""
    named: bool = False
    """Whether the parts were asked for by name, so that none is optional."""

    def run(self, parts: Sequence[Part]) -> Iterator[Outcome]:
        later = stages(parts)
        while later:
            stage = later.pop(0)
            end = self.start + (TOTAL_SECONDS - kept_for(later)) * self.patience
            with ThreadPoolExecutor(len(stage)) as pool:
                for done in as_completed([pool.submit(self._run, part, end) for part in stage]):
                    yield done.result()

    def _run(self, part: Part, end: float) -> Outcome:
        begun = time.monotonic()
        job = Job(self.scratch / part.name, min(begun + 2 * part.seconds * self.patience, end))
        job.scratch.mkdir()
        try:
            outcome = self._judge(part, job)
        except Exception as error:
            job.log.append(traceback.format_exc())
            problem = f"the kit itself failed with {error!r}"
            outcome = Outcome(part, Result.failed, findings=Findings(problems=[problem]))
        if job.timed_out:
            outcome.result = Result.timed_out
        outcome.seconds = time.monotonic() - begun
        outcome.log = job.log
        return outcome

    def _judge(self, part: Part, job: Job) -> Outcome:
        device = self.devices.find(part.device, job)
        if isinstance(device, Missing):
            result = Result.left_out if part.optional and not self.named else Result.not_run
            return Outcome(part, result, findings=Findings([device.reason]))
        job.variables = device.variables
        check = part.rehearsal if self.rehearsing and part.rehearsal else part.check
        findings = check.run(job)
        good = Result.rehearsed if self.rehearsing else Result.passed
        name = "-" if isinstance(check, Starts) else device.name
        return Outcome(part, Result.failed if findings.problems else good, name, findings=findings)
