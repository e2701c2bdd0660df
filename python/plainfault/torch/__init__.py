"""Explains the errors of a PyTorch model, with no change to it: `with explain(model): ...`."""

# First, since under `plainfault run` PyTorch's import ends by importing the modules below.
import torch as _torch  # noqa: F401

from ._accelerator_error import (
    AcceleratorDataError,
    AcceleratorError,
    AcceleratorIndexError,
    IndexFault,
    NotFiniteError,
)
from ._explain import Explanation, explain
from ._export import memory_snapshot

__all__ = [
    "AcceleratorDataError",
    "AcceleratorError",
    "AcceleratorIndexError",
    "Explanation",
    "IndexFault",
    "NotFiniteError",
    "explain",
    "memory_snapshot",
]

Explanation.__module__ = __name__
