"""Times real programs with every cache empty, natively and under `plainfault run`.

python3 bench/bounds/cold_builds.py PLAINFAULT [ROUNDS]

The times are seconds of processor time for the whole process, nearly all of it in the driver's
compiler. The target is at most 1.6 times native.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "tests/watch/bounds"
# Debian's packages are for its own Python.
PYTHON = "/usr/bin/python3", "-B", "-W", "ignore"
FFT = """
import sys, numpy as np, pyopencl as cl, pyopencl.array
from gpyfft.fft import FFT
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.random.default_rng(1).random([int(size) for size in sys.argv[1:]]).astype(np.complex64)
data = cl.array.to_device(queue, values)
FFT(queue.context, queue, data).enqueue()
assert np.allclose(data.get(), np.fft.fftn(values), atol=1e-5 * values.size)
"""
COMMANDS: dict[str, list[str | Path]] = {
    "clFFT, 1,024": [*PYTHON, "-c", FFT, "1024"],
    "clFFT, 4,096": [*PYTHON, "-c", FFT, "4096"],
    "clFFT, 32,768": [*PYTHON, "-c", FFT, "32768"],
    "clFFT, 256 x 256": [*PYTHON, "-c", FFT, "256", "256"],
    "OpenCV": [*PYTHON, PROGRAMS / "real_opencv.py", "quick"],
    "PyOpenCL": [*PYTHON, PROGRAMS / "real_pyopencl.py", "quick"],
}


def seconds(command: list[str | Path]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        caches = {"XDG_CACHE_HOME": cache, "POCL_CACHE_DIR": f"{cache}/pocl", "HOME": cache}
        environment = {**os.environ, **caches, "OPENCV_OPENCL_DEVICE": ":CPU:0"}
        before = os.times()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def main() -> None:
    run: list[str | Path] = [sys.argv[1], "run", "--quiet", "--strict", "--"]
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 3
    print(f"{'cold build':18} {'native s':>9} {'run/native':>11}")
    for name, command in COMMANDS.items():
        pairs = [(seconds(command), seconds([*run, *command])) for _ in range(rounds)]
        native = statistics.median(native for native, _ in pairs)
        ratio = statistics.median(checked / native for native, checked in pairs)
        print(f"{name:18} {native:9.1f} {ratio:11.2f}", flush=True)


if __name__ == "__main__":
    main()
