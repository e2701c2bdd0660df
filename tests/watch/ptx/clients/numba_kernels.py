"""Usage: numba_kernels.py CASE..."""

import cases
import numpy
from numba import cuda, float32

VALUES = numpy.random.default_rng(1).random(128, numpy.float32)


@cuda.jit(lineinfo=True)
def gather(table, indices, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = table[indices[i]]  # line: gather


@cuda.jit(lineinfo=True)
def row_sums(matrix, out):
    partial = cuda.shared.array(32, float32)
    column = cuda.threadIdx.x
    partial[column] = matrix[cuda.blockIdx.x, column]
    cuda.syncthreads()
    if column < 4:
        for i in range(column, 32, 4):
            cuda.atomic.add(out, cuda.blockIdx.x, partial[i])


@cuda.jit
def without_lines(out):
    out[0] = 1


def run_gather(odd=5):
    indices = numpy.arange(100) * 7 % 128
    indices[[70, 90]] = odd
    table = cuda.to_device(VALUES)  # line: table
    out = cuda.device_array(100, numpy.float32)
    KEPT.extend([table, cuda.to_device(indices), out])
    gather[2, 64](*KEPT[-3:])  # line: launch_gather
    return (out, VALUES[indices]) if odd == 5 else None


def run_sums():
    KEPT.extend([cuda.to_device(VALUES.reshape(4, 32)), cuda.to_device(numpy.zeros(4, "f"))])
    row_sums[4, 32](*KEPT[-2:])
    return KEPT[-1], VALUES.reshape(4, 32).sum(1)


def run_without_lines():
    KEPT.append(cuda.to_device(VALUES))
    without_lines[1, 1](KEPT[-1])


KEPT = []
CASES = {
    "gather": run_gather,
    "sums": run_sums,
    "without_lines": run_without_lines,
    "far_read": lambda: run_gather(1 << 38),
}
cases.main(CASES, cuda.synchronize, lambda array: array.copy_to_host())
