"""Intel's vectorizer crashes on some checked copies. A program that asks for it keeps it."""

import unittest

from checking import HERE, BoundsTest

SOURCE = (HERE / "cases/pointers.cl").read_text()
HINTED = SOURCE.replace("kernel void k(", "__attribute__((vec_type_hint(float))) kernel void k(")
SCRIPT = f"""
out, others = buffer([0] * 64), [buffer(range(64)), buffer([0] * 16), buffer([0] * 16)]
program = build({HINTED!r}, "-DPAST=(which==__LINE__)")
launch(kernel(program), [out, *others, Local(64), 0], [4], [4])
print(*read(out))
"""


class Crash(BoundsTest):
    def test_the_program_runs_unchecked_and_is_named(self):
        result = self.checked(SCRIPT, "--no-proofs")
        self.assertEqual((result.returncode, result.stdout), (0, self.plain(SCRIPT).stdout))
        self.assertEqual(
            result.summary,
            "plainfault: checked 0 of 1 OpenCL program for out-of-bounds accesses\n"
            '  left out "inner", "k": the driver crashed or hung on its checked copy\n',
        )
        self.assertNotIn("Stack dump", result.stderr)


if __name__ == "__main__":
    unittest.main()
