"""Checks the indices of a graph that torch.compile has compiled, before the graph runs.

The graph is left as it is, so it keeps its bits and its place in PyTorch's caches, and a refused
call has stored nothing. Only an index that cannot be computed twice is checked `inside` it.

`hook` is given each graph, `walk` runs it for a `tape` of its operators, and `ranges` proves
what indices it can. `plan` keeps the `steps` that compute the others. At each call, `region` tries
the quick `screen`, and otherwise has `replay` run those steps and the rules. `origin` finds a
step's line and module.

Only `hook` is imported before the program compiles something.
"""

from .hook import begin, end

__all__ = ["begin", "end"]
