"""Real failures to allocate on the host."""

# ruff: noqa: E501

import contextlib
import gc
import mmap
import pickle
import re
import sys
from pathlib import Path

import pytest
import torch
from plainfault import Verdict
from plainfault.torch import _host, explain
from reports import failure, text
from torch import nn

MIB, GIB = 1 << 20, 1 << 30
pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the host's memory is read in /proc"
)


class Distances(nn.Module):
    def forward(self, points):
        return points[:, None] - points[None]  # pairs


def test_real_failure_keeps_its_type_and_gains_the_diagnosis():
    model = nn.Sequential(Distances())

    def run():
        model(torch.zeros(1).expand(1 << 24))  # call

    error = failure(RuntimeError, model, run)
    assert error.diagnosis.verdict == Verdict.never_fits
    assert pickle.loads(pickle.dumps(error)).diagnosis == error.diagnosis
    original, *added = text(error).splitlines()
    assert "DefaultCPUAllocator: can't allocate memory" in original
    # The other figures are this machine's.
    assert re.fullmatch(
        r"""cannot allocate float32\(16777216, 16777216\): it needs 1.0 PiB, and the device has .* in all(
  cap      .*)?
  short    by .*; freeing memory will not help(
  also     it needs 1.0 PiB, and the budget of .*)?
  fits     with axis 0 <= \d+, or with axis 1 <= \d+
  from     sub of self float32\(16777216, 1\) and other float32\(1, 16777216\), which broadcast to this shape
  at       <pairs>, in "0"
  in use   .*
  module   Distances
  model    Sequential, called at <call>, with input float32\(16777216\)""",
        "\n".join(added),
    )


def test_real_failure_outside_any_operation_is_explained():
    error = failure(RuntimeError, None, lambda: torch.UntypedStorage(1 << 50))
    assert error.diagnosis.verdict == Verdict.never_fits
    assert error.diagnosis.bytes == 1 << 50


@contextlib.contextmanager
def ulimit(name, field, room):
    import resource

    torch.ones(1, device="meta").frexp()  # This imports what looking into a failure needs.
    kind = getattr(resource, name)
    before = resource.getrlimit(kind)
    used = int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    resource.setrlimit(kind, (used + room, before[1]))
    try:
        with contextlib.suppress(OSError), mmap.mmap(-1, 2 * room, flags=mmap.MAP_PRIVATE):
            pytest.skip(f"this kernel does not enforce {name}")
        yield
    finally:
        resource.setrlimit(kind, before)


@pytest.mark.parametrize(
    ("name", "field", "option"), [("RLIMIT_AS", "VmSize", "-v"), ("RLIMIT_DATA", "VmData", "-d")]
)
def test_ulimit_is_named_with_the_holders_and_the_process_goes_on(name, field, option):
    gc.collect()
    forgotten, kept = torch.empty(GIB, dtype=torch.uint8), []
    with ulimit(name, field, GIB + 896 * MIB), explain():
        with pytest.raises(RuntimeError) as caught:
            while True:
                kept.append(torch.empty(1 << 26))  # kept
        kept.clear()
        assert torch.empty(1 << 26).nbytes < forgotten.nbytes
    assert caught.value.diagnosis.verdict == Verdict.budget
    report = text(caught.value)
    assert re.search(rf"\n  cap      .* GiB, set by ulimit {option} \({name}\)\n", report)
    assert " 1.8 GiB in 7 allocations, at <kept>\n" in report + "\n"
    assert ' "made outside the block" 1.0 GiB in ' in report


def test_result_that_was_freed_as_the_error_unwound_still_counts():
    x = torch.zeros(1).expand(64 * MIB)

    def run():
        torch.frexp(x)  # frexp

    with ulimit("RLIMIT_AS", "VmSize", 384 * MIB):
        error = failure(RuntimeError, None, run)
    assert error.diagnosis.verdict == Verdict.budget
    assert error.diagnosis.shortfall == pytest.approx(128 * MIB, rel=0.1)
    assert " 256.0 MiB in 1 allocation, at <frexp>" in text(error)


PAST_CGROUP = "cannot allocate float32(281474976710656): it needs 1.0 PiB, and the budget of 8.0 GiB has 1.0 GiB left"
CGROUPS = {
    "  cap      8.0 GiB, set by memory.max of the cgroup /jobs": {
        "proc/self/cgroup": "0::/jobs/7\n",
        "sys/fs/cgroup/jobs/7/memory.max": "max\n",
        "sys/fs/cgroup/jobs/memory.max": f"{8 * GIB}\n",
        "sys/fs/cgroup/jobs/memory.current": f"{8 * GIB}\n",
        "sys/fs/cgroup/jobs/memory.stat": f"anon {7 * GIB}\ninactive_file {GIB}\n",
    },
    "  cap      8.0 GiB, set by memory.limit_in_bytes of the cgroup /jobs": {
        "proc/self/cgroup": "5:cpu:/\n4:memory:/jobs/7\n",
        "sys/fs/cgroup/memory/jobs/memory.limit_in_bytes": f"{8 * GIB}\n",
        "sys/fs/cgroup/memory/jobs/memory.usage_in_bytes": f"{8 * GIB}\n",
        "sys/fs/cgroup/memory/jobs/memory.stat": f"inactive_file 0\ntotal_inactive_file {GIB}\n",
    },
}


@pytest.mark.parametrize("line", CGROUPS, ids=["v2", "v1"])
def test_cgroup_is_named_as_the_cap(line, tmp_path, monkeypatch):
    """These are copies of Linux's files, on a host that claims to have 4 PiB."""
    host = {"proc/meminfo": f"MemTotal: {1 << 42} kB\nMemAvailable: {1 << 41} kB\n"}
    for name, content in {**host, "proc/self/status": "", **CGROUPS[line]}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(_host, "ROOT", tmp_path)
    error = failure(RuntimeError, None, lambda: torch.empty(1 << 48))
    assert error.diagnosis.message.splitlines()[:2] == [PAST_CGROUP, line]


def test_error_that_quotes_another_is_not_diagnosed_again():
    def run():
        try:
            torch.empty(1 << 48)
        except RuntimeError as error:
            raise RuntimeError(f"step 3 failed: {error}") from None

    assert str(failure(RuntimeError, None, run)).count("\ncannot allocate ") == 1
