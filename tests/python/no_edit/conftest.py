import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import plainfault
import pytest

# The GPU kit has the command beside its tests.
COMMAND = Path(os.environ.get("PLAINFAULT_BUILD_DIR", Path(__file__).parents[3]), "bin/plainfault")


class Ran(NamedTuple):
    status: int
    output: str
    errors: str
    record: plainfault.Record


@pytest.fixture
def run(tmp_path):
    """Runs Python under the command, in a folder that holds `source` as program.py."""

    def run(*arguments, source="", options=(), **variables):
        (tmp_path / "program.py").write_text(source)
        done = subprocess.run(
            [COMMAND, "run", "-o", "run.json", *options, "--", sys.executable, "-B", *arguments],
            cwd=tmp_path,
            env={**os.environ, "OMP_NUM_THREADS": "1", **variables},
            capture_output=True,
            text=True,
        )
        print(done.stdout, done.stderr)
        errors = re.sub(r"/\S*/(\w+\.py)", r"\1", done.stderr)
        return Ran(
            done.returncode, done.stdout, errors, plainfault.load_record(tmp_path / "run.json")
        )

    return run


@pytest.fixture
def status_of_report(tmp_path):
    """Of `report --fault-status 3`, on the record of the last run."""
    command = [COMMAND, "report", "--fault-status", "3", tmp_path / "run.json"]
    return lambda: subprocess.run(command, stdout=subprocess.DEVNULL).returncode
