"""The launch that lost a CUDA context, and the one that a wait is for, through the driver API."""

# ruff: noqa: E501

import random
import subprocess
import unittest

from driver_harness import DriverTest
from harness import PLAINFAULT

READY = "allocate a 1 arguments a a a "
STRUCT = "_ZN3net5applyINS_3AddILi2EEEEEvNS_4ViewET_"


class LaunchTest(DriverTest):
    def stoppage(self):
        (fault,) = self.record()["faults"]
        return fault["stoppage"]

    def suspects(self):
        return [work.get("number") for work in self.stoppage().get("work", [])]

    def states(self):
        return [each.get("state") for each in self.stoppage()["work"][0]["arguments"][:3]]

    def queued(self, options, script):
        trace = self.folder / "trace"
        trace.unlink(missing_ok=True)
        self.play(options, READY + script, CUDA_DOUBLE_TRACE=str(trace))
        lines = [line.split() for line in trace.read_text().splitlines()]
        return [
            line[-1] if line[-1] == "dependent" or line[0] == "instantiate" else line[2]
            for line in lines
            if line[0] in ("queue", "instantiate")
        ]


class LostContext(LaunchTest):
    def test_names_the_launch_and_its_pointers(self):
        script = "allocate a 1 other b 2 free b arguments a+16 b 0 launch 100 wait wait"
        result = self.play("-q", script, "launch=37,error=700")
        self.assertEqual((result.stdout, result.returncode), ("wait 700\nwait 700\n", 1))
        self.assertEqual(
            result.stderr,
            """\
plainfault: error: an illegal address in launch 37, "gather", lost the CUDA context
  kernel   gather(float const*, int const*, float*, int)
  launch   grid (4, 2, 1), block (128, 1, 1), on the default stream
  stack    <launch>
  argument 1, float const*: offset 16 in 1.0 MiB from <allocate>
           2, int const*: FREED, offset 0 in 2.0 MiB from <other>, freed in <free>
           3, float*: NULL
           4, int: -7
  driver   cuStreamSynchronize gave CUDA_ERROR_ILLEGAL_ADDRESS (700), in <wait>
""",
        )
        report = subprocess.run(
            [PLAINFAULT, "report", self.output, "--fault-status", "9"],
            capture_output=True,
            text=True,
        )
        self.assertEqual(report.returncode, 9)
        self.assertIn('an illegal address in launch 37, "gather"', report.stdout)

    def test_several_streams_give_a_list(self):
        script = (
            READY + "stream x launch 50 stream y kernel plain arguments a 0 5 launch 50 wait_all"
        )
        self.assertEqual(
            self.play("-q", script, "launch=37,error=710").stderr,
            """\
plainfault: error: a failed assert lost the CUDA context, and the cause is in this list of 2
  list     launch 37, "gather": grid (4, 2, 1), block (128, 1, 1), on stream 1, from <launch>
             argument 1, float const*: offset 0 in 1.0 MiB from <allocate>
             argument 2, int const*: offset 0 in 1.0 MiB from <allocate>
             argument 3, float*: offset 0 in 1.0 MiB from <allocate>
           launch 87, "plain": grid (4, 2, 1), block (128, 1, 1), on stream 2, from <launch>
             argument 1: offset 0 in 1.0 MiB from <allocate>
  driver   cuCtxSynchronize gave CUDA_ERROR_ASSERT (710), in <wait_all>
""",
        )

    def test_a_graph_gives_its_kernels_and_its_replay(self):
        script = (
            READY
            + "stream x capture launch 20 arguments a 0 a packed set a end instantiate replay replay wait"
        )
        self.assertEqual(
            self.play("-q", script, "launch=30,error=700").stderr,
            """\
plainfault: error: an illegal address lost the CUDA context, and the cause is in this list of 22
  list     launch 2, "gather" of a graph: grid (4, 2, 1), block (128, 1, 1), on stream 1, from <launch>; and 19 more like it
           launch 2, "gather" of a graph: grid (1, 1, 1), block (32, 1, 1), 1024 bytes shared, on stream 1, from <packed>
             argument 2, int const*: NULL
           a copy or a set in a graph: on stream 1
  replayed launch 2 in <replay>
  driver   cuStreamSynchronize gave CUDA_ERROR_ILLEGAL_ADDRESS (700), in <wait>
""",
        )

    def test_a_replay_has_the_arguments_that_it_was_launched_with(self):
        made = READY + "stream x capture launch 1 end instantiate "
        for change in ["set_node", "capture launch 1 end update"]:
            for failing, states in [(1, ["live"] * 3), (2, ["null", "live", "live"])]:
                with self.subTest(change=change, failing=failing):
                    script = f"{made} replay arguments 0 a a {change} replay wait"
                    self.play("-q", script, f"launch={failing},error=700")
                    self.assertEqual((self.suspects(), self.states()), ([failing], states))

    def test_the_culprit_is_always_listed_and_on_one_stream_is_alone(self):
        for seed in range(30):
            chance = random.Random(seed)
            streams = chance.choice(
                [["default"], ["x"], ["thread"], ["default", "thread", "x", "y"]]
            )
            spacing = chance.choice([1, 1, 3, 16])
            kinds = chance.choice([["launch"], ["launch", "launch", "dependent"]])
            script, total = [], 0
            for _ in range(chance.randint(1, 12)):
                count = chance.choice([1, 2, 7, 40, 1500])
                total += count
                stream = chance.choice(streams)
                script += ["stream", stream, chance.choice(kinds), str(count)]
                script += chance.choice([[], [], ["wait"], ["wait_all"], ["poll"]])
                if stream in "xy" and len(streams) > 1 and chance.random() < 0.3:
                    script += ["destroy", stream]
            culprit = chance.randint(1, total)
            with self.subTest(seed):
                self.play(
                    f"-q --mark-every {spacing}",
                    READY + " ".join(script) + " wait_all",
                    f"launch={culprit},error=700",
                    compare=False,  # Which call first gives the error depends on timing.
                )
                self.assertIn(culprit, self.suspects())
                if kinds == ["launch"] and len(streams) == 1:
                    self.assertLessEqual(len(self.suspects()), spacing)

    def test_threads_that_share_a_stream_do_not_shift_the_blame(self):
        self.play("-q", READY + "race 2000 wait", "kernel=plain,launch=1500,error=700")
        self.assertEqual([work["name"] for work in self.stoppage()["work"]], ["plain"])

    def test_a_pointer_is_judged_as_it_was_at_the_launch(self):
        for script, states in [
            (
                "ordered b 1 arguments b a 4096000 launch 1 free_ordered b ordered c 1",
                ["live", "live", "unknown"],
            ),
            ("other b 1 free b allocate c 1 arguments b b b launch 1", ["live"] * 3),
            ("create v 2 map v 2 unmap v 2 arguments v+64 a a launch 1", ["freed", "live", "live"]),
            ("kernel plain arguments 0 a 5 launch 1", ["zero", "live", None]),
        ]:
            with self.subTest(script):
                self.play("-q", f"{READY} {script} wait", "error=700")
                self.assertEqual(self.states(), states)

    def test_finds_pointers_inside_a_struct_though_the_program_never_waits(self):
        script = f"allocate a 1 arguments 3 a+8 0 kernel {STRUCT} packed"
        expected = """\
plainfault: error: an illegal address in launch 1, "net::apply<...>", lost the CUDA context
  kernel   net::apply<net::Add<2> >(net::View, net::Add<2>)
  launch   grid (1, 1, 1), block (32, 1, 1), 1024 bytes shared, on the default stream
  stack    <packed>
  argument 1, at its byte 8: offset 8 in 1.0 MiB from <allocate>
  driver   as it ended, the context gave CUDA_ERROR_ILLEGAL_ADDRESS (700)
"""
        for ending in ["", "release_context"]:
            self.assertEqual(self.play("-q", f"{script} {ending}", "error=700").stderr, expected)

    def test_a_kernels_name_has_no_return_type_and_is_short_however_long_its_symbol(self):
        for symbol, name in [
            ("_ZN4blas4gemvIfEENSt9enable_ifIXgtstT_Li2EEvE4typeEv", "blas::gemv<...>"),
            ("_ZN4blas4gemvIfEENSt9enable_ifILb1EvE4typeEv", "blas::gemv<...>"),
            ("_ZN12_GLOBAL__N_14fillIfEEvv", "(anonymous namespace)::fill<...>"),
            (f"_ZN7cutlass13device_kernelIJ{'4Tile' * 300}EEEvv", "cutlass::device_kernel<...>"),
        ]:
            with self.subTest(name):
                self.play("-q", f"named {symbol} wait", "error=700")
                self.assertEqual(self.stoppage()["work"][0]["name"], name)

    def test_a_refused_launch_is_no_suspect(self):
        self.play("-q", READY + "launch 2 refused kernel plain launch 1 wait", "launch=3,error=700")
        self.assertEqual([work["name"] for work in self.stoppage()["work"]], ["plain"])

    def test_a_blocking_launch_is_blamed_for_its_own_error(self):
        self.play("-q", READY + "launch 9", "launch=5,error=700", CUDA_LAUNCH_BLOCKING="1")
        self.assertEqual(self.suspects(), [5])

    def test_a_context_that_is_reset_and_lost_again_is_reported_again(self):
        script = READY + "launch 3 wait reset kernel plain launch 3 wait"
        result = self.play("-q", script, "launch=2,error=700;kernel=plain,launch=3,error=716")
        self.assertEqual(
            [line for line in result.stderr.splitlines() if "error:" in line],
            [
                'plainfault: error: an illegal address in launch 2, "gather", lost the CUDA context',
                'plainfault: error: a misaligned address in launch 6, "plain", lost the CUDA context',
            ],
        )

    def test_a_failed_allocation_that_was_ignored_comes_first(self):
        result = self.play("-q", "allocate a 5000 arguments a a a launch 1 wait", "error=700")
        errors = [line.split()[2] for line in result.stderr.splitlines() if "error:" in line]
        self.assertEqual(errors, ["cannot", "an"])

    def test_says_so_if_launches_were_not_followed(self):
        result = self.play("-q --mark-every 0", READY + "launch 3 wait", "error=700")
        self.assertEqual(
            result.stderr.splitlines()[0],
            "plainfault: error: an illegal address lost the CUDA context, and its work was not followed",
        )


