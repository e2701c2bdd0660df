"""Usage: mapped_kernels.py ROWS

Makes a tensor map with that many rows, of a matrix that has 16."""

import ctypes
import sys

from driver import Driver

FLOAT32, COLUMNS = 7, 64

driver = Driver()
matrix = ctypes.c_void_p(driver.allocate(16 * COLUMNS * 4))
room = ctypes.create_string_buffer(256)
aligned = ctypes.c_void_p(ctypes.addressof(room) // 128 * 128 + 128)
longs, ints = ctypes.c_uint64 * 2, ctypes.c_uint32 * 2
layout = longs(COLUMNS, int(sys.argv[1])), longs(COLUMNS * 4), ints(8, 8), ints(1, 1)
driver.call("cuTensorMapEncodeTiled", aligned, FLOAT32, 2, matrix, *layout, 0, 0, 0, 0)
