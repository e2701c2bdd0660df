"""Fails for each skipped test, and each part left out of the build, that CI does not expect.

Usage: skips.py RESULTS BUILD, where once.py has filled the folder RESULTS.
"""

import re
import subprocess
import sys
from pathlib import Path

from results import load, unexpected


def left_out(build: str) -> list[str]:
    said = subprocess.check_output(["cmake", build], text=True)
    return re.findall(r"^-- plainfault: (.*(?:leaving out|will lack).*)", said, re.MULTILINE)


def main(folder: Path, build: str) -> int:
    results = load(folder)
    if not results:
        print(f"error: {folder} has no results, so no test has run")
        return 1
    skips = [("configure", left_out(build)), *((result.name, result.skips) for result in results)]
    lines = {f"{name}: {reason}" for name, reasons in skips for reason in unexpected(name, reasons)}
    if lines:
        print("error: these were skipped. If one should be, add it to .ci/expected-skips.txt:")
        print(*sorted(lines), sep="\n")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
