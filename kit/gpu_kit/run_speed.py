"""Times PyTorch under `plainfault run`. Four processes take turns, and each ratio is a median."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from .job import KIT

RUN = [str(KIT / "bin/plainfault"), "run", "--no-bounds", "--quiet"]
WRAPPERS = {
    "plain": [],
    "memory": [*RUN, "--output", "memory.json", "--mark-every", "0", "--"],
    "launches": [*RUN, "--output", "launches.json", "--"],
    "blocking": ["env", "CUDA_LAUNCH_BLOCKING=1"],
}
MEMORY_TARGET = 1.02
LAUNCH_TARGETS = {"gpu-bound": 1.03, "graph": 1.03, "decode": 1.15}
GAIN_OVER_BLOCKING = 2


def seconds(worker: subprocess.Popen[str], workload: str) -> float:
    assert worker.stdin and worker.stdout
    print(workload, file=worker.stdin, flush=True)
    return float(worker.stdout.readline() or sys.exit(f"a process ended during {workload}"))


def judged(ratio: float, bound: str, target: float) -> str:
    met = ratio <= target if bound == "at most" else ratio >= target
    return f"{ratio:.3f} ({bound} {target}: {'met' if met else 'MISSED'})"


def take_turns(
    workers: dict[str, subprocess.Popen[str]], workload: str, rounds: int
) -> list[dict[str, float]]:
    names = list(workers)
    times = []
    # The first round warms up. Each begins with another process.
    for number in range(rounds + 1):
        order = names[number % len(names) :] + names[: number % len(names)]
        times.append({name: seconds(workers[name], workload) for name in order})
    return times[1:]


def compare(workers: dict[str, subprocess.Popen[str]], workload: str, rounds: int) -> None:
    times = take_turns(workers, workload, rounds)

    def ratio(name: str, base: str = "plain") -> float:
        return statistics.median(each[name] / each[base] for each in times)

    plain = statistics.median(each["plain"] for each in times)
    rows = {
        "unwatched": f"{plain * 1000:.1f} ms",
        "memory alone": judged(ratio("memory"), "at most", MEMORY_TARGET),
        "launches named": judged(ratio("launches"), "at most", LAUNCH_TARGETS[workload]),
        "CUDA_LAUNCH_BLOCKING=1": f"{ratio('blocking'):.3f}",
    }
    if workload == "decode":
        gain = ratio("blocking", "launches")
        rows["blocking over named"] = judged(gain, "at least", GAIN_OVER_BLOCKING)
    for name, figure in rows.items():
        print(f"{workload:<11}{name:<24}{figure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use the doubles of CUDA")
    rehearsing = parser.parse_args().rehearse
    work = [sys.executable, str(KIT / "programs/timed_work.py")]
    if rehearsing:
        # By its name, since LD_PRELOAD splits a path at its spaces.
        work = ["env", "LD_PRELOAD=libcudart.so.13", *work, "--rehearse"]
    pipe = subprocess.PIPE
    workers = {
        name: subprocess.Popen([*wrapper, *work], stdin=pipe, stdout=pipe, text=True)
        for name, wrapper in WRAPPERS.items()
    }
    for workload in LAUNCH_TARGETS:
        compare(workers, workload, 1 if rehearsing else 8)
    for worker in workers.values():
        worker.communicate()
    for name in "memory", "launches":
        if not json.loads(Path(f"{name}.json").read_text())["memory"]["peak_bytes"]:
            sys.exit("run saw no allocation, so these figures are not its cost")


if __name__ == "__main__":
    main()
