"""What the front adds to a launch from Python, as cuda_front.cpp measures it from C++.

Run it under `plainfault run`, with the driver's double on the library path.
"""

import ctypes
import statistics
import sys
import time

CALLS = 500
ROUNDS = 401
KERNEL = b""".version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u32 n, .param .u64 a, .param .u64 b, .param .align 8 .b8 c[200]) { ret; }
"""


def main() -> None:
    front = ctypes.CDLL("libcuda.so.1")
    behind = ctypes.CDLL("libplainfault_cuda_driver.so")
    context, module, function = (ctypes.c_void_p() for _ in range(3))
    front.cuInit(0)
    front.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    front.cuCtxSetCurrent(context)
    front.cuModuleLoadData(ctypes.byref(module), KERNEL)
    front.cuModuleGetFunction(ctypes.byref(function), module, b"k")
    value = ctypes.create_string_buffer(200)
    arguments = (ctypes.c_void_p * 4)(*[ctypes.addressof(value)] * 4)

    def seconds(driver: ctypes.CDLL, depth: int) -> float:
        if depth:
            return seconds(driver, depth - 1)
        launch = driver.cuLaunchKernel
        start = time.perf_counter()
        for _ in range(CALLS):
            if launch(function, 1, 1, 1, 32, 1, 1, 0, None, arguments, None):
                sys.exit("a launch failed")
        driver.cuStreamSynchronize(None)
        return time.perf_counter() - start

    for depth in (5, 50):
        added = [seconds(front, depth) - seconds(behind, depth) for _ in range(ROUNDS)]
        nanoseconds = 1e9 * statistics.median(added) / CALLS
        print(f"a launch beneath {depth} Python frames: {nanoseconds:.0f} ns added")


if __name__ == "__main__":
    main()
