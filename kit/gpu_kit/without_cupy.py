"""Usage: without_cupy SCRIPT. Runs it on the tests' stand-in for CuPy."""

import runpy
import sys
from pathlib import Path

from .job import KIT

if __name__ == "__main__":
    stand_ins = runpy.run_path(str(KIT / "tests/python/launchers/stand_ins.py"))
    sys.modules.update(stand_ins["cupy"](Path.cwd(), []))
    runpy.run_path(sys.argv[1])
