"""Usage: bindings_client.py memory | lost"""

import ctypes
import sys

from cuda.bindings import driver

MIB = 1 << 20
PTX = b"""
.version 8.0
.target sm_75
.address_size 64
.visible .entry move(.param .u64 from, .param .u64 to) {
  .reg .b64 %a, %b;
  .reg .b32 %value;
  ld.param.u64 %a, [from];
  ld.param.u64 %b, [to];
  ld.global.b32 %value, [%a];
  st.global.b32 [%b], %value;
  ret;
}
\0"""


def check(answer):
    if answer[0] != driver.CUresult.CUDA_SUCCESS:
        print(answer[0].name)
        sys.exit(3)
    return answer[-1]


check(driver.cuInit(0))
check(driver.cuCtxSetCurrent(check(driver.cuDevicePrimaryCtxRetain(0))))
weights = int(check(driver.cuMemAlloc(256 * MIB)))  # line: weights
if sys.argv[1] == "memory":
    check(driver.cuMemAlloc(check(driver.cuMemGetInfo()) - 128 * MIB))  # line: cache
move = check(driver.cuModuleGetFunction(check(driver.cuModuleLoadData(PTX)), b"move"))
for number in range(1, 101):
    given = (0 if number == 37 else weights, weights + 64), (ctypes.c_void_p, ctypes.c_void_p)
    driver.cuLaunchKernel(move, number, 1, 1, 32, 1, 1, 0, 0, given, 0)  # line: launch
check(driver.cuCtxSynchronize())  # line: wait
