"""What passes through the command, and what it refuses."""

# ruff: noqa: E501

import os
import pty
import select
import signal
import subprocess
import sys
import unittest

from harness import PLAINFAULT, RunTest, wait_until


class Wrapper(RunTest):
    def test_input_output_and_status_pass_through(self):
        result = self.wrap("-q", "sh", "-c", "cat; echo err >&2; exit 7", input="in\n")
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("in\n", "err\n", 7))

    def test_arguments_arrive_as_typed(self):
        words = ["[a,b]", "[]", "", "--", "--output", "-h", "run", "report", "a b", "++", "{}"]
        for separator in (["--"], []):
            printed = subprocess.check_output(
                [PLAINFAULT, "run", "-q", *separator, "printf", "<%s>", *words], text=True
            )
            self.assertEqual(printed, "".join(f"<{word}>" for word in words))

    def test_ends_by_the_signal_that_ended_the_program(self):
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGPIPE):
            result = self.wrap("-q", "sh", "-c", f"kill -{int(number)} $$")
            self.assertEqual(result.returncode, -number)

    def test_signals_reach_the_program(self):
        for name in ("TERM", "INT", "HUP", "USR1", "QUIT"):
            script = f"trap 'exit 5' {name}; echo ready; while :; do sleep 0.01; done"
            process = self.start(self.command("-q", "env", "--default-signal", "sh", "-c", script))
            process.stdout.readline()
            process.send_signal(getattr(signal, "SIG" + name))
            self.assertEqual(process.wait(60), 5)

    def test_control_c_arrives_once(self):
        script = (
            "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready');"
            "signal.sigwait([2]); exit(3 if signal.sigtimedwait([2], 0.3) is None else 4)"
        )
        pid, terminal = pty.fork()
        if pid == 0:
            os.execv(PLAINFAULT, self.command("-q", sys.executable, "-c", script))
        self.addCleanup(os.close, terminal)
        os.read(terminal, 100)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 3)

    def test_stops_and_continues_as_a_job(self):
        process = self.start(
            self.command("-q", "sh", "-c", "echo ready; cat"), preexec_fn=os.setpgrp
        )
        process.stdout.readline()
        process.send_signal(signal.SIGTSTP)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.communicate("on", 60)[0], "on")

    def test_stops_when_the_program_suspends_itself(self):
        command = self.command("-q", "sh", "-c", "kill -TSTP $$; cat")
        process = self.start(command, preexec_fn=os.setpgrp)
        wait_until(lambda: os.waitpid(process.pid, os.WUNTRACED | os.WNOHANG)[0])
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.communicate("on", 60)[0], "on")

    def test_goes_on_if_the_program_will_not_be_suspended(self):
        script = "trap 'exit 5' TSTP; echo ready; while :; do sleep 0.01; done"
        process = self.start(self.command("-q", "sh", "-c", script), preexec_fn=os.setpgrp)
        process.stdout.readline()
        process.send_signal(signal.SIGTSTP)
        self.assertEqual(process.wait(60), 5)

    def test_reader_sees_the_program_close_any_other_pipe(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        command = self.command(
            "-q", sys.executable, "-c", f"import os; os.close({writer}); input()"
        )
        self.start(command, pass_fds=[writer])
        os.close(writer)
        self.assertEqual(select.select([reader], [], [], 60)[0], [reader])
        self.assertEqual(os.read(reader, 1), b"")

    def test_record_can_go_to_an_inherited_descriptor(self):
        for folder in ("/dev/fd", "/proc/self/fd"):
            with self.output.open("w") as file:
                options = ["-q", "--output", f"{folder}/{file.fileno()}"]
                subprocess.check_call(
                    [PLAINFAULT, "run", *options, "true"], pass_fds=[file.fileno()]
                )
            self.assertEqual(self.record()["faults"], [])

    def test_page_may_not_replace_the_record(self):
        result = self.wrap("--html ./record.json", "echo", "ran", cwd=self.folder)
        message = (
            '--output and --html both name "./record.json", so the page would replace the record'
        )
        self.assertEqual(
            (result.stdout, result.stderr, result.returncode), ("", f"plainfault: {message}\n", 2)
        )

    def test_page_may_not_replace_an_earlier_record(self):
        result = self.wrap("--html earlier.json", "echo", "ran", cwd=self.folder)
        message = 'cannot write "earlier.json": --html names the page, and not a record'
        self.assertEqual(
            (result.stdout, result.stderr, result.returncode), ("", f"plainfault: {message}\n", 2)
        )

    def test_program_inherits_its_signals_and_descriptors_unchanged(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            os.close(0)

        for words in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            alone = subprocess.check_output(words, text=True, preexec_fn=prepare)
            self.assertEqual(self.wrap("-q", *words, preexec_fn=prepare).stdout, alone)

    def test_reader_sees_the_program_close_its_output(self):
        process = self.start(self.command("-q", "sh", "-c", "echo all; exec >&-; read line"))
        self.assertEqual(process.stdout.read(), "all\n")
        self.assertIsNone(process.poll())

    def test_killing_the_command_kills_the_program(self):
        process = self.start(self.command("-q", "sh", "-c", "echo ready; exec sleep 100"))
        process.stdout.readline()
        process.kill()
        self.assertEqual(process.communicate(timeout=60)[0], "")
        wait_until(self.output.exists)

    def test_says_why_it_may_have_seen_nothing(self):
        lines = self.wrap("", "true").stderr.splitlines()
        self.assertEqual(
            [line for line in lines if "was built without" not in line],
            [
                "plainfault: saw no CUDA, OpenCL or Vulkan call. That can be because the program",
                "  - made none: it uses HIP or the CPU, or must be told to use a GPU",
                "  - found no driver (try nvidia-smi, clinfo or vulkaninfo)",
                "  - links to an OpenCL or Vulkan driver directly, or finds by itself an OpenCL loader without layers,"
                " as NVIDIA's is",
                "  - imports a PyTorch older than 2.5, or one with TORCH_DEVICE_BACKEND_AUTOLOAD=0",
                "  - clears its environment, is setuid or 32-bit, or works in a container or a server",
            ],
        )
        self.assertEqual((self.record()["faults"], self.peak_and_live()), ([], (0, 0)))

    def test_program_that_cannot_start_gives_a_shells_status(self):
        for program, status, cause in (
            ("./missing", 127, "No such file or directory"),
            ("/", 126, "Permission denied"),
        ):
            result = self.wrap("", program)
            self.assertEqual(result.stderr, f'plainfault: cannot run "{program}": {cause}\n')
            self.assertEqual(result.returncode, status)

    def test_bad_options_are_refused_before_the_program_starts(self):
        size = (
            '--memory-limit needs a size above 0, such as 512m, 1.5G or 2GiB, and "{}" is not one'
        )
        count = '--fail-allocation counts from 1, and "{}" is not such a number'
        sizes = ["", "0", "-1", "G", "1.5", "1,5G", "1.2.3m", "2 gigs", "1e3", "nan", "9999999t"]
        cases = [("--memory-limit", text, size) for text in sizes]
        cases += [("--fail-allocation", text, count) for text in ("0", "-1", "2x", "9" * 30)]
        cases += [
            ("--html", "/", 'cannot write "{}": it is a folder'),
            ("--output", "/", 'cannot write "{}": it is a folder'),
            ("--output", "missing/a.json", 'cannot write "{}": No such file or directory'),
        ]
        for option, text, message in cases:
            result = subprocess.run(
                [PLAINFAULT, "run", option, text, "--", "echo", "ran"],
                capture_output=True,
                text=True,
            )
            expected = ("", f"plainfault: {message.format(text)}\n", 2)
            self.assertEqual((result.stdout, result.stderr, result.returncode), expected)


if __name__ == "__main__":
    unittest.main()