class Markers(LaunchTest):
    def test_follow_each_launch_or_each_few(self):
        self.assertEqual(self.queued("", "launch 2"), ["kernel", "write"] * 2)
        self.assertEqual(
            self.queued("--mark-every 3", "launch 7"),
            [*["kernel", "kernel", "kernel", "write"] * 2, "kernel"],
        )
        self.assertEqual(self.queued("--mark-every 0", "launch 2"), ["kernel"] * 2)

    def test_add_no_node_to_a_graph_and_spoil_no_capture(self):
        script = "stream x capture launch 3 stream y launch 1 stream x end instantiate"
        self.assertEqual(self.queued("", script), ["kernel", "write", "3"])

    def test_stand_only_between_chains_of_dependent_launches(self):
        chain = ["kernel", "dependent", "dependent"]
        queued = self.queued("", "launch 1 dependent 2 " * 3)
        self.assertEqual(queued, ["kernel", "write", *chain[1:], "write", *chain, "write", *chain])


class Waits(LaunchTest):
    def test_says_once_what_a_long_wait_is_for_and_leaves_it_running(self):
        result = self.play(
            "-q --hang-after 0.2", READY + "launch 5 wait allocate b 1", "launch=3,hang=1"
        )
        self.assertEqual((result.stdout, result.returncode), ("", 0))
        *report, ended = result.stderr.splitlines()
        self.assertEqual(
            report[:4] + report[-1:],
            [
                'plainfault: cuStreamSynchronize has waited 0.2 s for launch 3, "gather"',
                "  kernel   gather(float const*, int const*, float*, int)",
                "  launch   grid (4, 2, 1), block (128, 1, 1), on the default stream",
                "  stack    <launch>",
                "  waiting  in <wait>",
            ],
        )
        self.assertRegex(
            ended, r"^plainfault: the wait in cuStreamSynchronize ended after [\d.]+ s$"
        )
        self.assertIs(self.record()["faults"][0]["fatal"], False)

    def test_polling_a_full_queue_and_a_free_are_waits(self):
        for script, call in [
            ("poll", "cuStreamQuery"),
            ("launch 3000", "cuLaunchKernelEx"),
            ("free a", "cuMemFree"),
        ]:
            with self.subTest(script):
                self.play("-q --hang-after 0.2", f"{READY} launch 5 {script}", "launch=3,hang=0.8")
                self.assertEqual((self.stoppage()["call"], self.suspects()), (call, [3]))

    def test_asking_once_about_each_of_several_copies_is_no_wait(self):
        script = "ask_too_soon sleep 150 " * 3
        result = self.play("-q --hang-after 0.2", script)
        self.assertEqual((result.stdout, result.stderr), ("ask_too_soon 600\n" * 3, ""))

    def test_a_second_long_wait_for_the_same_kernel_is_said_too(self):
        script, fault = READY + "launch 1 wait " * 2, "launch=1,hang=0.6;launch=2,hang=0.6"
        result = self.play("-q --hang-after 0.1", script, fault, compare=False)
        lines = [line for line in result.stderr.splitlines() if line.startswith("plainfault")]
        self.assertEqual(
            [line.split(" after ")[0] for line in lines],
            [
                'plainfault: cuStreamSynchronize has waited 0.1 s for launch 1, "gather"',
                "plainfault: the wait in cuStreamSynchronize ended",
                'plainfault: cuStreamSynchronize has waited 0.1 s for launch 2, "gather"',
                "plainfault: the wait in cuStreamSynchronize ended",
            ],
        )
        self.assertEqual([fault["count"] for fault in self.record()["faults"]], [2])

    def test_many_long_waits_hide_neither_a_later_one_nor_a_lost_context(self):
        script = " ".join(f"named k{number} wait" for number in range(1, 26))
        rules = [f"launch={number},hang=0.2" for number in range(1, 25)]
        fault = ";".join([*rules, "launch=25,hang=0.6,error=700"])
        result = self.play("-q --hang-after 0.01", script, fault, compare=False)
        self.assertIn('has waited 0.01 s for launch 25, "k25"\n', result.stderr)
        self.assertIn('an illegal address in launch 25, "k25", lost', result.stderr)

    def test_zero_never_says(self):
        self.assertEqual(
            self.play("-q --hang-after 0", READY + "launch 1 wait", "hang=0.3").stderr, ""
        )


if __name__ == "__main__":
    unittest.main()
