"""Triton's kernel reads far past a tensor at launch 37."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit(do_not_specialize=["start"])
def gather(table, out, start: tl.int64):
    places = tl.arange(0, 32)
    tl.store(out + places, tl.load(table + start + places))


table = torch.empty(1024, device="cuda")  # line: table
out = torch.empty(32, device="cuda")  # line: out
try:
    for number in range(1, 101):
        gather[(number,)](table[16:], out, 1 << 40 if number == 37 else 0)  # line: launch
    torch.cuda.synchronize()  # line: wait
except RuntimeError as error:
    print("illegal memory access" in str(error))
    sys.exit(3)
