"""Times the page of a record that lists a million live allocations.

build/venv/bin/python bench/page/million.py build/bin/plainfault [ALLOCATIONS SITES]
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/page"))
from records import crowded_ledger, record_of

ROUNDS = 3

# Gives the seconds from an action, or from the start of loading, until its result is on screen.
UNTIL_PAINTED = """async ([selector, typed]) => {
  const start = selector ? performance.now() : 0;
  const target = selector && document.querySelector(selector);
  if (typed) Object.assign(target, {value: typed}).dispatchEvent(new Event("input"));
  else if (target) target.click();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""

FIRST_SHOWN = """() => new Promise((done) => new PerformanceObserver((list) =>
  done(list.getEntries().at(-1).startTime / 1000)
).observe({type: "largest-contentful-paint", buffered: true}))"""

ACTIONS = {
    "finish loading": ["", ""],
    "zoom the holders": [".children .children .bar", ""],
    "list the live allocations": ["#table .choice :last-child", ""],
    "sort by size": ["#table th:nth-child(3) button", ""],
    "sort by label": ["#table th:nth-child(1) button", ""],
    "sort by place": ["#table th:nth-child(2) button", ""],
    "filter": ["#table input", "tensor.12"],
}


def main(plainfault: str, allocations: str = "1000000", sites: str = "10000") -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        record, page = Path(scratch, "record.json"), Path(scratch, "page.html")
        ledger = crowded_ledger(int(allocations), int(sites))
        record.write_text(json.dumps(record_of([], [ledger]), separators=(",", ":")))
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            for name, options in ("report", []), ("report --html", ["--html", str(page)]):
                start = time.perf_counter()
                command = [plainfault, "report", str(record), *options]
                subprocess.run(command, check=True, capture_output=True)
                seconds[name].append(time.perf_counter() - start)
            tab = browser.new_page()
            tab.goto(page.as_uri())
            seconds["first screen"].append(tab.evaluate(FIRST_SHOWN))
            for name, action in ACTIONS.items():
                seconds[name].append(tab.evaluate(UNTIL_PAINTED, action))
            tab.close()
        print(
            f"record {record.stat().st_size / 1e6:.1f} MB, page {page.stat().st_size / 1e6:.1f} MB"
        )
    for name, times in seconds.items():
        print(f"{name:<28}{statistics.median(times):6.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
