"""No fault is lost, and whatever was not seen, checked or read is said."""

import itertools
import os
import re
import unittest
from pathlib import Path

from checking import DRIVER, BoundsTest

KERNELS = """
import os, time
program = build('''kernel void known(global int* a) { a[0] = a[get_global_id(0) + 4]; }
kernel void fresh(global int* a) { a[get_global_id(0) + 4] = 1; }
kernel void twice(global int* a) { int i = get_global_id(0); a[0] = a[i + 1] - a[i]; }''')
known, fresh, twice = (kernel(program, name) for name in ("known", "fresh", "twice"))
a, gate = buffer([0] * 4, "i"), make("CreateUserEvent", context)
"""
OPEN_GATE = 'call("SetUserEventStatus", gate, 0); finish()\n'
KNOWN, FRESH = (1, "read", "a"), (2, "write", "a")
UNCHECKABLE = "build('kernel void odd(global int* a) { a[1] = a[0] ?: 6; }')\n"


class Losses(BoundsTest):
    def test_a_flood_of_queued_launches_hides_no_site_and_is_counted_exactly(self):
        flood = "for turn in range(200): launch(known, [a], [2], after=not turn and gate)\n"
        script = KERNELS + flood + "launch(fresh, [a], [1])\n" + flood + OPEN_GATE
        result = self.checked(script)
        self.assert_all_checked(result)
        self.assertEqual(result.faults, [KNOWN, FRESH])
        self.assertIn("  found    801 at 2 sites\n", result.summary)
        self.assertIn('launch   #201 "fresh"', result.stderr)
        (self.folder / "rules").write_text("kernel=known")
        self.assertEqual(self.checked(script, "--suppressions", "rules").faults, [FRESH])

    def test_launches_that_are_counted_together_are_named_as_a_range(self):
        tidy = "for _ in range(16): launch(known, [a], [1], after=gate)\n"
        script = KERNELS + tidy + "for _ in range(5): launch(fresh, [a], [1])\n" + OPEN_GATE
        self.assertIn('launch   #17 "fresh" or its repeats up to #21', self.checked(script).stderr)

    def test_a_suppressed_function_or_buffer_hides_no_other(self):
        source = (
            "int peek(global int* p) { return p[4]; } "
            "kernel void k(global int* a, global int* b) { a[0] = peek(a) + peek(b) + a[5]; }"
        )
        script = (
            f"launch(kernel(build({source!r})), [buffer([0] * 4), buffer([0] * 4)], [1]); finish()"
        )
        (self.folder / "rules").write_text("function=peek buffer=a")
        result = self.checked(script, "--suppressions", "rules")
        found = sorted((each["function"], each["buffer"]) for each in result.record["faults"])
        self.assertEqual(found, [("k", "a"), ("peek", "b")])

    def test_a_fault_after_a_very_long_loop_never_looks_clean(self):
        source = "kernel void k(global int* a, int n) { while (n--) a[0] += a[1]; a[9] = 1; }"
        script = f"launch(kernel(build({source!r})), [buffer([0, 1], 'i'), 65530], [1]); finish()"
        self.assertEqual(self.checked(script, "--strict").returncode, 1)

    @unittest.skipIf(DRIVER == "rusticl", "Rusticl 22 runs a launch that is waited for out of turn")
    def test_a_launch_that_is_held_back_does_not_hold_back_the_reports_before_it(self):
        script = """
first = make("CreateUserEvent", context)
for _ in range(16): launch(known, [a], [1], after=first)
ended = [launch(fresh, [a], [1], after=gate if turn == 3 else None) for turn in range(4)][2]
call("SetUserEventStatus", first, 0); call("WaitForEvents", 1, byref(ended)); os._exit(0)
"""
        self.assertEqual(self.checked(KERNELS + script).faults, [KNOWN, FRESH])

    @unittest.skipUnless(DRIVER == "pocl", "the test sets how many threads PoCL has")
    def test_a_wait_does_not_wait_for_a_later_kernel_that_has_every_thread(self):
        script = """
spin = kernel(build("kernel void k(volatile global int* a) { while (a[0] == 0) {} }"))
ended = launch(fresh, [a], [1], after=gate); launch(spin, [buffer([0], "i")], [1])
call("SetUserEventStatus", gate, 0); call("WaitForEvents", 1, byref(ended)); os._exit(0)
"""
        result = self.checked(
            ["timeout", "60", *self.command(KERNELS + script)], POCL_MAX_PTHREAD_COUNT="1"
        )
        self.assertEqual((result.returncode, result.faults), (1, [FRESH]))

    def test_a_collector_that_dies_loses_no_verdict(self):
        kill = "time.sleep(0.3); os.kill(collector, 9)"
        siblings = "open(f'/proc/{os.getppid()}/task/{os.getppid()}/children').read().split()"
        kill = f"(collector,) = set(map(int, {siblings})) - {{os.getpid()}}\n{kill}"
        run = [os.environ["PLAINFAULT"], "run"]
        for options, work in ([], "launch(fresh, [a], [1]); finish()\n"), (["--strict"], ""):
            result = self.execute(*run, *options, "--", *self.command(KERNELS + work + kill))
            self.assertIn("its collector ended by signal 9", result.stderr)
            self.assertEqual(result.returncode, 1)

    def test_a_repeat_whose_count_is_capped_says_at_least(self):
        result = self.checked(KERNELS + "for n in 4, 200000: launch(fresh, [a], [n]); finish()")
        self.assertIn("  again    at least 100,000 more times in later launches", result.summary)
        (fault,) = result.record["faults"]
        self.assertIn("again    at least 100,000", fault["details"])
        self.assertIs(fault["count_is_exact"], False)

    def test_the_printed_counts_add_up_to_the_summarys(self):
        result = self.checked(KERNELS + "for n in 8, 6: launch(twice, [a], [n]); finish()")
        printed = re.findall(r"(?:failed|again) +(\d+)", result.stderr)
        self.assertEqual(printed, ["9", "5"])
        self.assertIn("  found    14 at 1 site\n", result.summary)

    @unittest.skipIf(DRIVER == "rusticl", "Rusticl 22 takes minutes to build so many checks")
    def test_a_full_channel_is_charged_to_its_kernel_and_its_counts_are_lower_bounds(self):
        lines = "".join(f"a[n + {i}] = 1;\n" for i in range(70))
        source = f"kernel void many(global int* a, int n) {{\n{lines}}}"
        script = f"launch(kernel(build({source!r}), 'many'), [a, 4], [1], after=gate)\n"
        result = self.checked(KERNELS + script + "launch(fresh, [a], [1])\n" + OPEN_GATE)
        gap = '  left out "many": partly checked: many had more faults than a channel holds\n'
        self.assertIn(gap + "  found    at least 65 at 65 sites\n", result.summary)

    def test_a_launch_that_has_ended_is_reported_however_the_process_ends(self):
        # The program waits for the report itself, and never asks OpenCL.
        script = (
            KERNELS
            + """
launch(fresh, [a], [1]); call("Flush", queue)
while "error:" not in open("said").read(): time.sleep(0.01)
"""
        )
        for ending in "os._exit(0)", "os.abort()", "os.execvp('true', ['true'])":
            with self.subTest(ending):
                run = [os.environ["PLAINFAULT"], "run", "--", *self.command(script + ending)]
                self.execute("sh", "-c", 'timeout 200 "$@" 2>said', "sh", *run)
                said = (self.folder / "said").read_text()
                self.assertIn("  found    1 at 1 site\n", said)

    def test_launches_that_could_not_be_read_are_counted(self):
        script = KERNELS + "for _ in range(3): launch(fresh, [a], [1], after=gate)\nos._exit(0)"
        result = self.checked(script)
        self.assertEqual(
            result.summary,
            "plainfault: checked 1 of 1 OpenCL program for out-of-bounds accesses\n"
            "  left out 3 launches could not be read before their process ended\n"
            "  found    none in what was checked\n",
        )
        self.assertEqual(self.checked(script, "--strict").returncode, 1)

    def test_a_library_on_a_second_loader_is_checked(self):
        own = Path(os.environ["LOADER"]).read_bytes().replace(b"libOpenCL.so.1", b"libOwnOne.so.1")
        (self.folder / "libOpenCL-own.so").write_bytes(own)
        script = """
import ctypes, sys
first, second = map(ctypes.CDLL, sys.argv[1:])
ctypes.CDLL = lambda name: first
import opencl as cl
cl.library = second
program = cl.build("kernel void k(global int* a) { a[4] = 1; }")
cl.launch(cl.kernel(program), [cl.buffer([0] * 4)], [1])
cl.finish()
"""
        python = self.command("")[0]
        for order in itertools.permutations(["./libOpenCL-own.so", "libOpenCL.so.1"]):
            with self.subTest(order):
                result = self.checked([python, "-c", script, *order])
                self.assertEqual(result.faults, [(1, "write", "a")])

    def test_a_gap_is_stated_everywhere_and_fails_a_strict_run(self):
        clean = "build('kernel void k(global int* a) { a[0] = 1; }')\n"
        result = self.checked(clean, "--quiet", "--strict")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        result = self.checked(clean + UNCHECKABLE, "--quiet", "--html", "page.html")
        reason = "it uses `?:` with no middle operand"
        self.assertEqual(
            (result.returncode, result.stderr),
            (
                0,
                "plainfault: checked 1 of 2 OpenCL programs for out-of-bounds accesses\n"
                f'  left out "odd": <source>:1: {reason}\n'
                "  found    none in what was checked\n",
            ),
        )
        self.assertIn(reason, (self.folder / "page.html").read_text())
        self.assertIn(
            reason, self.plain([os.environ["PLAINFAULT"], "report", "record.json"]).stdout
        )
        strict = self.execute(os.environ["PLAINFAULT"], "report", "record.json", "--strict")
        self.assertEqual(strict.stdout.splitlines()[0], "no faults in what was checked")
        self.assertEqual(strict.returncode, 1)
        self.assertEqual(self.checked(UNCHECKABLE, "--strict", "--fault-status", "7").returncode, 7)

    def test_a_run_that_saw_nothing_is_not_clean(self):
        result = self.checked(["true"], "--quiet", "--strict")
        self.assertEqual(
            (result.returncode, result.stderr),
            (1, "plainfault: nothing was checked, since no call was seen\n"),
        )

    def test_events_that_are_never_released_are_counted_and_named(self):
        script = """
fine, a = kernel(build("kernel void k(global int* a) { a[0] = 1; }")), buffer([0])
events = [launch(fine, [a], [1]) for _ in range(5)]
call("RetainEvent", events[0])
for event in events[:3]: call("ReleaseEvent", event)
finish()
"""
        self.assertRegex(
            self.checked(script).stderr,
            "plainfault: 3 OpenCL events never released; some drivers keep an event's buffers\n"
            " +3 from clEnqueueNDRangeKernel, in ",
        )


if __name__ == "__main__":
    unittest.main()
