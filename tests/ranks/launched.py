"""Starts real jobs, on this machine's loopback alone."""

import os
import re
import subprocess

from jobs import JobTest

PLAINFAULT = os.environ["PLAINFAULT"]
RUN = [PLAINFAULT, "run", "--output-dir", "records"]
LAUNCHERS_OWN = re.compile(r"(SLURM|OMPI|PMIX?|MV2|TORCHELASTIC)_.*|(LOCAL_)?RANK|WORLD_SIZE")


def portable(text):
    """Puts names in place of what depends on the machine and the moment."""
    text = re.sub(r"on \S+, [\d.]+ s into", "on HOST, TIME into", text)
    text = re.sub(r'"records/\d{8}-\d{6}-.*-[0-9a-f]{6}\.json"', "FILE", text)
    return re.sub(r"process  \S+:\d+ \(\S+,", "process  HOST:PID (PROGRAM,", text)


class LaunchTest(JobTest):
    def start(self, *words, **variables):
        settings = {
            name: it for name, it in os.environ.items() if not LAUNCHERS_OWN.fullmatch(name)
        }
        process = subprocess.Popen(
            words,
            cwd=self.folder,
            env=settings | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process):
        """Gives its status and its stderr, which the collectors hold until they have saved."""
        errors = process.communicate(timeout=240)[1]
        return process.returncode, errors

    def report(self, *options):
        return [portable(paragraph) for paragraph in super().report(*options)]
