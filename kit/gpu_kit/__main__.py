"""The command `check`."""

from __future__ import annotations

import argparse
import math
import os
import platform
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import report
from .devices import NATIVE, Devices, Missing
from .job import Job, kill_all
from .part import Outcome
from .parts import PARTS
from .schedule import SEARCH_SECONDS, Schedule

STATUSES = """\
exit status:
  0  every part passed, or was optional and had no driver
  1  there is no GPU, or a part failed, timed out or could not be run
  2  an option is wrong, or the results cannot be saved"""


def parse() -> argparse.Namespace:
    listed = "".join(f"  {part.name:<14}{part.about}\n" for part in PARTS)
    parser = argparse.ArgumentParser(
        prog="check",
        description="Checks plainfault on this machine's GPU, in at most 8 minutes.",
        epilog=f"parts:\n{listed}\n{STATUSES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="run only these")
    add("--out", type=Path, default=Path("gpu-kit-results"), metavar="FOLDER",
        help="save the logs and figures here (default: %(default)s)")  # fmt: skip
    add("--patience", type=float, default=1, metavar="FACTOR", help="multiply every time limit")
    add("--rehearse", action="store_true", help="try the kit itself, on CPU drivers and doubles")
    options = parser.parse_intermixed_args()
    names = [part.name for part in PARTS]
    for name in options.parts:
        if name not in names:
            parser.error(f'there is no part "{name}": the parts are {", ".join(names)}')
    if not 0 < options.patience < math.inf:
        parser.error(f"--patience must be a number above 0, and is {options.patience:g}")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        report.save(options.out, "", "No part has finished.\n", [])
    except OSError as error:
        parser.error(f"cannot save the results in {options.out}: {error.strerror}")
    return options


def why_no_gpu(devices: Devices, job: Job) -> str:
    with ThreadPoolExecutor() as pool:
        found = dict(zip(NATIVE, pool.map(lambda kind: devices.find(kind, job), NATIVE)))
    reasons = [f"  {kind:<8}{it.reason}\n" for kind, it in found.items() if isinstance(it, Missing)]
    # A driver that is slow to start gets another try, in the time of its first part.
    if len(reasons) < len(NATIVE) or job.timed_out:
        return ""
    return "There is no GPU, so nothing was checked.\n" + "".join(reasons)


def describe_machine(job: Job) -> str:
    job.run(["bin/plainfault", "--version"])
    job.run(["bin/plainfault", "devices"])
    driver = Path("/proc/driver/nvidia/version")
    lines = [f"{platform.platform()}, {os.cpu_count()} processors, Python {sys.version}"]
    lines += [driver.read_text()] if driver.exists() else []
    return "\n".join(["==== this machine", *lines, *job.log, "", ""])


def check(options: argparse.Namespace, scratch: Path) -> int:
    start = time.monotonic()
    devices = Devices(scratch, options.rehearse)
    search = Job(scratch, start + SEARCH_SECONDS * options.patience)
    no_gpu = "" if options.rehearse else why_no_gpu(devices, search)
    machine = describe_machine(search)
    if no_gpu:
        report.save(options.out, machine, no_gpu, [])
        print(no_gpu, end="")
        return 1

    parts = [part for part in PARTS if part.name in options.parts or not options.parts]
    named = bool(options.parts)
    schedule = Schedule(scratch, devices, start, options.rehearse, options.patience, named)
    outcomes: list[Outcome] = []
    for outcome in schedule.run(parts):
        outcomes.append(outcome)
        outcomes.sort(key=lambda each: parts.index(each.part))
        print(
            f"[{len(outcomes)}/{len(parts)}] {outcome.part.name}: {outcome.result.value}",
            flush=True,
        )
        # So that a run which is cut short leaves what it had.
        report.save(
            options.out, machine, f"{report.table(outcomes)}\nThe run has not ended.\n", outcomes
        )
    summary = f"{report.table(outcomes)}\n{report.last_words(outcomes, options.rehearse)}\n"
    report.save(options.out, machine, summary, outcomes)
    took = time.monotonic() - start
    print(f"\n{summary}It took {took:.0f} s. The logs and figures are in {options.out}.")
    return int(any(outcome.result.is_bad for outcome in outcomes))


def stop(number: int, _frame: object = None) -> None:
    """Ends at once, without waiting for the parts' threads."""
    kill_all()
    os._exit(128 + number)


def stop_at_signals() -> None:
    # Python runs a handler on the main thread, which sleeps on if another thread got the signal.
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell)
    threading.Thread(target=lambda: stop(os.read(heard, 1)[0]), daemon=True).start()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, stop)


if __name__ == "__main__":
    chosen = parse()
    stop_at_signals()
    with tempfile.TemporaryDirectory(prefix="gpu-kit-") as folder:
        status = check(chosen, Path(folder))
    sys.exit(status)
