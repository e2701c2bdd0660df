"""CUDA's memory under `plainfault run`, through the driver API."""

# ruff: noqa: E501

import os
import random
import subprocess
import sys
import unittest

from driver_harness import DriverTest
from harness import PLAINFAULT

POOL = """
from ctypes import CDLL, byref, c_size_t, c_void_p
cuda, handle = CDLL("libcuda.so.1"), c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(handle), 0)
cuda.cuCtxSetCurrent(handle)
def take():
    if cuda.cuMemAlloc_v2(byref(handle), c_size_t(1 << 40)):
        cuda.cuMemAlloc_v2(byref(handle), c_size_t(1 << 40))
"""


class Memory(DriverTest):
    def test_explains_a_failure_and_sums_up(self):
        result = self.play("", "allocate a 600 other b 500 free a")
        self.assertEqual((result.stdout, result.returncode), ("other 2\n", 0))
        self.assertEqual(
            result.stderr,
            """\
plainfault: error: cannot allocate a buffer: it needs 500.0 MiB, and other allocations leave 360.0 MiB of 1.0 GiB
  short    by 140.0 MiB, for this request alone
  driver   cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (2)
  in use   600.0 MiB of TOTAL; 64.0 MiB more is held elsewhere
  holders  600.0 MiB in 1 allocation, from <allocate>
  stack    <other>
plainfault: 1 allocation on DEVICE
  peak     600.0 MiB in 1 allocation
           600.0 MiB in 1 allocation, from <allocate>
  at end   all was freed
plainfault: 1 allocation failed: 1 full
""",
        )

    def test_counts_each_kind_where_it_lives(self):
        self.play(
            "",
            "allocate a 1 pitched b 2 ordered c 4 create v 8 pool p 16 1 managed m 2000 "
            "pinned h 32 register device 1 allocate d 64",
        )
        expected = {"First": 15, "Second": 80, "managed": 2000, "pinned": 33}
        self.assertEqual(self.amounts("live"), expected)

    def test_mapped_memory_lives_while_it_has_a_handle_or_a_mapping(self):
        for script, live in [
            ("release v", 0),
            ("map v 2 release v", 2),
            ("map v 2 unmap v 2", 2),
            ("map v 2 release v unmap v 2", 0),
            ("map v 2 unmap v 2 release v", 0),
        ]:
            with self.subTest(script):
                self.play("", f"create v 2 {script}")
                self.assertEqual(self.amounts("live"), {"First": live})

    def test_totals_match_a_model_for_random_programs(self):
        frees = {"allocate": "free", "ordered": "free_ordered", "create": "release"}
        for seed in range(8):
            chance = random.Random(seed)
            live, peak, script = {}, 0, []
            for step in range(60):
                if live and chance.random() < 0.4:
                    name = chance.choice(sorted(live))
                    script += [frees[live.pop(name)[0]], name]
                    continue
                kind, size = chance.choice(sorted(frees)), 2 * chance.randint(1, 8)
                live[f"x{step}"] = kind, size
                peak = max(peak, sum(size for _, size in live.values()))
                script += [kind, f"x{step}", str(size)]
            with self.subTest(seed):
                self.play("-q", " ".join(script))
                self.assertEqual(self.amounts("peak"), {"First": peak})
                self.assertEqual(self.amounts("live"), {"First": sum(s for _, s in live.values())})

    def test_a_limit_lowers_queries_and_refuses_each_kind_of_device_memory(self):
        script = "allocate a 6 info other b 6 pitched c 7 ordered d 8 create e 10 managed m 64 pinned p 64 device 1 allocate f 9"
        result = self.play("-q --memory-limit 10m", script)
        self.assertEqual(result.stdout, "4 of 10\nother 2\npitched 2\nordered 2\ncreate 2\n")
        self.assertEqual(self.verdicts(), ["budget"] * 4)

    def test_a_chosen_allocation_fails_even_if_the_next_looks_like_a_second_try(self):
        result = self.play("-q --fail-allocation 2", "allocate a 1 allocate b 1 allocate c 1")
        self.assertEqual(result.stdout, "allocate 2\n")
        self.assertEqual(self.verdicts(), ["budget"])

    def test_a_failure_that_is_tried_again_with_success_is_no_fault(self):
        freeing = "allocate a 600 other b 600 free a allocate b 600"
        for script in [freeing, "back_off a 2000", "back_off a 1001", "halve a 3000"]:
            with self.subTest(script):
                result = self.play("", script)
                self.assertEqual(self.record()["faults"], [])
                self.assertNotIn("error", result.stderr)
                self.assertIn(
                    "plainfault: 1 allocation succeeded only when tried again\n", result.stderr
                )

    def test_a_second_try_that_fails_is_one_fault(self):
        self.play("", "allocate a 600 allocate s 1 other b 600 free s other b 600")
        self.assertEqual([each.get("count", 1) for each in self.record()["faults"]], [1])

    def test_failures_of_one_size_from_two_places_are_two_faults(self):
        result = self.play("", "allocate a 600 other b 600 allocate c 600")
        self.assertEqual(
            [line for line in result.stderr.splitlines() if "stack" in line or "failed" in line],
            [
                "  stack    <other>",
                "  stack    <allocate>",
                "plainfault: 2 allocations failed: 2 full",
            ],
        )

    def test_a_python_librarys_tries_for_one_line_of_the_script_are_one_fault(self):
        library = self.folder / "site-packages"
        library.mkdir()
        (library / "pool.py").write_text(POOL)
        (self.folder / "script.py").write_text("import pool\npool.take()\npool.take()\n")
        variables = {"PYTHONPATH": str(library), "LD_LIBRARY_PATH": self.driver_folder()}
        self.wrap("-q", sys.executable, self.folder / "script.py", env=os.environ | variables)
        faults = self.record()["faults"]
        self.assertEqual([(each["line"], each["count"]) for each in faults], [(2, 1), (3, 1)])

    def test_another_request_that_succeeds_does_not_excuse_a_failure(self):
        for script in ["allocate b 600 allocate c 1", "allocate b 600 device 1 allocate b 600"]:
            with self.subTest(script):
                self.play("", f"allocate a 600 {script}")
                self.assertEqual(self.verdicts(), ["full"])

    def test_a_failure_is_explained_though_the_program_then_aborts(self):
        result = self.play("-q", "allocate a 5000 abort")
        self.assertIn("it needs 4.9 GiB", result.stderr)
        self.assertEqual(self.verdicts(), ["never_fits"])

    def test_a_leak_in_a_loop_of_launches_is_growing(self):
        self.play("-q", " ".join(f"allocate x{step} 100 launch 1" for step in range(10)))
        self.assertEqual(self.verdicts(), ["growing"])

    def test_a_reset_frees_and_the_end_of_the_program_hides_no_leak(self):
        result = self.play(
            "--memory-limit 10m", "allocate a 8 ordered o 1 reset allocate b 8 release_context"
        )
        self.assertEqual(result.stdout, "")
        self.assertEqual(self.amounts("live"), {"First": 9})

    def test_a_capture_allocates_and_frees_nothing(self):
        self.play("-q", "stream s ordered a 2 capture ordered b 4 free_ordered b end")
        self.assertEqual(self.amounts("peak"), {"First": 2})

    def test_a_child_of_a_fork_gets_the_error_that_it_would_have(self):
        result = self.play("-q", "allocate a 1 launch 1 fork allocate b 2")
        self.assertEqual((result.stdout, result.stderr), ("fork 3\n", ""))
        self.assertEqual(self.amounts("live"), {"First": 3})

    def test_a_child_forked_beside_a_busy_thread_can_load_libraries(self):
        self.assertEqual(self.play("-q", "forks 200", compare=False).stdout, "")

    def test_a_library_can_wait_for_a_threads_calls_as_it_is_loaded(self):
        result = self.play("-q", f"load {self.subject.parent / 'libjoining_library.so'}")
        self.assertEqual((result.stdout, result.returncode), ("waited 0\n", 0))


