"""Right kernels give the same bits checked as they do on their own, and no report.

With WHOLE=1 in the environment this takes many more seeds.
"""

import os
import sys
import unittest

from checking import DRIVER, HERE, BoundsTest

WHOLE = "WHOLE" in os.environ
# Rusticl takes long to build a kernel.
STATEMENTS, SEEDS = (2, 6 if WHOLE else 1) if DRIVER == "rusticl" else (6, 40 if WHOLE else 5)
LIMITS = {
    # Intel's runtime chooses which products to fuse, and may choose others among checks.
    "intel": ["--no-contraction"],
    # On its own Rusticl 22 misreads a struct through `*p++`.
    "rusticl": ["--no-structs"],
}

HELPERS = """
    SOURCE = '''
    {0} float get(local const float* tile, int at);
    {0} float both(local const float* tile, int at) {{ return get(tile, at) + get(tile, at + 1); }}
    kernel void k(global const float* in, global float* out) {{
      const int g = get_global_id(0), l = get_local_id(0);
      local float tile[64];
      for (int i = l; i < 64; i += 8) tile[i] = in[g];
      barrier(CLK_LOCAL_MEM_FENCE);
      struct {{ local float* at; }} kept = {{tile}};
      out[g] = both(tile, l) + both(tile, (int)in[g] / 4) + kept.at[l];
    }}
    {0} float get(local const float* tile, int at) {{ return tile[at]; }}
    '''
    out = buffer([0] * 32)
    launch(kernel(build(SOURCE)), [buffer(range(32)), out], [32], [8])
    print(sum(read(out)))
"""


class Exact(BoundsTest):
    def test_helpers_that_take_a_local_variable(self):
        for words in "static", "static inline", "inline", "static __attribute__((noinline))":
            with self.subTest(words):
                result = self.checked(HELPERS.format(words), "--no-proofs")
                self.assert_all_checked(result)
                self.assertEqual((result.stdout, result.faults), (f"{5.0 * sum(range(32))}\n", []))

    def compare(self, program):
        # On its own PoCL too gets a static helper wrong, if it does not inline it.
        plain = self.plain(program + ["--external"] * (DRIVER == "pocl"))
        result = self.checked(program, "--no-proofs")
        self.assertEqual(result.faults, [], result.stderr)
        self.assert_all_checked(result)
        self.assertNotRegex(result.stdout, "nan|inf")
        self.assertGreater(len(set(result.stdout.split())), 6 * STATEMENTS)
        self.assertEqual(result.stdout, plain.stdout)

    def test_generated_kernels(self):
        program = [sys.executable, HERE / "exact_kernels.py", f"--statements={STATEMENTS}"]
        for seed in range(SEEDS):
            # Only Intel's runtime has all of OpenCL C 2.0, with its generic pointers.
            standard = ["--build=-cl-std=CL2.0"] * (seed % 4 == 2 and DRIVER == "intel")
            with self.subTest(seed=seed):
                self.compare([*program, *LIMITS.get(DRIVER, []), *standard, str(seed)])


if __name__ == "__main__":
    unittest.main()
