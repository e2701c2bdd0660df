"""`make demo` gives the same reports on each driver."""

import unittest

from checking import HERE, BoundsTest


class Demo(BoundsTest):
    def test_each_example_fails_as_it_should_and_goes_on(self):
        result = self.plain([HERE.parents[2] / "scripts/demo"])
        lines = (result.stdout + result.stderr).splitlines()
        for line in [
            "error: index 1 is out of bounds for dimension 1 with size 1",
            "  failed   100 times, first in thread (0, 0, 0)",
            "the next launch works: x[:, [0]] begins with 0.5",
            'error: cannot allocate "features" float16(17, 512, 1, 1): it needs 2176 texture '
            "slices, and the device allows 2048",
            "the next allocation works: a batch of 16 fits",
            'plainfault: error: read at index 3072 is out of bounds for "image" with 3072 elements',
            "blurred 64 x 48 pixels; the centre is 2.33",
            "  found    64 at 1 site",
        ]:
            self.assertIn(line, lines)


if __name__ == "__main__":
    unittest.main()
