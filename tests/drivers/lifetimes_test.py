"""Neither the library nor the layer uses an object that has been released."""

import os
import unittest
from pathlib import Path

from checking import BoundsTest

LAYER = os.environ["LIFETIMES_LAYER"]
BUILD = Path(os.environ["BUILD"])
RELEASES_EARLY = """
program = build("kernel void k(global int* a, int n) { a[n] = 1; }")
function, a = kernel(program), buffer([0] * 4, "i")
call("ReleaseProgram", program); call("ReleaseContext", context)
launch(function, [a, 4], [1]); call("ReleaseKernel", function)
finish(); call("ReleaseMemObject", a); call("ReleaseCommandQueue", queue)
"""


class Lifetimes(BoundsTest):
    def test_the_rule_is_enforced(self):
        script = self.command('call("ReleaseContext", context); buffer([0])')
        self.assertEqual(self.execute(*script, OPENCL_LAYERS=LAYER).returncode, 99)

    def test_the_library_keeps_to_it(self):
        for program in "index_select", "texture":
            self.plain([BUILD / "examples/bin" / program], OPENCL_LAYERS=LAYER)
        tests = BUILD / "tests/backend/opencl"
        self.plain([tests / "opencl_test", "--gtest_filter=OpenclStream.*"], OPENCL_LAYERS=LAYER)
        self.plain([tests / "opencl_allocator_test"], OPENCL_LAYERS=LAYER)

    def test_a_program_that_releases_its_context_early_is_still_checked(self):
        # The first layer is nearest to the driver. The second run builds its copy at the launch.
        beneath = ["sh", "-c", 'OPENCL_LAYERS="$0:$OPENCL_LAYERS" exec "$@"', LAYER]
        for _ in range(2):
            result = self.checked([*beneath, *self.command(RELEASES_EARLY)], "--fault-status", "0")
            self.assertEqual((result.returncode, result.faults), (0, [(1, "write", "a")]))


if __name__ == "__main__":
    unittest.main()
