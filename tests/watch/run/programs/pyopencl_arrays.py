"""Does arithmetic on PyOpenCL arrays, and prints the sums. Takes a number of rounds."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = cl_array.to_device(queue, np.arange(1 << 18, dtype=np.int32) % 7)
total = 0
for turn in range(int(sys.argv[1])):
    total += int(cl_array.sum(values * turn + values).get())
print(total)
