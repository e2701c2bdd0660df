"""Usage: cupy_client.py memory | lost"""

import sys

import cupy
import numpy

MIB = 1 << 20
SOURCE = """
extern "C" __global__ void gather(float* table, long long index) { table[0] = table[index]; }
"""

try:
    weights = cupy.empty(64 * MIB, cupy.float32)  # line: weights
    if sys.argv[1] == "memory":
        cupy.empty(cupy.cuda.Device().mem_info[1] - 128 * MIB, cupy.uint8)  # line: cache
    gather = cupy.RawKernel(SOURCE, "gather")
    for number in range(1, 101):
        index = numpy.int64(1 << 40 if number == 37 else 1)
        gather((number,), (32,), (weights, index))  # line: launch
    cupy.cuda.Device().synchronize()  # line: wait
except (MemoryError, RuntimeError) as error:
    print(type(error).__name__)
    sys.exit(3)
