"""Times kernels natively, with checks, and under compute-sanitizer. Each ratio is a median."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from .job import KIT
from .run_speed import judged, seconds, take_turns
from .sanitizer import CHECKED, isolate, sanitizer, with_torch

MEAN_TARGET, WORST_TARGET, GAIN_TARGET, FIRST_LAUNCH_MS = 1.3, 2, 5, 5


def first_launches(workers: dict[str, subprocess.Popen[str]], kernels: list[str]) -> None:
    """One checked process fills the caches of rewrites and of the driver, for the other."""
    added: dict[str, list[float]] = {"filler": [], "checked": []}
    for kernel in kernels:
        native = seconds(workers["native"], f"first {kernel}")
        for name, each in added.items():
            each.append(1000 * (seconds(workers[name], f"first {kernel}") - native))
    cached = judged(statistics.median(added["checked"]), "at most", FIRST_LAUNCH_MS)
    print(f"ms added to a first launch: {statistics.median(added['filler']):.1f}, cached {cached}")


def compare(workers: dict[str, subprocess.Popen[str]], workloads: list[str], rounds: int) -> None:
    costs, gains = [], []
    print(f"{'':<15}{'native ms':>10}{'checked':>9}{'sanitizer':>11}")
    for workload in workloads:
        times = take_turns(
            {name: workers[name] for name in ("native", "checked")}, workload, rounds
        )
        native = statistics.median(each["native"] for each in times)
        costs.append(statistics.median(each["checked"] / each["native"] for each in times))
        theirs = "-"
        if "sanitizer" in workers:
            # Its first run instruments the kernel.
            cost = min(seconds(workers["sanitizer"], workload) for _ in range(2)) / native
            gains.append(cost / costs[-1])
            theirs = f"{cost:.2f}"
        print(f"{workload:<15}{native * 1000:>10.3f}{costs[-1]:>9.3f}{theirs:>11}", flush=True)
    print("geometric mean:", judged(statistics.geometric_mean(costs), "at most", MEAN_TARGET))
    print("worst:", judged(max(costs), "at most", WORST_TARGET))
    gain = gains and judged(statistics.geometric_mean(gains), "at least", GAIN_TARGET)
    print("compute-sanitizer over checked:", gain or "it is not installed")


def require_checked(record: Path, kernels: list[str]) -> None:
    kept = json.loads(record.read_text())
    if not kept["programs"]["checked"]:
        sys.exit("no kernel was checked, so these figures are not the cost")
    for gap in kept["programs"].get("gaps", []):
        if timed := [name for name in gap["kernels"] if name in kernels or "triton_" in name]:
            print(f"left out: {', '.join(timed)}: {gap['reason']}")
    if kept["faults"]:
        sys.exit(f"a fault was reported in a kernel that has none: {kept['faults'][0]['message']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use the doubles of CUDA")
    rehearsing = parser.parse_args().rehearse
    isolate()
    work = with_torch(KIT / "programs/timed_kernels.py", rehearsing) + sys.argv[1:]
    wrappers = {
        "native": [],
        "filler": [*CHECKED, "--output", "filler.json", "--"],
        "checked": [*CHECKED, "--output", "checked.json", "--"],
        "sanitizer": sanitizer(rehearsing),
    }
    pipe = subprocess.PIPE
    workers = {
        name: subprocess.Popen([*wrapper, *work], stdin=pipe, stdout=pipe, text=True)
        for name, wrapper in wrappers.items()
        if wrapper is not None
    }
    for name, worker in workers.items():
        ready = next((line for line in worker.stdout or [] if line.startswith("ready ")), "")
        workloads = (ready or sys.exit(f"the {name} process did not start")).split()[1:]
    first_launches(workers, workloads[:-1])
    workers.pop("filler").communicate()
    compare(workers, workloads, 1 if rehearsing else 8)
    for worker in workers.values():
        worker.communicate()
    require_checked(Path("checked.json"), workloads)


if __name__ == "__main__":
    main()
