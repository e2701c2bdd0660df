"""The ways to run a part, and to judge what it gives."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

from .job import KIT, Finished, Job


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    """Short lines for the table."""
    problems: list[str] = field(default_factory=list)
    """The part has passed if there is none."""
    figures: list[str] = field(default_factory=list)


class Check(Protocol):
    def run(self, job: Job) -> Findings: ...


def _problem(finished: Finished, report: Path, begins: str) -> str:
    """If the process died before it could report, this names the test that it had begun."""
    begun = re.findall(begins, finished.output)
    if finished.problem and begun and not report.exists():
        return f"{begun[-1]}: {finished.problem}"
    return finished.problem


def _read_tests(reports: Sequence[Path], problems: Sequence[str], may_skip: bool) -> Findings:
    """From reports in JUnit's format, and what went wrong with their processes."""
    found = Findings()
    counts: Counter[str] = Counter()
    for report, problem in zip(reports, problems):
        try:
            # pytest gives no name to a test that was interrupted.
            cases = ElementTree.parse(report).findall(".//testcase[@name]")
        except (OSError, ElementTree.ParseError):
            found.problems.append(problem or "a process left no report of its tests")
            continue
        failed_before = counts["failed"]
        for case in cases:
            name = f"{case.get('classname', '').rpartition('.')[2]}.{case.get('name')}"
            if case.find("failure") is not None or case.find("error") is not None:
                counts["failed"] += 1
                found.problems.append(f"{name} failed")
            elif case.find("skipped") is not None or case.get("status") == "notrun":
                counts["skipped"] += 1
                if not may_skip:
                    found.problems.append(f"{name} was skipped")
            else:
                counts["passed"] += 1
        if problem and counts["failed"] == failed_before:
            found.problems.append(problem)
    if not counts["passed"] and not found.problems:
        found.problems.append("no test passed")
    kinds = [kind for kind in ("passed", "failed", "skipped") if counts[kind]]
    found.notes += [", ".join(f"{counts[kind]} {kind}" for kind in kinds)] if kinds else []
    return found


@dataclass(frozen=True)
class GoogleTest:
    """Each program's tests are dealt to several processes. A crash or a lost context then spoils
    few tests, and no process makes more contexts than a driver allows."""

    programs: Sequence[str]
    filter: str = "*"
    shards: int = 8

    def run(self, job: Job) -> Findings:
        shards = [(program, shard) for program in self.programs for shard in range(self.shards)]
        reports = [job.scratch / f"{number}.xml" for number in range(len(shards))]

        def run_shard(number: int) -> str:
            program, shard = shards[number]
            options = [f"--gtest_filter={self.filter}", f"--gtest_output=xml:{reports[number]}"]
            variables = {"GTEST_TOTAL_SHARDS": str(self.shards), "GTEST_SHARD_INDEX": str(shard)}
            finished = job.run([program, *options], variables)
            return _problem(finished, reports[number], r"\[ RUN +\] (\S+)")

        with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // 4, 1)) as pool:
            problems = list(pool.map(run_shard, range(len(shards))))
        return _read_tests(reports, problems, may_skip=True)


@dataclass(frozen=True)
class Pytest:
    path: str
    options: Sequence[str] = ()
    may_skip: bool = True
    variables: Mapping[str, str] = field(default_factory=dict)

    def run(self, job: Job) -> Findings:
        report = job.scratch / "report.xml"
        pytest = ["python", "-m", "pytest", "-v", "-ra", "--tb=short", f"--rootdir={KIT}"]
        plugins = ["-pno:cacheprovider", "-pgpu_kit.time_limit"]
        variables = {
            # The machine's own plugins take time to load, and may change how tests run.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PLAINFAULT_TEST_SECONDS": f"{(job.deadline - time.monotonic()) / 4:.1f}",
            **self.variables,
        }
        options = [*plugins, *self.options, f"--junitxml={report}", str(KIT / self.path)]
        problem = _problem(job.run([*pytest, *options], variables), report, r"\w+\.py::\S+")
        return _read_tests([report], [problem], self.may_skip)


@dataclass(frozen=True)
class Prints:
    """Each command must succeed, and print what its regular expression matches."""

    commands: Sequence[tuple[Sequence[str], str]]
    are_figures: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)

    def run(self, job: Job) -> Findings:
        found = Findings()
        for command, expected in self.commands:
            finished = job.run(command, self.variables)
            if finished.problem:
                found.problems.append(finished.problem)
            elif not re.search(expected, finished.output):
                found.problems.append(f"the output does not match {expected!r}")
            elif self.are_figures:
                found.figures += finished.output.splitlines()
        return found


@dataclass(frozen=True)
class Benchmark:
    """A program that bench/kernels/workloads.hpp gives its comparisons."""

    program: str
    filter: str

    def run(self, job: Job) -> Findings:
        report = job.scratch / "figures.json"
        options = [f"--benchmark_filter={self.filter}", f"--benchmark_out={report}"]
        problem = job.run([self.program, *options]).problem
        try:
            rows = json.loads(report.read_text())["benchmarks"]
        except (OSError, ValueError):
            rows = []
        found = Findings(problems=[problem] if problem else [])
        for row in rows:
            name = row["name"].partition("/iterations")[0]
            if row.get("error_occurred"):
                found.problems.append(f"{name}: {row['error_message']}")
                continue
            figure = f"{row['ratio']:.3f}"
            if "worst" in row:
                figure += f", worst {row['worst']:.3f} ({row['label']})"
                if name.endswith("/over_unchecked"):
                    found.notes.append(f"{name.partition('/')[0]}: mean {figure}")
            elif "checked_ms" in row:
                figure += f" in {row['checked_ms']:.3f} ms"
            found.figures.append(f"{name:<44}{figure}")
        if not found.notes and not found.problems:
            found.problems.append("no kernel was timed")
        return found


@dataclass(frozen=True)
class Starts:
    """Rehearses a program that only a GPU can run: it must load, and say that it has no device."""

    program: str
    said: str = "cannot use CUDA: "

    def run(self, job: Job) -> Findings:
        variables = {"CUDA_VISIBLE_DEVICES": ""}
        # The toolkit's stub lets a program that links the driver load without one.
        if nvcc := shutil.which("nvcc"):
            stub = Path(nvcc).resolve().parents[1] / "lib64/stubs/libcuda.so"
            if stub.exists():
                variables["LD_PRELOAD"] = str(stub)
        finished = job.run([self.program], variables)
        if self.said in finished.output:
            return Findings(["only started, since it needs a GPU"])
        return Findings(problems=[finished.problem or f"it did not say {self.said!r}"])
