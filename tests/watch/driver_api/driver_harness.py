"""Runs the subject over the driver's double."""

import os
import re
import subprocess

from harness import SUBJECTS, RunTest


def marked_only(text):
    """Keeps of each frame only its mark, and of each stack only its first frame."""
    text = re.sub(
        r"((?:from|in|under|stack) +)(?:(?! from | in | under ).)*? \((<\w+>)\)", r"\1\2", text
    )
    return re.sub(r"(?m)^(  stack .*\n)( {11}.*\n)+", r"\1", text)


class DriverTest(RunTest):
    subject = SUBJECTS / "driver_subject"

    def play(self, options, script, fault="", compare=True, **variables):
        """Unless a limit is set, the program's own results must be as they are unwatched."""
        env = os.environ | {"CUDA_DOUBLE_FAULT": fault, **variables}
        result = super().play(options, script, env=env)
        if compare and "--memory-limit" not in options and "--fail-allocation" not in options:
            env["CUDA_DOUBLE_TRACE"] = os.devnull
            words = [self.subject, *script.split()]
            plain = subprocess.run(words, env=env, capture_output=True, text=True)
            self.assertEqual(result.stdout, plain.stdout)
        result.stderr = marked_only(result.stderr)
        return result

    def driver_folder(self):
        libraries = subprocess.check_output(["ldd", self.subject], text=True)
        return libraries.split("libcuda.so.1 => ")[1].split("/libcuda")[0]

    def ledgers(self):
        return {each["device"]["name"]: each for each in self.record()["memory"]["ledgers"]}

    def amounts(self, name):
        """In MiB, by device."""
        return {
            device.split()[0 if "cuda:" in device else 1]: each["totals"][name]["bytes"] / 2**20
            for device, each in self.ledgers().items()
        }
