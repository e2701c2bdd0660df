"""Runs one part's processes, within its time, and keeps what they print."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

KIT = Path(__file__).resolve().parents[2]
# From SIGINT, at which pytest still reports, to SIGKILL.
GRACE_SECONDS = 2
# Of each process's output, so that the log stays small enough to send.
KEPT_BYTES = 1 << 18

_running: set[subprocess.Popen[bytes]] = set()
_starting = threading.Lock()


def first_on(variable: str, folder: Path) -> str:
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def kit_variables() -> dict[str, str]:
    return {
        "LD_LIBRARY_PATH": first_on("LD_LIBRARY_PATH", KIT / "lib"),
        "PLAINFAULT_BUILD_DIR": str(KIT),
        "PLAINFAULT_INCLUDE": str(KIT / "python/plainfault/include"),
        "PLAINFAULT_SHADERS": str(KIT / "shaders"),
        "PLAINFAULT_NO_VALIDATION": "1",
        "PYTHONUNBUFFERED": "1",
        "HF_HUB_OFFLINE": "1",
    }


def _signal(process: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def kill_all() -> None:
    """Lets no more start. Each has a session of its own, which a signal to the kit misses."""
    _starting.acquire(timeout=GRACE_SECONDS)
    for process in list(_running):
        _signal(process, signal.SIGKILL)


def _wait(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None


@dataclass(frozen=True)
class Finished:
    output: str
    problem: str
    """Why the process did not succeed, or an empty string."""


@dataclass
class Job:
    scratch: Path
    deadline: float
    """By time.monotonic()."""
    variables: Mapping[str, str] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)
    timed_out: bool = False

    def run(self, command: Sequence[str], variables: Mapping[str, str] | None = None) -> Finished:
        """The first word is `python`, or a path within the kit. Several threads may call this."""
        program = sys.executable if command[0] == "python" else str(KIT / command[0])
        own = {**self.variables, **(variables or {})}
        finished = self._run([program, *command[1:]], own)
        line = shlex.join([*(f"{name}={value}" for name, value in own.items()), *command])
        self.log.append(f"$ {line}\n{finished.output}[{finished.problem or 'succeeded'}]\n")
        return finished

    def _run(self, command: list[str], variables: Mapping[str, str]) -> Finished:
        if time.monotonic() >= self.deadline:
            self.timed_out = True
            return Finished("", "no time was left to start it")
        with tempfile.TemporaryFile(dir=self.scratch) as output:
            try:
                with _starting:
                    process = subprocess.Popen(
                        command,
                        cwd=self.scratch,
                        env={**os.environ, **kit_variables(), **variables},
                        stdin=subprocess.DEVNULL,
                        stdout=output,
                        stderr=subprocess.STDOUT,
                        start_new_session=True,
                    )
                    _running.add(process)
            except OSError as error:
                return Finished("", f"cannot start {Path(command[0]).name}: {error.strerror}")
            problem = self._finish(process)
            cut = max(output.seek(0, os.SEEK_END) - KEPT_BYTES, 0)
            output.seek(cut)
            text = output.read().decode(errors="replace")
        return Finished(f"[{cut:,} bytes are left out]\n{text}" if cut else text, problem)

    def _finish(self, process: subprocess.Popen[bytes]) -> str:
        status = _wait(process, self.deadline - time.monotonic())
        if status is None:
            self.timed_out = True
            _signal(process, signal.SIGINT)
            _wait(process, GRACE_SECONDS)
        # Not waited for, since a process that is stuck in a driver may never end.
        _signal(process, signal.SIGKILL)
        _running.discard(process)
        if status is None:
            return "stopped at the time limit"
        if status < 0:
            return f"ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exit status {status}" if status else ""
