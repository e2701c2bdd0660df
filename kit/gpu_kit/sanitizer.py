"""Prints the verdicts of `plainfault run --check-ptx` and of compute-sanitizer, case by case."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .job import KIT, first_on

CHECKED = [str(KIT / "bin/plainfault"), "run", "--check-ptx", "--quiet"]
RIGHT = "gather histogram softmax embed graph"
FAULTY = "far_read far_atomic far_replay neighbour wrap assert"
# A process for each fault, since the sanitizer lets the first one lose the context.
CASES = {
    "nvcc": [f"{RIGHT} matmul stage", *FAULTY.split(), "far_copy", "short_view", "past_shared"],
    "triton": [f"{RIGHT} matmul_half", "far_read", "neighbour", "padding", "assert"],
}


def sanitizer(rehearsing: bool) -> list[str] | None:
    """The words that put a program under it. A rehearsal runs the program as it is."""
    if rehearsing:
        return ["env"]
    found = shutil.which("compute-sanitizer", path=first_on("PATH", Path("/usr/local/cuda/bin")))
    return [found, "--tool", "memcheck"] if found else None


def isolate() -> None:
    """Starts with empty caches, and without the package that would check PyTorch's operators."""
    for cache in "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR":
        os.environ[cache] = str(Path(cache.lower()).resolve())
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    os.environ.pop("PYTHONPATH", None)


def with_torch(script: Path, rehearsing: bool) -> list[str]:
    # By its name, since LD_PRELOAD splits a path at its spaces.
    preload = ["env", "LD_PRELOAD=libcudart.so.13"] if rehearsing else []
    return [*preload, sys.executable, "-B", str(script)]


def output_of(command: Sequence[str]) -> str:
    # The nvcc program's runtime is beside it. It comes last, after a rehearsal's.
    folders = [os.environ["LD_LIBRARY_PATH"], str(KIT / "programs")]
    uses_it = str(KIT / "programs/nvcc_kernels") in command
    variables = {
        **os.environ,
        "LD_LIBRARY_PATH": os.pathsep.join(folders if uses_it else folders[:1]),
    }
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=variables
    )
    return done.stdout


def our_verdict(program: Sequence[str], record: Path) -> str:
    said = output_of([*CHECKED, "--output", str(record), "--", *program])
    if not re.search(rf"^{program[-1]} \d", said, re.MULTILINE):
        sys.exit(f"{said}{program[-1]} did not run")
    faults = json.loads(record.read_text())["faults"]
    return ", ".join(fault.get("access") or fault["kind"] for fault in faults) or "none"


def their_verdict(wrapper: Sequence[str] | None, program: Sequence[str]) -> str:
    if wrapper is None:
        return "not installed"
    said = output_of([*wrapper, *program])
    found = re.search(
        r"^=+ (Invalid .*|Device-side assert.*|ERROR SUMMARY: .*)", said, re.MULTILINE
    )
    return found[1].replace("ERROR SUMMARY: ", "") if found else "no verdict"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use the doubles of CUDA")
    rehearsing = parser.parse_args().rehearse
    isolate()
    programs = {
        "nvcc": [str(KIT / "programs/nvcc_kernels")],
        "triton": with_torch(KIT / "tests/watch/cuda/clients/triton_kernels.py", rehearsing),
    }

    def row(client: str, names: str) -> str:
        program = [*programs[client], *names.split()]
        ours = our_verdict(program, Path(f"{client} {names}.json"))
        theirs = their_verdict(sanitizer(rehearsing), program)
        name = "right kernels" if " " in names else names
        return f"{client:<8}{name:<15}{ours:<16}{theirs}"

    cases = [(client, names) for client, every in CASES.items() for names in every]
    print(f"{'':<23}{'plainfault':<16}compute-sanitizer, with PyTorch's caching on")
    with ThreadPoolExecutor(max(len(os.sched_getaffinity(0)) // 4, 1)) as pool:
        for line in pool.map(row, *zip(*(cases[:-3] if rehearsing else cases))):
            print(line, flush=True)


if __name__ == "__main__":
    main()
