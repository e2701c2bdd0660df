"""Usage: numba_client.py memory | lost"""

import sys

import numpy
from numba import cuda

MIB = 1 << 20


@cuda.jit
def gather(table, index):
    table[0] = table[index]


try:
    weights = cuda.device_array(64 * MIB, numpy.float32)  # line: weights
    if sys.argv[1] == "memory":
        total = cuda.current_context().get_memory_info().total
        cuda.device_array(total - 128 * MIB, numpy.uint8)  # line: cache
    for number in range(1, 101):
        gather[number, 32](weights, 1 << 40 if number == 37 else 1)  # line: launch
    cuda.synchronize()  # line: wait
except Exception as error:
    print(type(error).__name__)
    sys.exit(3)
