"""Finds where values first stopped being finite. A passing step pays only for a few reductions.

While a step runs, `tape` notes each outermost call of a module, and `outside` each function between
those calls, with `arguments` and `setting` keeping what it takes to repeat them. `watch` decides
when to wait for the reductions. If one is bad, `replay` repeats what led to it under `trace`, which
follows bad values from the operation that made them. `why` reads that operation's numbers, and
`report` words the fault.
"""

from .watch import FiniteChecks

__all__ = ["FiniteChecks"]
