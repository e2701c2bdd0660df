"""Prints checksums of tinygrad's operations on its OpenCL back end."""

import sys
import zlib

import numpy as np
from tinygrad import Device, Tensor

assert Device.DEFAULT == "CL"
chance = np.random.default_rng(1)


def tensor(*shape):
    return Tensor(chance.random(shape, dtype=np.float32))


def show(result):
    values = result.numpy()
    assert np.isfinite(values).all() and values.any()
    print(zlib.crc32(values.tobytes()), flush=True)


show((tensor(12, 20) @ tensor(20, 8)).relu())
show(tensor(1024).sum())
if "quick" not in sys.argv:
    show(tensor(1, 3, 13, 13).conv2d(tensor(4, 3, 3, 3), padding=1).max_pool2d())
    show(tensor(6, 33).softmax())
    show(tensor(5, 64).layernorm().gelu())
    show(tensor(50, 8)[Tensor([3, 49, 0])])
    show(tensor(300).cumsum())
    show(tensor(7, 40).argmax(1))
    show(tensor(2, 8, 16).scaled_dot_product_attention(tensor(2, 8, 16), tensor(2, 8, 16)))
    weights = tensor(16, 4)
    show((tensor(9, 16) @ weights).tanh().square().mean().gradient(weights)[0])
