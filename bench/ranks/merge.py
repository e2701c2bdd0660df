"""Times `report` on a folder of 1,024 ranks' records, against the target of 10 s and 1 GiB.

python3 bench/ranks/merge.py build/bin/plainfault [RANKS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/page"))
sys.path.insert(0, str(Path(__file__).parents[2] / "tests/ranks"))
from jobs import CLOSED, alone, fault, rank
from records import crowded_ledger

ROUNDS = 3
MOST_SECONDS, MOST_MIB = 10, 1024


def write_job(folder: Path, ranks: int, has_stacks: bool) -> None:
    """Each ledger has all that a record lists by default: 1,000 allocations and 512 samples."""
    ledger = crowded_ledger(1000, 1000)
    for site in [] if has_stacks else ledger["sites"]:
        site |= {
            "file": "/lib/site-packages/models/modeling.py",
            "line": site.pop("stack")[0]["line"],
        }
    for number in range(ranks):
        ledger["totals"]["peak"] = {"bytes": (1 << 30) + (number << 20), "count": 1000}
        trouble = fault("ValueError: bad", 5) if number == ranks // 3 else fault(CLOSED, 6)
        record = alone(f"node{number // 8}", ranks, rank(number, trouble, ledger))
        (folder / f"{number}.json").write_text(json.dumps(record, separators=(",", ":")))


def measure(*command: str) -> tuple[float, float, float]:
    """Gives the seconds that passed, the processor's seconds, and the most resident MiB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(plainfault: str, ranks: str = "1024") -> None:
    for name, has_stacks in ("lines", False), ("stacks", True):
        with tempfile.TemporaryDirectory() as scratch:
            write_job(Path(scratch), int(ranks), has_stacks)
            report = subprocess.check_output([plainfault, "report", scratch], text=True)
            assert report.startswith(f"rank {int(ranks) // 3} of {ranks} failed first"), report
            size = Path(scratch, "0.json").stat().st_size
            for form, options in ("text", []), ("page", ["--html", f"{scratch}/job.html"]):
                rounds = [measure(plainfault, "report", scratch, *options) for _ in range(ROUNDS)]
                seconds, processor, mib = map(statistics.median, zip(*rounds))
                verdict = "" if seconds < MOST_SECONDS and mib < MOST_MIB else "  misses the target"
                print(
                    f"{name:<7}{size / 1e6:.2f} MB each, as {form}: {seconds:.1f} s, "
                    f"{processor:.1f} s of processor time, {mib:.0f} MiB{verdict}"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
