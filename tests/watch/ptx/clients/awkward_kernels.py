"""Usage: awkward_kernels.py IMAGE CASE

Prints what the waits gave, and then any result."""

import struct
import sys
from ctypes import c_void_p
from pathlib import Path

from driver import Driver

FAR = 1 << 38
image, case = Path(sys.argv[1]).read_bytes(), sys.argv[2]
driver = Driver()
module = driver.load(image)
first, second = driver.allocate(512), driver.allocate(512)
driver.write(first, bytes(512))
driver.write(second, bytes(512))


def launch(name, threads, *words):
    driver.launch(module, name, 1, threads, [struct.pack("q", word) for word in words])


if case == "search":
    launch(case, 1, first, FAR, second)
elif case == "loaded_row":
    driver.write(first, struct.pack("Q", second))
    launch(case, 1, first, 0)
elif case == "copy":
    launch(case, 32, first, second)
elif case == "flip":
    launch(case, 32, first, 1, first + 512)
elif case == "count":
    driver.write(first, struct.pack("32i", 1 << 20, *31 * [1]))
    launch(case, 32, first, second)
elif case == "two_contexts":
    launch("put", 1, first, FAR)
    driver.call("cuMemFree_v2", c_void_p(second))  # This lets the kernel finish.
    other = Driver()
    print(other.wait(), end=" ")
    driver.call("cuCtxSetCurrent", driver.context)
elif case.startswith("wait_"):
    launch(case, 64, first)
else:
    launch(case, 32, first, 1)
waits = driver.wait(), driver.wait()
print(*waits, *(struct.unpack("2i", driver.read(second, 8)) if case == "count" else ()))
