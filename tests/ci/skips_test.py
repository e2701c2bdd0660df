"""The scripts in scripts/ci, on a small project of their own."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
HEADING = "error: these were skipped. If one should be, add it to .ci/expected-skips.txt:\n"
UNITTEST = """\
import unittest
class Suite(unittest.TestCase):
    def test_passes(self): print("text " * 1000)
    @unittest.skip("it's late")
    def test_skips(self): pass
unittest.main()
"""
GOOGLETEST = """\
[ RUN      ] Suite.Skips
a_test.cpp:3: Skipped
there is no device
[  SKIPPED ] Suite.Skips (0 ms)
[  SKIPPED ] 1 test, listed below:
"""
PYTEST = """\
SKIPPED [2] a_test.py:7: could not import 'x': No module named 'x'
3 passed, 2 skipped in 0.51s
"""


class Project(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        shutil.copytree(CHECKOUT / "scripts/ci", self.folder / "scripts/ci")
        (self.folder / ".ci").mkdir()
        self.write(".ci/expected-skips.txt", "")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def call(self, *command):
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        return done.returncode, done.stdout

    def run_tests(self, extra="", **scripts):
        """Each test is a shell script. Gives the exit status, and the names of those that ran."""
        lines = ["cmake_minimum_required(VERSION 3.21)", "project(small NONE)", "enable_testing()"]
        for name, script in scripts.items():
            command = f"sh -c [[cd ..; echo {name} >>ran; {script}]]"
            lines.append(f"add_test(NAME {name} COMMAND {command})")
            lines.append(f"set_tests_properties({name} PROPERTIES SKIP_RETURN_CODE 77)")
        self.write("CMakeLists.txt", "\n".join([*lines, extra]))
        self.write("ran", "")
        self.assertEqual(self.call("cmake", "-B", "build")[0], 0)
        once = sys.executable, "scripts/ci/once.py", "results"
        status, _ = self.call(*once, "--test-dir", "build", "-j2")
        return status, sorted((self.folder / "ran").read_text().split())

    def skips(self):
        return self.call(sys.executable, "scripts/ci/skips.py", "results", "build")

    def test_only_new_and_changed_tests_run_again(self):
        self.assertEqual(self.run_tests(b="true", d="true"), (0, ["b", "d"]))
        self.assertEqual(self.run_tests(b="true", d="true"), (0, []))
        costly = "set_tests_properties(e PROPERTIES COST 9)"
        tests = {"a": "true", "b": "true", "c": "true", "d": "true; true", "e": "true"}
        self.assertEqual(self.run_tests(costly, **tests), (0, ["a", "c", "d", "e"]))
        varied = "set_tests_properties(b PROPERTIES ENVIRONMENT SEEDS=12)"
        self.assertEqual(self.run_tests(varied, **tests), (0, ["b"]))
        self.assertEqual(self.skips(), (0, ""))

    def test_failure_is_passed_on(self):
        self.assertEqual(self.run_tests(a="true", b="false"), (8, ["a", "b"]))

    def test_skip_is_forgiven_if_the_test_runs_once_its_package_is_there(self):
        script = "test -e package || { echo skipped: no package; exit 77; }"
        self.assertEqual(self.run_tests(a=script), (0, ["a"]))
        self.assertEqual(self.skips(), (1, f"{HEADING}a: no package\n"))
        self.write("package", "")
        self.assertEqual(self.run_tests(a=script), (0, ["a"]))
        self.assertEqual(self.skips(), (0, ""))

    def test_each_kind_of_skip_is_named_until_it_is_listed(self):
        for name, text in ("u.py", UNITTEST), ("g.txt", GOOGLETEST), ("p.txt", PYTEST):
            self.write(name, text)
        self.run_tests(
            'message(STATUS "plainfault: leaving out a part (Debian: x)")\n'
            "set_tests_properties(disabled PROPERTIES DISABLED ON)",
            disabled="true",
            googletest="cat g.txt",
            pytest="cat p.txt",
            quiet=f"{sys.executable} u.py",
            unittest=f"{sys.executable} -u u.py -v",
        )
        lines = [
            "configure: leaving out a part (Debian: x)\n",
            "disabled: Disabled\n",
            "googletest: there is no device\n",
            "pytest: could not import 'x': No module named 'x'\n",
            "quiet: it gave no reason (unittest needs -v, and pytest -rs)\n",
            "unittest: it's late\n",
        ]
        self.assertEqual(self.skips(), (1, HEADING + "".join(lines)))
        self.write(".ci/expected-skips.txt", "".join(lines[:-1]) + "other: *\n")
        self.assertEqual(self.skips(), (1, HEADING + lines[-1]))
        self.write(".ci/expected-skips.txt", "".join(lines[:-1]) + "u*: it's *\n")
        self.assertEqual(self.skips(), (0, ""))

    def test_run_with_no_results_fails(self):
        self.assertEqual(self.skips(), (1, "error: results has no results, so no test has run\n"))


if __name__ == "__main__":
    unittest.main()
