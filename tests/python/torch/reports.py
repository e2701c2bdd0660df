"""Catches an error, and makes its text the same on every machine."""

import linecache
import re
from pathlib import Path

import pytest
from plainfault.torch import explain


def _place(match):
    file = Path(__file__).with_name(match[1])
    if not file.exists():
        return f"{match[1]}:N"
    _, marked, mark = linecache.getline(str(file), int(match[2])).rpartition("  # ")
    return f"<{mark.strip()}>" if marked else f"{match[1]}:{match[2]}"


def text(error):
    """A line of a test becomes the comment at its end, and a library's loses its number."""
    shortened = str(error).replace(str(Path(__file__).parent), "")
    return re.sub(r"\S*/(\w+\.py):(\d+)", _place, shortened)


def added(error):
    """The lines that a rejection has gained. PyTorch's own differ between versions and devices."""
    return re.sub(r"(?s)^.*?\n(?=  (from|with|at) )", "", text(error), count=1)


def failure(kind, model, run, **options):
    """The error, of exactly this type, that leaves a block."""
    with pytest.raises(kind) as caught, explain(model, **options):
        run()
    assert caught.type is kind, caught.type
    return caught.value


def live(explanation, device="cpu"):
    """Bytes by label."""
    labels = {}
    for ledger in explanation.record.ledgers:
        for site in ledger.sites if ledger.device.name == device else []:
            if site.live.bytes:
                labels[site.label] = labels.get(site.label, 0) + site.live.bytes
    return labels
