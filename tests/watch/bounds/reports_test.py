"""What a user reads, when they read it, and how the run ends."""

import os
import re
import unittest
from pathlib import Path

from checking import DRIVER, BoundsTest

FILL = """
    source = "kernel void k(global float* out, int n) {\\n\\tout[get_global_id(0) + n] = 1;\\n}"
    fill = kernel(build(source))
    out = buffer([0] * 8)
"""
FAULT = [(2, "write", "out")]
FAULTY = FILL + "    launch(fill, [out, 1], [8]); finish()\n"


def messages(result):
    return [fault["message"] for fault in result.record["faults"]]


class Reports(BoundsTest):
    def test_the_example_is_explained_in_full(self):
        blur = Path(os.environ["BUILD"]) / "examples/bin/blur"
        result = self.checked([blur], "--quiet")
        source = (Path(__file__).parents[3] / "examples/blur/blur.c").read_text().splitlines()
        launched, allocated = (
            next(number for number, line in enumerate(source, 1) if text in line)
            for text in ("clEnqueueNDRangeKernel", "cl_mem image")
        )
        self.assertEqual(
            result.stderr.rstrip("\n"),
            'plainfault: error: read at index 3072 is out of bounds for "image" '
            "with 3072 elements\n"
            "  at       blur, <source>:4\n"
            "  source   float below = image[min(y + 1, height) * width + x];\n"
            "  failed   64 times, first in work-item (0, 47, 0)\n"
            f'  launch   #1 "blur", from main (blur.c:{launched})\n'
            f"  buffer   12.0 KiB, allocated in main (blur.c:{allocated})",
        )
        self.assertEqual(result.stdout, self.plain([blur]).stdout)
        self.assertEqual(result.returncode, 1)
        fault = result.record["faults"][0]
        self.assertEqual(
            [fault[field] for field in ("kind", "kernel", "function", "line", "count")],
            ["out_of_bounds", "blur", "blur", 4, 64],
        )
        bounds, check = fault["bounds"], fault["check"]
        self.assertEqual(fault["source"], "float below = image[min(y + 1, height) * width + x];")
        self.assertEqual(
            [bounds[field] for field in ("index", "last_index", "size", "buffer_bytes")],
            [3072, 3072, 3072, 12288],
        )
        self.assertEqual(
            [bounds[frame]["line"] for frame in ("launched_from", "allocated_from")],
            [launched, allocated],
        )
        self.assertEqual(check["thread"], {"x": 0, "y": 47, "z": 0})
        self.assertEqual((check["launch"]["number"], check["launch"]["label"]), (1, "blur"))

    def test_a_program_on_one_long_line_shows_the_stretch_with_the_access(self):
        result = self.checked("""
            filler = "/* éééé */ a[0] += 1; " * 40
            source = f"kernel void k(global float* a) {{ {filler} a[77] = 2; {filler} }}"
            launch(kernel(build(source)), [buffer([0] * 8)], [1]); finish()
        """)
        shown = re.search(r"  source   (.*)", result.stderr)[1]
        self.assertRegex(shown, r"^\.\.\.[^\\]{50,160} a\[77\] = 2; [^\\]{50,160}\.\.\.$")

    def test_the_checked_copy_calls_its_file_what_reports_do(self):
        result = self.checked(
            """
            source = "kernel void k(global float* a, int n) { a[n] = __FILE__[n]; }"
            spell, out = kernel(build(source)), buffer([0] * 8)
            for n in range(8): launch(spell, [out, n], [1])
            print(bytes(map(int, read(out))).decode())
        """,
            "--no-proofs",
        )
        self.assertEqual(result.stdout, "<source>\n")

    def test_a_bad_read_gives_zero_a_bad_write_is_dropped_and_barriers_go_on(self):
        result = self.checked('''
            program = build("""kernel void k(global float* a, local float* shared,
                                             global float* none) {
              int i = get_global_id(0);
              shared[i] = a[i - 1];
              barrier(CLK_LOCAL_MEM_FENCE);
              a[i + 1] = shared[i] + 10 + vload4(0, a + 2).x + none[i];
              barrier(CLK_GLOBAL_MEM_FENCE);
              if (i == 0) a[0] = a[1L << 40] += 5;
            }""")
            pool = buffer([7] * 96)
            launch(kernel(program), [part(pool, 128, 16), Local(14), c_void_p()], [4], [4])
            print(*read(pool)[31:37])
        ''')
        self.assertEqual(result.stdout, "7.0 5.0 10.0 17.0 17.0 7.0\n")
        self.assertCountEqual(
            messages(result),
            [
                'read at index -1 is out of bounds for "a" with 4 elements',
                'read at indices 2 to 5 is out of bounds for "a" with 4 elements',
                'read at index 0 is out of bounds for "none" with 0 elements',
                'write at index 4 is out of bounds for "a" with 4 elements',
                'write at index 1099511627776 is out of bounds for "a" with 4 elements',
                *(
                    f'{access} at index 3 is out of bounds for "shared", which has 14 bytes: room'
                    " for 3 elements of 4 bytes"
                    for access in ("read", "write")
                ),
            ],
        )

    def test_a_buffer_that_is_smaller_than_one_element_gives_both_sizes(self):
        result = self.checked("""
            source = "typedef struct { int n[10]; } T; kernel void k(global T* t) { t->n[9] = 1; }"
            launch(kernel(build(source)), [buffer([0] * 8)], [1]); finish()
        """)
        sizes = "which has 32 bytes, and one element needs 40"
        said = f'write at index 0 is out of bounds for "t", {sizes}'
        self.assertEqual(messages(result), [said])

    def test_the_report_comes_at_whichever_wait_is_next(self):
        waits = [
            "finish()",
            'call("WaitForEvents", 1, byref(done))',
            "read(out)",
            'make("EnqueueMapBuffer", queue, out, 1, 1, 0, 4, 0, None, None)',
            'call("Flush", queue)\nwhile any(info("GetEventInfo", done, 0x11D3)): pass',
        ]
        if DRIVER == "pocl":  # Another driver may copy the bytes and return before the kernel ends.
            waits.append('call("EnqueueWriteBuffer", queue, out, 1, 0, 4, b"abcd", 0, None, None)')
        for wait in waits:
            with self.subTest(wait):
                body = (
                    f"done = launch(fill, [out, 1], [8])\n{wait}\nimport os\nos.write(2, b'after')"
                )
                result = self.checked(FILL + re.sub("(?m)^", "    ", body + "\nos._exit(0)"))
                self.assertRegex(
                    result.stderr, r"(?s)\Aplainfault: error: write at index 8 .*after"
                )

    def test_a_wait_does_not_hang_on_later_work_that_is_held_back(self):
        result = self.checked(
            FILL
            + """
    gate = make("CreateUserEvent", context)
    first = launch(fill, [out, 1], [8])
    launch(fill, [out, 2], [8], after=gate)
    call("WaitForEvents", 1, byref(first))
    import os; os.write(2, b"after")
    call("SetUserEventStatus", gate, 0); finish()
"""
        )
        self.assertRegex(result.stderr, r"(?s)failed   once.*after")
        self.assertEqual(result.record["faults"][0]["count"], 3)

    @unittest.skipIf(DRIVER == "rusticl", "Rusticl 22 hangs when a callback asks of its own event")
    def test_a_program_that_waits_only_through_a_callback_is_told_at_exit(self):
        result = self.checked(
            FILL
            + """
    import threading, time
    ended = threading.Event()
    def on_end(event, status, data):
        info("GetEventInfo", c_void_p(event), 0x11D3)
        ended.set()
    callback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)(on_end)
    call("SetEventCallback", launch(fill, [out, 1], [8]), 0, callback, None)
    call("Flush", queue); ended.wait(); time.sleep(0.1)
"""
        )
        self.assertEqual(result.faults, FAULT)

    def test_repeats_from_many_launches_and_threads_are_folded_and_counted(self):
        result = self.checked(
            FILL
            + """
    import threading
    def work():
        own = make("CreateCommandQueue", context, device, 0)
        function, to = make("CloneKernel", fill), buffer([0] * 8)
        for turn in range(50):
            launch(function, [to, turn % 2], [8], on=own)
        call("Finish", own); call("ReleaseCommandQueue", own)
    threads = [threading.Thread(target=work) for _ in range(3)]
    [each.start() for each in threads]; [each.join() for each in threads]
"""
        )
        self.assertEqual(result.stderr.count("error:"), 1)
        printed = result.stderr.split("  failed   ")[1].split()[0].replace("once,", "1")
        self.assertEqual(
            result.summary,
            "plainfault: checked 1 of 1 OpenCL program for out-of-bounds accesses\n"
            "  found    75 at 1 site\n"
            f'  again    {75 - int(printed)} more times in later launches of "k", at <source>:2\n',
        )

    def test_a_global_offset_counts(self):
        result = self.checked(FILL + "    launch(fill, [out, 0], [4], offset=[5]); finish()")
        self.assertIn("failed   once, in work-item (8, 0, 0)", result.stderr)

    def test_only_a_status_of_zero_is_changed_and_a_flag_says_to_what(self):
        self.assertEqual(self.checked(FAULTY + "    exit(5)").returncode, 5)
        self.assertEqual(self.checked(FAULTY, "--fault-status", "0").returncode, 0)

    def test_checks_can_be_turned_off(self):
        result = self.checked(FILL + "    launch(fill, [out, 0], [8]); finish()", "--no-bounds")
        programs = result.record["programs"]
        self.assertEqual((programs["checked"], programs["unchecked"]), (0, 0))
        self.assertEqual(programs["reasons"], "no kernel was checked, since --no-bounds was given")
        self.assertFalse((self.folder / "cache/plainfault").exists())

    def test_a_suppressed_fault_is_counted_and_does_not_fail_the_run(self):
        rules = self.folder / "rules"
        rules.write_bytes(b"\xef\xbb\xbf# known\r\n\r\nKernel=k buffer=o* access=WRITE line=2\r\n")
        result = self.checked(FAULTY, "--suppressions", rules)
        self.assertEqual((result.faults, result.returncode), ([], 0))
        self.assertIn("  found    none; 1 site suppressed\n", result.summary)
        rules.write_bytes(b"kernel=other\r# known\rkernel=k\r")
        self.assertEqual(self.checked(FAULTY, "--suppressions", rules).faults, [])
        rules.write_text("kernel=k access=read\nkernel=other")
        self.assertEqual(self.checked(FAULTY, "--suppressions", rules).faults, FAULT)

    def test_a_bad_suppression_stops_the_run_before_it_starts(self):
        (self.folder / "rules").write_text("kernel=k\nbufer=out\n")
        for name, message in [
            ("absent", "cannot read absent: No such file or directory"),
            (".", "cannot read .: Is a directory"),
            (
                "rules",
                'rules:2: cannot use "bufer=out": a rule is FIELD=PATTERN for one or more of '
                "kernel, function, file, line, buffer and access, each at most once",
            ),
        ]:
            words = ["run", "--suppressions", name, "--", "echo", "ran"]
            result = self.execute(os.environ["PLAINFAULT"], *words)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertRegex(result.stderr, rf"\Aplainfault: (error: )?{re.escape(message)}\n\Z")

    def test_source_is_shown_as_text_whatever_its_line_ends(self):
        result = self.checked(r"""
            text = "\ufeffkernel void k(global int* a) {\r\n\r\n  a[9] = 1; // \x1b[31m\r\n}"
            launch(kernel(build(text)), [buffer([0])], [1]); finish()
        """)
        self.assertIn("<source>:3\n  source   a[9] = 1; // \\x1b[31m\n", result.stderr)


if __name__ == "__main__":
    unittest.main()
