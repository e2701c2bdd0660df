"""`plainfault run` behind NVIDIA's OpenCL loader, which ignores layers."""

import os
import sys
import unittest

from checking import HERE, BoundsTest

CHECKOUT = HERE.parents[2]
NVIDIA = next(CHECKOUT.glob("build/venvs/intel/lib/*/*/nvidia/*/lib/libOpenCL.so.1"), None)
FAULT = [(4, "read", "image")]


@unittest.skipIf(NVIDIA is None, "scripts/setup all has not installed NVIDIA's loader")
class Loader(BoundsTest):
    def setUp(self):
        super().setUp()
        self.toolkit = self.folder / "toolkit"
        self.toolkit.mkdir()
        for name in "libOpenCL.so", "libOpenCL.so.1":
            (self.toolkit / name).symlink_to(NVIDIA)
        (self.folder / "tmp").mkdir()
        self.environment["TMPDIR"] = str(self.folder / "tmp")
        del self.environment["OCL_ICD_VENDORS"]  # That loader takes only a folder there.

    def blur(self, *options):
        source = CHECKOUT / "examples/blur/blur.c"
        self.plain([os.environ["C_COMPILER"], source, "-o", "blur", "-lOpenCL", *options])
        return ["./blur"]

    def test_on_the_library_path(self):
        blur, path = self.blur(), {"LD_LIBRARY_PATH": str(self.toolkit)}
        self.assertEqual(self.checked(blur, **path).faults, FAULT)
        limited = self.execute(
            os.environ["PLAINFAULT"], "run", "--memory-limit", "20k", *blur, **path
        )
        self.assertIn("the budget of 20.0 KiB has 8192 bytes left", limited.stderr)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_opened_by_a_script_under_its_other_name(self):
        script = f"""#!{sys.executable}
import ctypes
opened = ctypes.CDLL
ctypes.CDLL = lambda name: opened("libOpenCL.so")
from opencl import *
launch(kernel(build("kernel void k(global int* a) {{ a[1] = 1; }}")), [buffer([0])], [1]); finish()
"""
        (self.folder / "script").write_text(script)
        (self.folder / "script").chmod(0o755)
        result = self.checked(["./script"], LD_LIBRARY_PATH=str(self.toolkit))
        self.assertEqual(result.faults, [(1, "write", "a")])

    def test_on_the_programs_own_path(self):
        for options in (
            ["-Wl,--enable-new-dtags"],
            ["-Wl,--disable-new-dtags"],
            ["-Wl,--disable-new-dtags", "-fsanitize=address"],
        ):
            with self.subTest(options):
                blur = self.blur("-Wl,-rpath,$ORIGIN/toolkit", *options)
                self.assertEqual(self.checked(blur, ASAN_OPTIONS="detect_leaks=0").faults, FAULT)

    def test_platforms_keep_their_order(self):
        vendors = self.folder / "vendors"
        vendors.mkdir()
        script = "print(info('GetPlatformInfo', platform, 0x902)); buffer([0])"
        drivers = ["libpocl.so.2", str(NVIDIA.parents[5] / "libintelocl.so")]
        # With two devices, PoCL would be ocl-icd's first choice.
        variables = {"LD_LIBRARY_PATH": str(self.toolkit), "POCL_DEVICES": "pthread basic"}
        for order in drivers, drivers[::-1]:
            for name, driver in zip("ab", order):
                (vendors / f"{name}.icd").write_text(driver + "\n")
            variables["OCL_ICD_VENDORS"] = f"{vendors}/"
            result = self.checked(script, **variables)
            self.assertIn("plainfault: 1 allocation on", result.stderr)
            self.assertEqual(result.stdout, self.plain(script, **variables).stdout)

    def test_a_driver_under_the_loaders_name_is_left_alone(self):
        (self.folder / "driver").mkdir()
        (self.folder / "empty.c").write_text("")
        self.plain([os.environ["C_COMPILER"], "-shared", "empty.c", "-o", "driver/libOpenCL.so"])
        path = str(self.folder / "driver")
        result = self.checked(["printenv", "LD_LIBRARY_PATH"], LD_LIBRARY_PATH=path)
        self.assertEqual(result.stdout, path + "\n")

    def test_where_no_loader_can_stand_in_it_says_so(self):
        result = self.checked(self.blur(), LD_LIBRARY_PATH=str(self.toolkit), TMPDIR="/no/such")
        self.assertEqual(
            result.stderr.splitlines()[0],
            f"plainfault: OpenCL will not be seen, since {self.toolkit}/libOpenCL.so cannot load a "
            "layer, and TMPDIR is not a folder in which to link another",
        )


if __name__ == "__main__":
    unittest.main()
