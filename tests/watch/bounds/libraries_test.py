"""Real libraries give the same results with every launch checked on the device.

With WHOLE=1 in the environment this takes the long lists, which need many minutes.
"""

import os
import sys
import unittest

from checking import HERE, BoundsTest
from real_ffmpeg import FILTERS

WHOLE = "WHOLE" in os.environ
# Debian's packages are for its own Python.
PYTHON = "/usr/bin/python3"
VENV_PYTHON = os.environ["BUILD"] + "/venv/bin/python"
ROUTINES = ["axpy", "dot", "gemv", "im2col"] if WHOLE else ["axpy"]


class Libraries(BoundsTest):
    def compare(self, command, **variables):
        # The first run fills the library's own cache of binaries, and the others load from it.
        first = self.checked(command, "--no-proofs", **variables)
        plain = self.plain(command, **variables)
        second = self.checked(command, **variables)
        for result in first, second:
            self.assertEqual(result.stdout, plain.stdout)
            self.assertEqual(result.faults, [], result.stderr)
            self.assert_all_checked(result)
        print(*command[-2:], first.record["programs"])

    def script(self, name, python=PYTHON):
        return [python, "-W", "ignore", HERE / name, *([] if WHOLE else ["quick"])]

    def test_opencv(self):
        self.compare(self.script("real_opencv.py"), OPENCV_OPENCL_DEVICE=":CPU:0")

    def test_pyopencl(self):
        self.compare(self.script("real_pyopencl.py"))

    def test_clblast(self):
        for routine in ROUTINES:
            with self.subTest(routine):
                self.compare([f"clblast_test_x{routine}", "-q"])

    def test_ffmpeg(self):
        for name in FILTERS if WHOLE else ["deshake", "unsharp"]:
            with self.subTest(name):
                self.compare([sys.executable, HERE / "real_ffmpeg.py", name])

    def test_clfft(self):
        self.compare(self.script("real_clfft.py"))

    def test_tinygrad(self):
        self.compare(self.script("real_tinygrad.py", VENV_PYTHON), DEV="CL")

    def test_pyvkfft(self):
        self.compare(self.script("real_pyvkfft.py", VENV_PYTHON))


if __name__ == "__main__":
    unittest.main()
