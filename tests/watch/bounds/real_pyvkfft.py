"""Prints checksums of VkFFT's transforms, each compared with NumPy's result."""

import sys
import zlib

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyvkfft import fft

# The transform, the shape and the type. Prime lengths take Rader's and Bluestein's algorithms.
QUICK = [("fftn", (60,), np.complex64)]
OTHERS = [
    ("ifftn", (1024,), np.complex64),
    ("fftn", (77,), np.complex128),
    ("fftn", (32, 48), np.complex64),
    ("fftn", (17,), np.complex64),
    ("fftn", (167,), np.complex64),
    ("rfftn", (6, 40), np.float32),
]

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
chance = np.random.default_rng(1)
for name, shape, kind in QUICK if "quick" in sys.argv else QUICK + OTHERS:
    values = chance.random(shape).astype(kind)
    result = getattr(fft, name)(cl.array.to_device(queue, values)).get()
    assert np.allclose(result, getattr(np.fft, name)(values), atol=1e-5 * values.size)
    print(zlib.crc32(result.tobytes()), flush=True)
