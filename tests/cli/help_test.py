"""--help is enough to use each command. Usage: help_test.py PLAINFAULT."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PLAINFAULT = Path(sys.argv.pop(1))
# What an example names, and only its reader has.
READERS_OWN = re.compile(r"firmware\.elf|gather\.raw|opencl:0")


def help_of(*command):
    return subprocess.check_output([PLAINFAULT, *command, "--help"], text=True)


def section(text, heading):
    """The indented lines under a heading."""
    found = re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    return found[1].splitlines() if found else []


COMMANDS = [line.split()[0] for line in section(help_of(), "Subcommands")]


class Help(unittest.TestCase):
    def test_first_page_leads_to_the_others(self):
        self.assertIn("run", COMMANDS)
        self.assertIn("`plainfault SUBCOMMAND --help` gives", help_of())

    def test_every_argument_is_described_within_100_columns(self):
        for command in COMMANDS:
            with self.subTest(command):
                text = help_of(command)
                self.assertEqual([line for line in text.splitlines() if len(line) > 100], [])
                lines = section(text, "Positionals") + section(text, "Options")
                entries = re.split(r"\n(?=  \S)", "\n".join(lines))
                self.assertEqual([e for e in entries if not re.search(r"\S\s{2,}\S", e)], [])

    def test_status_of_a_wrong_option_is_listed(self):
        for command in COMMANDS:
            with self.subTest(command):
                result = subprocess.run([PLAINFAULT, command, "--wrong"], capture_output=True)
                self.assertRegex(
                    "\n".join(section(help_of(command), "Exit status")),
                    rf"(?m)^  {result.returncode} +an option is wrong",
                )

    def test_examples_work(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        Path(folder.name, "log.txt").touch()
        Path(folder.name, "app").write_text("#!/bin/sh\n")
        Path(folder.name, "app").chmod(0o755)
        settings = {"PATH": f"{PLAINFAULT.parent}:{os.environ['PATH']}"}
        # `run` saves the record that `report` shows.
        for command in sorted(COMMANDS, key=lambda name: name != "run"):
            lines = section(help_of(command), "Examples")
            examples = [line for line in lines if line.startswith(f"  plainfault {command}")]
            self.assertNotEqual(examples, [], command)
            for example in examples:
                with self.subTest(example):
                    result = subprocess.run(
                        example,
                        shell=True,
                        cwd=folder.name,
                        env=os.environ | settings,
                        capture_output=True,
                        text=True,
                    )
                    if result.returncode != 0:
                        absent = READERS_OWN.search(example)
                        self.assertTrue(absent, result.stderr)
                        self.assertIn(absent[0], result.stderr)
                        self.assertNotIn("Run with --help", result.stderr)


if __name__ == "__main__":
    unittest.main()
