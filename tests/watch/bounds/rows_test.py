"""Kernels that copy rows, which on PoCL are tested only at the ends of each row."""

import random
import unittest

from checking import BoundsTest

WIDTH, ROWS = 32, 6
SOURCE = """kernel void k(global int* out, global const int* table, global const int* ids, int n) {{
  int x = get_global_id(0), y = get_global_id(1);
  int id = ids[y];
  int value = table[{}];
  out[y * 32 + x] = value; }}"""
# Each means the same in OpenCL C and in Python, or is given in both. The last three are not linear,
# or wrap, so their extremes need not be at the ends.
INDICES = [
    "id * n + x",
    "id * n - x",
    "(id - 1) * 16 + 3 * x",
    "x * id + y",
    "(x - 16) * (x - 15) * id",
    ("id * 8 + (char)(x * 8 + 124)", "id * 8 + (x * 8 + 252) % 256 - 128"),
    ("id + (uint)x * 138547332u / 4096u", "id + x * 138547332 % 2**32 // 4096"),
]


class Rows(BoundsTest):
    def test_seeded_lookups_give_the_values_and_the_faults_of_a_model(self):
        chance = random.Random(1)
        for index in INDICES:
            in_c, in_python = index if isinstance(index, tuple) else (index, index)
            size = chance.randrange(150, 260)
            launches = [[chance.randrange(-1, 10) for _ in range(ROWS)] for _ in range(6)]
            formula = eval(f"lambda id, x, y, n=32: {in_python}")
            places = [
                [formula(ids[y], x, y) for y in range(ROWS) for x in range(WIDTH)]
                for ids in launches
            ]
            expected = [[at + 1 if 0 <= at < size else 0 for at in each] for each in places]
            result = self.checked(f"""
                function = kernel(build({SOURCE.format(in_c)!r}))
                table = part(buffer(range(-31, 512), "i"), 128, 4 * {size})
                for ids in {launches}:
                    out = buffer([-1] * {WIDTH * ROWS}, "i")
                    launch(function, [out, table, buffer(ids, "i"), 32], [{WIDTH}, {ROWS}], [16, 2])
                    print(list(read(out, "i")))
            """)
            with self.subTest(in_c):
                self.assert_all_checked(result)
                self.assertEqual(result.stdout.splitlines(), list(map(str, expected)))
                self.assertEqual(result.faults, [(4, "read", "table")])
                failures = sum(each.count(0) for each in expected)
                self.assertEqual(result.record["faults"][0]["count"], failures)

    def test_an_index_that_the_kernel_overwrites_is_checked_when_it_is_used(self):
        result = self.checked('''
            program = build("""kernel void k(global int* out, global int* ids, global int* to) {
              int x = get_global_id(0);
              to[0] = 40;
              out[ids[0] + x] = 1; }""")
            pool, ids = buffer([0] * 96, "i"), buffer([0], "i")
            launch(kernel(program), [part(pool, 0, 128), ids, ids], [32], [32])
            print(sum(read(pool, "i")))
        ''')
        self.assertEqual((result.stdout, result.faults), ("0\n", [(4, "write", "out")]))

    def test_a_bad_place_among_the_indices_is_reported_and_not_read(self):
        source = SOURCE.format("id * n + x").replace("[y]", "[y + (1L << 30)]")
        result = self.checked(f"""
            function = kernel(build({source!r}))
            out = buffer([0] * 32, "i")
            launch(function, [out, buffer(range(32), "i"), buffer([0], "i"), 32], [32, 1], [32, 1])
            print(sum(read(out, "i")))
        """)
        self.assertEqual((result.stdout, result.faults), ("496\n", [(3, "read", "ids")]))


if __name__ == "__main__":
    unittest.main()
