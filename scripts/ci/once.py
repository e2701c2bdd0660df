"""Stands in for `ctest`, and leaves out each test that an earlier call has already run.

Usage: once.py RESULTS CTEST_ARGUMENT... It keeps what each test did in the folder RESULTS.
A test runs again if its command or environment has changed, or if it skipped what it should not
have, since a package may have been installed in between.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from results import Result, load, save, skip_reasons, unexpected

# By default CTest keeps 1 KiB of a test's output, and the skips may be anywhere in it.
WHOLE_OUTPUT = ["--test-output-size-passed", "99999999", "--test-output-size-failed", "99999999"]


def listed(arguments: list[str]) -> list[Result]:
    """Each test, in the order of CTest's numbers."""
    said = subprocess.check_output(["ctest", *arguments, "--show-only=json-v1"], text=True)
    tests = []
    for test in json.loads(said[said.index("{") :])["tests"]:
        properties = {item["name"]: item["value"] for item in test["properties"]}
        identity = json.dumps([test["name"], test.get("command"), properties.get("ENVIRONMENT")])
        tests.append(Result(test["name"], properties["WORKING_DIRECTORY"], identity, []))
    return tests


def run(arguments: list[str], numbers: list[int]) -> tuple[int, dict[str, list[str]]]:
    """CTest's exit status, and the skips of each test that it started."""
    with tempfile.TemporaryDirectory() as scratch:
        report = f"{scratch}/junit.xml"
        options = ["-I", ",".join(map(str, [0, 0, 0, *numbers])), "--output-junit", report]
        status = subprocess.run(["ctest", *arguments, *options, *WHOLE_OUTPUT]).returncode
        skips: dict[str, list[str]] = {}
        for case in ElementTree.parse(report).iter("testcase"):
            ran = case.get("status") in ("run", "fail")
            reasons = skip_reasons(case.findtext("system-out", ""), ran)
            skips.setdefault(case.attrib["name"], []).extend(reasons)
    return status, skips


def main(folder: Path, arguments: list[str]) -> int:
    tests = listed(arguments)
    done = {each.identity for each in load(folder) if not unexpected(each.name, each.skips)}
    due = {number: test for number, test in enumerate(tests, 1) if test.identity not in done}
    print(f"{len(tests) - len(due)} of {len(tests)} tests have already run", flush=True)
    if tests and not due:
        return 0

    status, skips = run(arguments, list(due))
    for test in due.values():
        test.skips = skips.get(test.name, ["CTest did not start it"])
    save(folder, list(due.values()))
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
