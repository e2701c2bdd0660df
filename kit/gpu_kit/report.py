"""The table, and the files that are saved."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from .part import Outcome

PROBLEMS_SHOWN = 3


def table(outcomes: Sequence[Outcome]) -> str:
    rows = [("part", "result", "time", "device", "")]
    for outcome in outcomes:
        problems = list(dict.fromkeys(outcome.findings.problems))
        notes = outcome.findings.notes + problems[:PROBLEMS_SHOWN]
        if len(problems) > PROBLEMS_SHOWN:
            notes.append(f"and {len(problems) - PROBLEMS_SHOWN} more")
        first, *rest = notes or [""]
        time = f"{outcome.seconds:.0f} s"
        rows.append((outcome.part.name, outcome.result.value, time, outcome.device, first))
        rows += [("", "", "", "", note) for note in rest]
    widths = [max(len(cell) for cell in column) for column in zip(*rows)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)) for row in rows)
    return "".join(line.rstrip() + "\n" for line in lines)


def last_words(outcomes: Sequence[Outcome], rehearsing: bool) -> str:
    if bad := [outcome.part.name for outcome in outcomes if outcome.result.is_bad]:
        return f"{len(bad)} of {len(outcomes)} parts did not pass: {', '.join(bad)}."
    if rehearsing:
        return "The rehearsal passed. It says nothing of a GPU."
    return "Every part that ran has passed on the GPU."


def _section(outcome: Outcome, lines: Sequence[str]) -> str:
    heading = f"==== {outcome.part.name}: {outcome.result.value}, on {outcome.device}"
    return "\n".join([heading, *lines, "", ""])


def save(folder: Path, machine: str, summary: str, outcomes: Sequence[Outcome]) -> None:
    """Four files, however many parts there are. Each call replaces them."""
    records = [
        {
            "part": each.part.name,
            "result": each.result.name,
            "device": each.device,
            "seconds": round(each.seconds, 1),
            "notes": each.findings.notes,
            "problems": each.findings.problems,
        }
        for each in outcomes
    ]
    figures = (_section(each, each.findings.figures) for each in outcomes if each.findings.figures)
    texts = {
        "summary.txt": summary,
        "figures.txt": "".join(figures),
        "log.txt": machine + "".join(_section(each, each.log) for each in outcomes),
        "results.json": json.dumps(records, indent=2) + "\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
