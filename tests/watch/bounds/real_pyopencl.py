"""Prints checksums of PyOpenCL's reduction, scan and sort, each compared with NumPy's result."""

import sys
import zlib

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
chance = np.random.default_rng(1)
integers = chance.integers(0, 1 << 12, 10007, dtype=np.int32)
reals = chance.random(10007, dtype=np.float32)


def device(values):
    return cl.array.to_device(queue, values)


def show(result, expected):
    values = result.get()
    assert np.allclose(values, expected, rtol=1e-4)
    print(zlib.crc32(values.tobytes()), flush=True)


show(cl.array.dot(device(reals), device(reals)), reals @ reals)
show(InclusiveScanKernel(context, np.float32, "a+b", "0")(device(reals)), np.cumsum(reals))
if "quick" not in sys.argv:
    show(cl.array.max(device(integers)), integers.max())
    show(device(reals + 1j * reals) * device(reals + 2j), (reals + 1j * reals) * (reals + 2j))
    kept, count, _ = copy_if(device(integers), "ary[i] > 300")
    show(kept[: int(count.get())], integers[integers > 300])
    sort = RadixSort(context, "int* keys", key_expr="keys[i]", sort_arg_names=["keys"])
    show(sort(device(integers), key_bits=12)[0][0], np.sort(integers))
