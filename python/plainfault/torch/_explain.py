"""The `with` block."""

from __future__ import annotations

import numbers

import torch

from .. import Record, _core
from ._block import History, OpenBlock


def _limit_in_bytes(limit: object) -> int:
    if limit is None:
        return 0
    wanted = 'memory_limit must be a number of bytes above 0, or a size such as "8GiB"'
    if isinstance(limit, str):
        size: float = _core.parse_size(limit) or 0
    elif isinstance(limit, numbers.Real) and not isinstance(limit, bool):
        size = float(limit)
    else:
        raise TypeError(f"{wanted}, not {limit!r:.80}")
    if not 1 <= size < 2**63:
        raise ValueError(f"{wanted}, not {limit!r:.80}")
    return int(size)


class Explanation:
    """What explain() gives. It can be entered again once it has been left, and then starts anew."""

    def __init__(
        self, model: torch.nn.Module | None, limit: int, check_indices: bool, check_finite: bool
    ) -> None:
        self._settings = (model, limit, check_indices, check_finite)
        self._block: OpenBlock | None = None
        self._history: History | None = None

    def __enter__(self) -> Explanation:
        if self._block is not None:
            raise RuntimeError("this block is already open: call explain() again for another")
        block = OpenBlock(*self._settings)
        self._history = block.history
        block.open()
        self._block = block
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        block, self._block = self._open_block(), None
        block.finish(error)

    def synchronize(self) -> None:
        """Waits for the work that is queued on the block's devices. With `check_finite`, it
        raises for what this thread has made so far."""
        self._open_block().synchronize()

    def next_step(self) -> None:
        """Ends one turn of the main loop. From then on, only this call ends one."""
        self._open_block().next_step()

    @property
    def record(self) -> Record:
        """The faults so far, and each device's memory as it is now, or was at the block's end."""
        if self._history is None:
            raise RuntimeError("there is no record before the `with` block begins")
        if self._block is not None:
            self._block.update()
        return self._history.record()

    def _open_block(self) -> OpenBlock:
        if self._block is None:
            raise RuntimeError("this can be called only inside the `with` block")
        return self._block


def explain(
    model: torch.nn.Module | None = None,
    *,
    memory_limit: int | float | str | None = None,
    check_indices: bool = False,
    check_finite: bool = False,
) -> Explanation:
    """Inside `with explain(model):`, PyTorch's errors say which call failed, in which module, and
    with which tensors. They keep their types, and an error for memory gains `.diagnosis`.

    `memory_limit`, in bytes or as "8GiB", raises torch.OutOfMemoryError where a device of that size
    would run out. `check_indices` raises AcceleratorError at the call that has a bad index, on any
    device, and under torch.compile too.

    `check_finite` raises NotFiniteError, which names the operation that first made a NaN or an
    infinity, before an optimizer steps, before sampling, and at the latest as the block ends.
    """
    if model is not None and not isinstance(model, torch.nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    return Explanation(model, _limit_in_bytes(memory_limit), check_indices, check_finite)
