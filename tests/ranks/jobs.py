"""Makes the records of jobs, and runs the command on them."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

MIB = 1 << 20
# As PyTorch 2.16 words them, less its advice.
CLOSED = "RuntimeError: [gloo/transport/tcp/pair.cc:561] Connection closed by peer [10.0.0.2]:4933"
TIMEOUT = "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 500ms for recv"


def fault(message, time, fatal=True, kind="exception", **fields):
    return {"kind": kind, "message": message, "time": time, "fatal": fatal, **fields}


def ledger(device="cpu", **mib):
    """One whose peak has a site for each of `mib`."""
    amounts = {label: {"bytes": size * MIB, "count": 1} for label, size in mib.items()}
    sites = [{"label": label, "at_peak": amount} for label, amount in amounts.items()]
    peak = {"bytes": sum(mib.values()) * MIB, "count": len(mib)}
    return {"device": {"name": device}, "totals": {"peak": peak}, "sites": sites}


def rank(number, *parts, ended=10.0, **fields):
    """`parts` are its faults and ledgers. By default it exits with 1 after a fatal fault."""
    if ended is not None and "signal" not in fields:
        fields.setdefault("exit_status", int(any(part.get("fatal") for part in parts)))
    return {"rank": number, "started": 1.0, "ended": ended, "parts": parts, **fields}


def machine(host, world_size, *ranks, clock=0.0, job="29500", launcher="torchrun", **program):
    """The record of a launcher's run. `clock` is added to each time in it."""

    def timed(fields):
        times = {"time", "started", "stopped", "ended"} & {k for k, v in fields.items() if v}
        return fields | {key: fields[key] + clock + 1.7e9 for key in times}

    faults, ledgers, entries = [], [], []
    for index, given in enumerate(ranks):
        name = f"{host}:{100 + index}"
        for part in given["parts"]:
            (faults if "kind" in part else ledgers).append(timed(part) | {"process": name})
        place = {"host": host, "launcher": launcher, "job": job, "world_size": world_size}
        entries.append(timed(place | given | {"names": [name], "parts": None}))
    ends = [each["ended"] for each in ranks]
    ended = None if None in ends else max(ends, default=10) + 1
    program = timed({"host": host, "started": 1e-3, "ended": ended, **program})
    run = {"program": program, "ranks": entries, "saved": program["ended"] or clock + 1.7e9 + 5}
    return {"format": 1, "faults": faults, "memory": {"ledgers": ledgers}, "runs": [run]}


def alone(*arguments, **options):
    """The record of one rank that is a run of its own, as under mpirun."""
    record = machine(*arguments, **{"launcher": "mpirun", **options})
    (run,) = record["runs"]
    run["program"] = run.pop("ranks")[0]
    return record


class JobTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.records = self.folder / "records"

    def save(self, *records):
        self.records.mkdir(exist_ok=True)
        for record in records:
            number = len(list(self.records.iterdir()))
            (self.records / f"{number}.json").write_text(json.dumps(record))

    def command(self, *words):
        words = [os.environ["PLAINFAULT"], *words]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=120)

    def report(self, *options):
        """Its paragraphs."""
        result = self.command("report", "records", *options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout.removesuffix("\n").split("\n\n")

    def summary(self, *records):
        if records:
            self.save(*records)
        return self.report()[0].splitlines()
