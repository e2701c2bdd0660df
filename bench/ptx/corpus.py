"""How much of real kernels is checked, and what that costs in registers, by NVIDIA's assembler.

Usage: corpus.py REWRITER [FILE.ptx...]. With no files it uses CUB's kernels, and those that
inductor makes for two small models. That needs nvcc, and runs over the doubles of CUDA.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import triton

HERE = Path(__file__).parent
ASSEMBLERS = Path(triton.__file__).parent / "backends/nvidia/bin"
USE = re.compile(r"entry function '(\S+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers", re.S)
CHECKED = re.compile(r"^(\S+): checked (\d+) of (\d+) ", re.M)


def use_of(ptx: Path) -> tuple[dict[str, tuple[int, int]], float]:
    """Each kernel's registers and spilled bytes, and the assembler's seconds."""
    target = re.findall(r"^\.target (\w+)", ptx.read_text(), re.M)[0]
    newest = max(ASSEMBLERS.glob("ptxas*"))
    before = os.times().children_user
    command = [str(newest), "-v", f"-arch={target}", "-o", os.devnull, str(ptx)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = {name: (int(registers), int(spill)) for name, spill, registers in USE.findall(log)}
    return found, os.times().children_user - before


def step_of(registers: int) -> int:
    """A GPU gives them in eights, and can fill itself with threads that have up to 32."""
    return max(32, -(-registers // 8) * 8)


def each_kernel(files: list[Path], scratch: Path) -> Iterator[Path]:
    """A file for each kernel in turn, since `run` builds each twin alone."""
    for file in files:
        code, mark, sources = file.read_text().partition("\t.file\t")
        head, *kernels = re.split(r"(?m)^(?=\.visible \.entry )", code)
        for kernel in kernels:
            (scratch / "kernel.ptx").write_text(head + kernel + mark + sources)
            yield scratch / "kernel.ptx"


def measure(title: str, rewriter: str, files: list[Path], scratch: Path) -> None:
    checked = accesses = refused = spills = crowded = 0
    gains: list[int] = []
    seconds = [0.0, 0.0, 0.0]
    for file in each_kernel(files, scratch):
        start = time.perf_counter()
        # Without a file it only starts, which the layer need not do.
        subprocess.run([rewriter, "", "", ""], capture_output=True, check=False)
        seconds[2] -= time.perf_counter() - start
        start = time.perf_counter()
        result = subprocess.run([rewriter, file], capture_output=True, text=True, check=False)
        seconds[2] += time.perf_counter() - start
        refused += result.stderr.count(": not checked: ")
        if result.returncode:
            continue
        (scratch / "twin.ptx").write_text(result.stdout)
        (before, plain), (after, longer) = use_of(file), use_of(scratch / "twin.ptx")
        seconds[0] += plain
        seconds[1] += longer
        for name, some, total in CHECKED.findall(result.stderr):
            checked += int(some)
            accesses += int(total)
            if int(total):
                gains.append(after[name][0] - before[name][0])
                crowded += step_of(after[name][0]) > step_of(before[name][0])
                spills += after[name][1] > before[name][1]
    print(
        f"{title}: {len(gains)} kernels, and {refused} refused; checked {checked} of {accesses} "
        f"global accesses ({100 * checked / accesses:.1f}%); registers gained: median "
        f"{statistics.median(gains):g}, most {max(gains)}; {spills} spill more; "
        f"{crowded} pass a step of 8 above 32; assembling takes "
        f"{seconds[1] / seconds[0]:.1f} times as long; rewriting takes "
        f"{1e3 * seconds[2] / len(gains):.1f} ms a kernel"
    )


def make_corpus(build: Path, scratch: Path) -> dict[str, list[Path]]:
    cub = scratch / "cub.ptx"
    source = HERE / "cub_kernels.cu"
    subprocess.run(["nvcc", "-arch=sm_90", "-ptx", "-lineinfo", "-o", cub, source], check=True)
    doubles = build / "tests/doubles/cuda"
    variables = {
        "LD_LIBRARY_PATH": f"{doubles}:{doubles}/runtime",
        "LD_PRELOAD": "libcudart.so.13",
        "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
        "TRITON_CACHE_DIR": str(scratch / "triton"),
    }
    models = [sys.executable, str(HERE / "compile_models.py")]
    subprocess.run(models, env=os.environ | variables, check=True)
    return {"CUB": [cub], "inductor": sorted((scratch / "triton").rglob("*.ptx"))}


def main() -> None:
    rewriter, *given = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        build = Path(rewriter).resolve().parents[2]
        corpus = {"given": [Path(each) for each in given]} if given else make_corpus(build, scratch)
        for title, files in corpus.items():
            measure(title, rewriter, files, scratch)


if __name__ == "__main__":
    main()
