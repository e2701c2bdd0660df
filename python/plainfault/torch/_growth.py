"""How memory has grown over the steps of the main loop."""

from __future__ import annotations

from itertools import pairwise

from .. import Growth, Ledger, Request


def _growth_of(levels: list[int]) -> Growth:
    """As a ledger would measure it, if all of the memory were one site's."""
    ledger = Ledger()
    for step, level in enumerate(levels):
        if step:
            ledger.freed(0)
        ledger.allocated(0, Request("", level, file=""))
        ledger.next_step()
    return ledger.snapshot(0).sites[0].growth if levels else Growth()


def _end_of_set_up(levels: list[int]) -> int:
    """The level after the last early rise that is far larger than any of the later ones."""
    rises = [after - before for before, after in pairwise(levels[:-1])]
    half = (len(rises) + 1) // 2
    usual = max([0, *rises[half:]])
    return max((step + 1 for step in range(half) if rises[step] > 1.5 * usual), default=0)


def steady_growth(levels: list[int]) -> Growth:
    """Nothing, unless it has gone on lately. An optimizer's state appears in the first steps, and
    the last level has the inputs of the step that failed, so neither is evidence of a trend."""
    settled = _end_of_set_up(levels)
    for start in sorted({max(each, settled) for each in (0, 1, 2, len(levels) // 2)}):
        growth = _growth_of(levels[start:])
        if growth.steps and 4 * (levels[-2] - levels[-2 - growth.steps // 2]) >= growth.bytes:
            return growth
    return Growth()
