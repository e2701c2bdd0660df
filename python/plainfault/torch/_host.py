"""How much memory Linux would give this process, and which cap stands in the way."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

if sys.platform == "linux":
    import resource

ROOT = Path("/")


class Cap(NamedTuple):
    bytes: int
    used: int
    name: str
    rest: str = "the rest of the process"
    """What to call the part of `used` that is not tensors."""


def _fields(file: Path, *names: str) -> int:
    found = dict(re.findall(r"^(\w+):?\s+(\d+)", file.read_text(), re.MULTILINE))
    return sum(int(found.get(name, 0)) for name in names)


def memory() -> tuple[int, int | None]:
    """The total and what is free, with swap; or 0 and None."""
    file = ROOT / "proc/meminfo"
    if not file.exists():
        return 0, None
    total, free = _fields(file, "MemTotal", "SwapTotal"), _fields(file, "MemAvailable", "SwapFree")
    return 1024 * total, 1024 * free


def caps() -> Iterator[Cap]:
    if sys.platform != "linux" or not (ROOT / "proc/self/status").exists():
        return
    for kind, field, name in (
        (resource.RLIMIT_AS, "VmSize", "ulimit -v (RLIMIT_AS)"),
        (resource.RLIMIT_DATA, "VmData", "ulimit -d (RLIMIT_DATA)"),
    ):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            yield Cap(limit, 1024 * _fields(ROOT / "proc/self/status", field), name)
    yield from _cgroup_caps()


def _cgroup_caps() -> Iterator[Cap]:
    groups = ROOT / "proc/self/cgroup"
    found = re.findall(r"^\d+:(memory|):(.*)", groups.read_text() if groups.exists() else "", re.M)
    for controller, path in found:
        old = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
        limit, usage, prefix = old if controller else ("memory.max", "memory.current", "")
        # In a container, the process's own group is often the root.
        for group in (Path(path), *Path(path).parents):
            folder = ROOT / "sys/fs/cgroup" / controller / os.path.relpath(group, "/")
            try:
                size, used = int((folder / limit).read_text()), int((folder / usage).read_text())
                files = (f"{prefix}active_file", f"{prefix}inactive_file")
                used -= _fields(folder / "memory.stat", *files)  # The kernel would reclaim these.
            except (OSError, ValueError):
                continue
            if size < 1 << 62:
                name = f"{limit} of the cgroup {group}"
                yield Cap(size, max(used, 0), name, "the rest of the cgroup")
