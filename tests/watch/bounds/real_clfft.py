"""Prints checksums of clFFT's transforms, each compared with NumPy's result."""

import sys
import zlib

import numpy as np
import pyopencl as cl
import pyopencl.array
from gpyfft.fft import FFT

# The shape, the axes and the type. Long and many-axis transforms add transposes.
QUICK = [((4, 60), (1,), np.complex64)]
OTHERS = [
    ((1024,), (0,), np.complex64),
    ((3, 77), (1,), np.complex128),
    ((32, 48), (0, 1), np.complex64),
    ((8, 12, 10), (0, 1, 2), np.complex64),
    ((1 << 15,), (0,), np.complex64),
    ((5, 96), (1,), np.float32),
]

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
chance = np.random.default_rng(1)
for shape, axes, kind in QUICK if "quick" in sys.argv else QUICK + OTHERS:
    values = chance.random(shape).astype(kind)
    transform = np.fft.rfftn if kind == np.float32 else np.fft.fftn
    expected = transform(values, axes=axes)
    out = cl.array.zeros(queue, expected.shape, np.result_type(kind, np.complex64))
    FFT(context, queue, cl.array.to_device(queue, values), out, axes=axes).enqueue()
    result = out.get()
    assert np.allclose(result, expected, atol=1e-5 * values.size)
    print(zlib.crc32(result.tobytes()), flush=True)