class Starting(DriverTest):
    def test_suggests_leaving_cuda_alone_if_it_fails_to_start(self):
        result = self.play("", "", CUDA_DOUBLE_INIT_ERROR="100")
        self.assertEqual(
            result.stderr.splitlines()[-1],
            "plainfault: CUDA failed to start: cuInit gave CUDA_ERROR_NO_DEVICE (100); if it starts without plainfault, try --no-cuda",
        )

    def test_no_cuda_leaves_it_alone(self):
        result = self.play("--no-cuda --memory-limit 1m", "allocate a 8 launch 1 wait", "error=700")
        self.assertEqual((result.stdout, result.returncode), ("wait 700\n", 0))
        self.assertEqual(self.record()["faults"], [])
        self.assertIn(
            "CUDA was not seen, since --no-cuda was given", self.record()["programs"]["reasons"]
        )

    def test_a_run_inside_another_has_its_own_options(self):
        inner = [PLAINFAULT, "run", "-q", "--memory-limit", "4m", "--", self.subject, "info"]
        path = "LD_LIBRARY_PATH=" + self.driver_folder()
        result = subprocess.run(
            ["env", path, *self.command("-q --memory-limit 9m", *inner)],
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.stdout, "4 of 4\n")

    def test_refuses_bad_values(self):
        for option, value, message in [
            (
                "--hang-after",
                "soon",
                '--hang-after needs seconds, or 0 for never, and "soon" is not a number of them',
            ),
            (
                "--hang-after",
                "nan",
                '--hang-after needs seconds, or 0 for never, and "nan" is not a number of them',
            ),
            (
                "--mark-every",
                "5000",
                '--mark-every needs a number from 0 to 4096, and "5000" is not one',
            ),
        ]:
            result = self.wrap(f"{option} {value}", "true")
            self.assertEqual(
                (result.returncode, result.stderr.splitlines()[0]), (2, f"plainfault: {message}")
            )


if __name__ == "__main__":
    unittest.main()
