"""Records to make pages of."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "record/samples/record-1.json"
MIB = 1 << 20


def amount(sizes):
    return {"bytes": sum(sizes), "count": len(sizes)}


def record_of(faults=(), ledgers=()):
    return {"format": 1, "faults": list(faults), "memory": {"ledgers": list(ledgers)}}


def fault_at(file, line):
    return {"kind": "check", "message": f"failed in {file}", "file": str(file), "line": line}


def crowded_ledger(allocations, sites, seed=1):
    """A pool whose blocks are all live, each with a label of its own, under stacks of 16 calls."""
    chance = random.Random(seed)
    rows, segments, held = [], [], [[] for _ in range(sites)]
    for first in range(0, allocations, 1000):
        address = end = 0x7F00_0000_0000 + (first << 20)
        blocks, holes = [], []
        for number in range(first, min(first + 1000, allocations)):
            site, size = int(sites * chance.random() ** 4), 16 * chance.randint(1, 4096)
            holes.append(chance.choice([0] * 40 + [MIB]))
            end += holes[-1]
            rows.append({"handle": end, "bytes": size, "site": site, "label": f"tensor.{number}"})
            end += size
            blocks.append(size)
            held[site].append(size)
        segment = {"address": address, "bytes": end - address, "largest_hole": max(holes)}
        segments.append({**segment, "blocks": amount(blocks)})

    def stack(site):
        calls = [(depth, site >> depth) for depth in range(16)]
        return [{"function": f"f{d}", "file": f"level{d}.cpp", "line": n + 1} for d, n in calls]

    total = amount([row["bytes"] for row in rows])
    levels = [total["bytes"] * step // 512 for step in range(1, 513)]
    return {
        "totals": {"live": total, "peak": total, "allocations": allocations},
        "sites": [
            {"label": "tensor.#", "stack": stack(site), "allocations": len(sizes)}
            | {"live": amount(sizes), "at_peak": amount(sizes), "peak_bytes": sum(sizes)}
            for site, sizes in enumerate(held)
        ],
        "allocations": sorted(rows, key=lambda row: -row["bytes"]),
        "segments": segments,
        "timeline": [
            {"seconds": step / 10, "live_bytes": level, "high_bytes": level, "held_bytes": level}
            for step, level in enumerate(levels, 1)
        ],
    }


class PageTest(unittest.TestCase):
    """Runs the command in `self.folder`, which has `self.outside` around it."""

    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.outside = Path(scratch.name)
        self.folder = self.outside / "project"
        self.folder.mkdir()
        self.page = self.folder / "page.html"

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
        return path

    def report(self, *words):
        command = [os.environ["PLAINFAULT"], "report", *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)

    def make_page(self, record, *options):
        """Gives what the command said."""
        result = self.report(self.write("record.json", record), "--html", "page.html", *options)
        self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)
        return result.stderr
