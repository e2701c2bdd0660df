"""Unchanged PyTorch programs. Only those that say so can import the plainfault package."""

import os
import re
import subprocess
import unittest

from cuda_harness import ClientTest, mark, needs, on_doubles, on_gpu, pointers, reports

EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
WITH_PACKAGE = {"PYTHONPATH": os.environ["PLAINFAULT_PACKAGE"]}
UNWATCHED = (
    "plainfault: only PyTorch's calls to CUDA are watched, since it is older than 2.5, "
    "TORCH_DEVICE_BACKEND_AUTOLOAD is 0, or PYTHONPATH was lost\n"
)
FULL = (
    "plainfault: error: cannot allocate a buffer: it needs 896.0 MiB, and other allocations "
    "leave 756.0 MiB of 1.0 GiB\n"
    "  short    by 140.0 MiB, for this request alone\n"
    "  driver   {} gave CUDA_ERROR_OUT_OF_MEMORY (2)\n"
    "  in use   204.0 MiB of TOTAL; 1.0 MiB of that is free in a pool; 64.0 MiB more is held "
    "elsewhere\n"
    "  holders  200.0 MiB in 1 allocation, from memory (<weights>)\n"
    "           3.0 MiB in 6 allocations, from memory (<biases>)\n"
    "  stack    memory (<cache>)\n"
    "           <module> (<main>)\n"
)


@needs("torch")
class PyTorch(ClientTest):
    def play(self, scenario, **settings):
        return self.watch(*self.python("torch", scenario, with_runtime=True), **settings)

    def test_holders_are_blocks_and_not_segments(self):
        result = self.play("memory")
        self.assert_ended(result, "OutOfMemoryError")
        self.assert_full(result, "weights", "biases")
        self.assert_report(result, FULL.format("cuMemAlloc"))

    @on_doubles
    def test_expandable_segments_have_blocks_too(self):
        result = self.play("memory", **EXPANDABLE)
        self.assert_ended(result, "OutOfMemoryError")
        self.assert_report(result, FULL.format("cuMemCreate"))
        self.assertNotIn("tried again", result.stderr)

    @on_doubles
    def test_holes_in_a_segment_are_fragmented(self):
        result = self.play("fragmented")
        self.assertEqual(self.verdicts(), ["fragmented"])
        self.assert_report(
            result,
            "plainfault: error: cannot allocate a buffer: it needs 300.0 MiB in one piece; "
            "560.0 MiB is free, but the largest hole is 100.0 MiB\n"
            "  because  500.0 MiB of that is inside a pool's segments\n"
            "  driver   cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (2)\n"
            "  pinned   a segment of 900.0 MiB is kept by\n"
            "           400.0 MiB in 4 allocations, from empty (<empty>)\n"
            "  in use   900.0 MiB of TOTAL; 64.0 MiB more is held elsewhere\n"
            "  holders  400.0 MiB in 4 allocations, from empty (<empty>)\n"
            "  stack    empty (<empty>)\n"
            "           fragmented (<wide>)\n"
            "           <module> (<main>)\n",
        )

    @on_doubles
    def test_retry_that_succeeds_is_no_fault(self):
        for scenario, variables in ("retry", {}), ("fragmented", EXPANDABLE):
            result = self.play(scenario, **variables)
            self.assertEqual((result.returncode, result.stdout), (0, "finished\n"))
            self.assertEqual((reports(result.stderr), self.record()["faults"]), ("", []))
            self.assertIn(
                "plainfault: 1 allocation succeeded only when tried again\n", result.stderr
            )

    def test_with_the_package_a_shortage_is_still_one_fault(self):
        self.assert_ended(self.play("memory", **WITH_PACKAGE), "OutOfMemoryError")
        self.assertEqual(self.verdicts(), ["full"])

    @on_doubles
    def test_with_the_package_the_summary_has_the_device_once(self):
        result = self.play("retry", **WITH_PACKAGE)
        summary = re.sub(r"at \S*torch_client.py:\d+", "at LINE", result.stderr)
        self.assertEqual(
            summary,
            "plainfault: 2 allocations on DEVICE\n"
            "  peak     700.0 MiB in 1 allocation\n"
            "           700.0 MiB in 1 allocation, at LINE\n"
            "  at end   all was freed\n"
            "plainfault: 1 allocation succeeded only when tried again\n",
        )

    def test_pytorch_that_loads_no_entry_point_is_a_gap(self):
        result = self.play("memory", TORCH_DEVICE_BACKEND_AUTOLOAD="0", **WITH_PACKAGE)
        self.assertEqual(result.stderr.count(UNWATCHED), 1)

    @on_doubles
    def test_without_the_front_pytorchs_allocator_keeps_the_limit(self):
        result = self.play("retry", options="--no-cuda --memory-limit 650m", **WITH_PACKAGE)
        self.assert_ended(result, "OutOfMemoryError")

    # The harness gives --no-bounds, without which the package refuses the index before the launch.
    def test_bad_embedding_index_names_the_scripts_line(self):
        result = self.play("embedding", fault="launch=2,error=710", **WITH_PACKAGE)
        self.assert_ended(result, "AcceleratorError")
        [work] = self.suspects()
        self.assertEqual([mark(frame) for frame in work["stack"][:2]], ["lookup", "main"])
        made = {line for state, _, line in pointers(work) if state == "live"}
        self.assertEqual(made, {"lookup", "table", "tokens"})
        self.assertRegex(
            reports(result.stderr),
            r'^plainfault: error: a failed assert in launch 2, "at::native::.*", lost the CUDA '
            r"context\n  kernel .*\n  launch .*\n  stack    embedding \(<lookup>\)\n",
        )

    @on_doubles
    def test_graph_lists_where_its_kernels_were_captured_and_replayed(self):
        result = self.play("graph", fault="kernel=tanh,launch=2,error=700")
        self.assert_ended(result, "AcceleratorError")
        self.assertEqual(
            [(mark(work["stack"][0]), mark(work["replayed_from"])) for work in self.suspects()],
            [("doubled", "replay"), ("tanh", "replay")],
        )

    # A launch that the front missed would shift the blame, and would lower this one's number.
    @on_gpu
    def test_every_launch_that_cupti_sees_is_counted(self):
        client = self.python("cublas")
        plain = subprocess.run(client, env=self.environment(), stdout=subprocess.PIPE, text=True)
        seen = int(self.watch(*client).stdout.split()[0])
        self.assertEqual(seen, int(plain.stdout.split()[0]))
        self.assertGreater(seen, 36)
        [work] = self.suspects()
        self.assertEqual((work["number"], mark(work["stack"][0])), (seen + 1, "lookup"))


if __name__ == "__main__":
    unittest.main()
