"""Programs from Debian and PyPI give the same results, and a right verdict under a low limit."""

import os
import subprocess
import unittest
from pathlib import Path

from harness import MIB, RunTest

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = os.environ["VENV_PYTHON"]
os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:0"


class RealPrograms(RunTest):
    def check(self, command, limit, caller):
        alone = subprocess.run(command, capture_output=True, text=True, check=True)
        watched = self.wrap("", *command)
        self.assertEqual((watched.stdout, watched.returncode), (alone.stdout, 0))
        self.assertEqual(self.verdicts(), [])
        peak = self.peak_and_live()[0]
        self.assertGreater(peak, limit)

        limited = self.wrap(f"--memory-limit {limit}", *command, cwd=self.folder)
        self.assertEqual(set(self.verdicts()), {"budget"})
        self.assertLessEqual(self.peak_and_live()[0], limit)
        self.assertRegex(limited.stderr, rf"\n  stack    .*{caller}")

    def check_script(self, python, script, limit, callee):
        """The script's own line leads the stack."""
        self.check([python, PROGRAMS / script, "2"], limit, rf"{script}:\d+\)\n +.*{callee}")

    def test_clblast(self):
        self.check(["clblast_test_xaxpy", "-q"], 4096, "clblast::Buffer")

    def test_opencv(self):
        self.check_script("/usr/bin/python3", "opencv_umat.py", 4 * MIB, "cv::UMat::create")

    def test_pyopencl_with_the_loader_in_its_wheel(self):
        self.check_script(PYTHON, "pyopencl_arrays.py", 2 * MIB, r"array\.py")

    def test_vkcube(self):
        self.check(["xvfb-run", "--auto-servernum", "vkcube", "--c", "10"], 100000, "vkcube")

    def test_wgpu(self):
        self.check_script(PYTHON, "wgpu_compute.py", 6 * MIB, r"_helpers\.py")


if __name__ == "__main__":
    unittest.main()
