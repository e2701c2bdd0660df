"""An unchanged nvcc program. On a GPU it has the static runtime, but for one test."""

import os
import re
import subprocess
import unittest

from cuda_harness import AT_37, DOUBLES, ClientTest, mark, on_doubles, on_gpu, pointers, reports
from harness import SUBJECTS

CLIENT = SUBJECTS / ("nvcc_shared" if DOUBLES else "nvcc_static")
ERRORS = {
    "read": (700, "cudaErrorIllegalAddress"),
    "write": (700, "cudaErrorIllegalAddress"),
    "assert": (710, "cudaErrorAssert"),
}
NULLS = {"read": [1], "write": [2], "assert": []}
MODES = "stream", "streams", "graph", "dependent"


class Nvcc(ClientTest):
    def faulty_runs(self, mode):
        """Yields the blocks of each suspect, having checked the launch that is to blame."""
        for fault, (code, name) in ERRORS.items():
            result = self.watch(CLIENT, mode, fault, fault=f"launch=37,error={code}")
            self.assert_ended(result, name)
            suspects = {work["global_size"][0]: work for work in self.suspects()}
            arguments = suspects[37]["arguments"]
            nulls = [each["number"] for each in arguments if each.get("state") == "null"]
            self.assertEqual(nulls, NULLS[fault])
            self.assertEqual(self.record()["faults"][0]["stoppage"]["code"], code)
            self.assertEqual("list of" in reports(result.stderr), len(suspects) > 1)
            yield list(suspects)

    def test_each_kind_of_memory_is_counted_where_it_lives(self):
        result = self.watch(CLIENT, "memory")
        self.assert_ended(result, "cudaErrorMemoryAllocation")
        self.assert_full(result, "weights", "image", "scratch")
        self.assert_report(
            result,
            "plainfault: error: cannot allocate a buffer: it needs 896.0 MiB, and other "
            "allocations leave 608.0 MiB of 1.0 GiB\n"
            "  short    by 288.0 MiB, for this request alone\n"
            "  driver   cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (2)\n"
            "  in use   352.0 MiB of TOTAL; 64.0 MiB more is held elsewhere\n"
            "  holders  256.0 MiB in 1 allocation, from run_out_of_memory (<weights>)\n"
            "           64.0 MiB in 1 allocation, from run_out_of_memory (<image>)\n"
            "           32.0 MiB in 1 allocation, from run_out_of_memory (<scratch>)\n"
            "  stack    run_out_of_memory (<cache>)\n",
        )
        peaks = re.findall(r"DEVICE\n  peak +(.*) in", result.stderr)
        self.assertEqual(peaks, ["352.0 MiB", "16.0 MiB", "8.0 MiB"])

    def test_on_one_stream_the_launch_is_named(self):
        self.assertEqual(list(self.faulty_runs("stream")), [[37]] * 3)

    def test_on_two_streams_each_has_at_most_one_suspect(self):
        for suspects in self.faulty_runs("streams"):
            self.assertIn([number % 2 for number in suspects], ([1], [0, 1], [1, 0]))

    def test_in_a_graph_each_of_its_kernels_is_a_suspect(self):
        for suspects in self.faulty_runs("graph"):
            self.assertEqual(sorted(suspects), list(range(1, 101)))

    def test_of_dependent_launches_the_chain_is_listed(self):
        self.assertEqual(list(self.faulty_runs("dependent")), [[35, 36, 37, 38]] * 3)

    def test_freed_pointer_says_where_it_was_made_and_freed(self):
        result = self.watch(CLIENT, "stream", "freed", fault=AT_37)
        work = self.assert_named_37("model::scale")
        self.assertEqual(pointers(work), [("freed", 32 << 20, "gone"), ("live", 0, "out")])
        self.assertEqual(mark(work["arguments"][0]["freed_from"]), "free")
        self.assert_report(
            result,
            'plainfault: error: an illegal address in launch 37, "model::scale", lost the CUDA '
            "context\n"
            "  kernel   model::scale(float const*, float*, int)\n"
            "  launch   grid (37, 1, 1), block (32, 1, 1), on stream 1\n"
            "  stack    launch (<launch>)\n"
            "           launch_a_hundred (<loop>)\n"
            "  argument 1, float const*: FREED, offset 33554432 in 64.0 MiB from "
            "launch_a_hundred (<gone>), freed in launch_a_hundred (<free>)\n"
            "           2, float*: offset 0 in 4096 bytes from launch_a_hundred (<out>)\n"
            "           3, int: 32\n"
            "  driver   cuCtxSynchronize gave CUDA_ERROR_ILLEGAL_ADDRESS (700), in "
            "launch_a_hundred (<wait>)\n",
        )

    def test_sparse_markers_give_a_list_that_holds_the_launch(self):
        self.watch(CLIENT, "stream", "read", options="--mark-every 16", fault=AT_37)
        self.assertEqual([work["number"] for work in self.suspects()], list(range(33, 49)))

    def test_long_wait_is_named_once_and_left_to_end(self):
        result = self.watch(CLIENT, "wait", options="--hang-after 1", fault="hang=2.5")
        self.assertEqual((result.returncode, result.stdout), (0, "finished\n"))
        self.assertEqual(
            reports(result.stderr),
            'plainfault: cuCtxSynchronize has waited 1 s for launch 1, "model::spin"\n'
            "  kernel   model::spin(unsigned int)\n"
            "  launch   grid (1, 1, 1), block (1, 1, 1), on the default stream\n"
            "  stack    main (<spin>)\n"
            "  argument 1, unsigned int: 4000\n"
            "  waiting  in main (<long wait>)\n",
        )

    def test_healthy_program_is_as_without_it(self):
        for mode in MODES:
            result = self.watch(CLIENT, mode, "none")
            said = "100 nodes\nfinished\n" if mode == "graph" else "finished\n"
            self.assertEqual(
                (result.returncode, result.stdout, self.record()["faults"]), (0, said, [])
            )

    @on_doubles
    def test_driver_is_given_the_same_work_and_markers_between_chains_alone(self):
        def queued(name, run):
            trace = self.folder / name
            run(CUDA_DOUBLE_TRACE=str(trace))
            lines = trace.read_text().splitlines()
            return [line.split()[2:] for line in lines if line.startswith(("queue", "capture"))]

        for mode in MODES:
            words = CLIENT, mode, "none"
            watched = queued(mode, lambda words=words, **trace: self.watch(*words, **trace))
            plain = queued(
                f"plain {mode}",
                lambda words=words, **trace: subprocess.check_output(
                    words, env=self.environment(**trace)
                ),
            )
            self.assertEqual([work for work in watched if work[0] != "write"], plain)
            chained = [i for i, work in enumerate(watched) if work[-1] == "dependent"]
            self.assertEqual(len(chained), 75 if mode == "dependent" else 0)
            self.assertEqual([watched[i - 1] for i in chained if watched[i - 1][0] != "kernel"], [])

    @on_gpu
    def test_shared_runtime_is_watched_too(self):
        path = os.pathsep.join([os.environ["CUDA_RUNTIME"], os.environ["LD_LIBRARY_PATH"]])
        self.watch(SUBJECTS / "nvcc_shared", "stream", "read", LD_LIBRARY_PATH=path)
        self.assert_named_37("model::scale")


if __name__ == "__main__":
    unittest.main()
