"""What each operator needs of its data, where a GPU would assert or go out of bounds.

A rule takes its operator's arguments and gives checks. It gives none for a dtype that PyTorch
rejects. The parameters that it names are the operands of its report.
"""

from . import indexing, losses, segments, values
from .indexing import SELECT
from .rule import RULES, Rule

__all__ = ["RULES", "SELECT", "Rule", "indexing", "losses", "segments", "values"]
