"""Usage: generated_kernels.py IMAGE SEED COUNT right|planted

Launches each of the generator's kernels. Prints its name, what two waits gave, and a hash of all
the buffers."""

import struct
import sys
import zlib
from pathlib import Path

from driver import Driver
from generator import BLOCKS, BUFFER_BYTES, SHARED_FLOATS, THREADS, TYPES, Program

image, seed, count, mode = sys.argv[1:]
driver = Driver()
buffers = [driver.allocate(size) for size in BUFFER_BYTES]
module = driver.load(Path(image).read_bytes())
for kernel in Program(int(seed), int(count)).kernels:
    for address, size in zip(buffers, BUFFER_BYTES):
        driver.write(address, bytes(48 + (size + i * 7) % 16 for i in range(size)))
    parameters = [struct.pack("Q", buffers[0])]
    for pointer in kernel.pointers:
        address = buffers[pointer.buffer] + pointer.skipped * TYPES[pointer.type]
        parameters.append(struct.pack("8xQ" if pointer.in_struct else "Q", address))
    parameters += [struct.pack("q", n) for n in (kernel.shift if mode == "planted" else 0, 3, 0)]
    driver.launch(module, kernel.name, BLOCKS, THREADS, parameters, 4 * SHARED_FLOATS)
    waits = driver.wait(), driver.wait()
    contents = b"".join(driver.read(*each) for each in zip(buffers, BUFFER_BYTES))
    print(kernel.name, *waits, f"{zlib.crc32(contents):08x}", flush=True)
