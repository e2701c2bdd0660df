"""examples/executorch, at each message level."""

import os
import re
import subprocess
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
MESSAGE = "hypot: cannot broadcast a (2, 3, 4) with b (5, 4): 3 and 5 differ at axis -2"
RESULTS = "Error::InvalidArgument, and out[0] is 0\nError::Ok, and out[0] is 5\n"


def program(level):
    return BUILD / f"examples/bin/executorch_{level}"


class Example(unittest.TestCase):
    def log(self, level):
        done = subprocess.run([program(level)], capture_output=True, text=True, check=True)
        self.assertEqual(done.stdout, RESULTS)
        return re.sub(r"^E [\d:.]+ ", "E ", done.stderr)

    def test_text_shows_both_shapes_and_the_kernels_line(self):
        self.assertEqual(self.log("text"), f"E executorch:op_hypot.cpp:33] {MESSAGE}\n")

    def test_token_decodes_to_both_shapes_and_the_kernels_line(self):
        log = self.log("tokens")
        self.assertNotIn("broadcast", log)
        decode = BUILD / "bin/plainfault", "decode", program("tokens")
        self.assertEqual(
            subprocess.check_output(decode, input=log, text=True),
            f"E executorch::0] error: {MESSAGE}\n  at       hypot_out, op_hypot.cpp:33\n",
        )

    def test_off_fails_the_kernel_and_holds_no_message(self):
        self.assertEqual(self.log("off"), "")
        self.assertNotIn(b"cannot broadcast", program("off").read_bytes())


if __name__ == "__main__":
    unittest.main()
