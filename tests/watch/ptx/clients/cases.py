"""Runs the cases that the command line names, and prints for each what nvcc_kernels.cu does."""

import sys
import zlib

import numpy

ERRORS = {
    "illegal memory access": 700,
    "ILLEGAL_ADDRESS": 700,
    "device-side assert": 710,
    "ERROR_ASSERT": 710,
}


def status(wait):
    try:
        wait()
    except Exception as error:
        return next((code for text, code in ERRORS.items() if text in str(error)), repr(error))
    return 0


def main(cases, wait, fetch):
    """A case returns nothing, or its result on the device and what that should be."""
    for name in sys.argv[1:]:
        outcome = cases[name]()
        words = [name, status(wait), status(wait)]
        if outcome is not None and words[-1] == 0:
            got = fetch(outcome[0])
            right = numpy.allclose(got, outcome[1], rtol=2e-3, atol=2e-3)
            words += ["right" if right else "wrong", f"{zlib.crc32(got.tobytes()):08x}"]
        print(*words, flush=True)
