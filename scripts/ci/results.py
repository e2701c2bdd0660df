"""What each test skipped, and whether .ci/expected-skips.txt allows that."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

EXPECTED = Path(__file__).resolve().parents[2] / ".ci/expected-skips.txt"

GOOGLETEST = re.compile(r": Skipped\n(.*)")
PYTEST = re.compile(r"^SKIPPED \[\d+\] \S+?:(?:\d+:)? (.*)", re.MULTILINE)
UNITTEST = re.compile(r"(?:^| \.\.\. )skipped ['\"](.*)['\"]$", re.MULTILINE)
# How each counts its skips, which shows a run that did not print their reasons.
TOTALS = {
    GOOGLETEST: re.compile(r"^\[  SKIPPED \] \d+ tests?,", re.MULTILINE),
    PYTEST: re.compile(r"\b\d+ skipped\b.* in \d+\.\d+s"),
    UNITTEST: re.compile(r"^(OK|FAILED) \(.*skipped=\d+", re.MULTILINE),
}
NO_REASON = "it gave no reason (unittest needs -v, and pytest -rs)"


@dataclass
class Result:
    name: str
    folder: str
    identity: str
    skips: list[str]


def skip_reasons(output: str, ran: bool) -> list[str]:
    """The reasons in a test's output. `ran` is false if CTest counts the whole test as skipped."""
    reasons = []
    for pattern, total in TOTALS.items():
        reasons += pattern.findall(output) or ([NO_REASON] if total.search(output) else [])
    if not ran and not reasons:
        reasons = output.strip().splitlines()[-1:] or [NO_REASON]
    return sorted({reason.removeprefix("skipped: ") for reason in reasons})


def unexpected(name: str, reasons: list[str]) -> list[str]:
    lines = EXPECTED.read_text(encoding="utf-8").splitlines()
    patterns = [re.escape(line).replace(r"\*", ".*") for line in lines if not line.startswith("#")]
    return [r for r in reasons if not any(re.fullmatch(p, f"{name}: {r}") for p in patterns)]


def load(folder: Path) -> list[Result]:
    file = folder / "results.json"
    return [Result(**fields) for fields in json.loads(file.read_bytes())] if file.exists() else []


def save(folder: Path, results: list[Result]) -> None:
    """Adds to what is saved. A test's result replaces its earlier one."""
    again = {(result.folder, result.name) for result in results}
    kept = [result for result in load(folder) if (result.folder, result.name) not in again]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps([*map(asdict, kept + results)], indent=1))
