"""Takes each error, and each step of an optimizer, to the open blocks that it belongs to."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import torch

from .. import AcceleratorError, _core
from . import _accelerators, _hooks
from ._capacity import is_out_of_memory
from ._evidence import append, lines
from ._moment import take_moment
from ._place import TORCH_FOLDER, Frames, Places, responsible, stack_of, unwound_by
from ._private import COMPILER_FILE, uncompiled, unobserved
from ._rejection import rejection
from ._shortage import Shortage

if TYPE_CHECKING:
    from ._block import OpenBlock

_REJECTIONS = (RuntimeError, ValueError, IndexError, TypeError, AssertionError)
_COMPILER = os.path.join(TORCH_FOLDER, *COMPILER_FILE)

_lock = threading.RLock()
_open: dict[Places, OpenBlock] = {}
_listening = ExitStack()


def add(block: OpenBlock) -> None:
    with _lock:
        if not _open:
            _listening.enter_context(_hooks.listen(_on_step))
        _open[block.places] = block


def remove(block: OpenBlock) -> None:
    with _lock:
        _open.pop(block.places, None)
        if not _open:
            _listening.close()


def _blocks_for(frames: Frames) -> list[OpenBlock]:
    return list(filter(None, map(_open.get, responsible(frames))))


def _on_step(optimizer: torch.optim.Optimizer, args: Any, kwargs: Any) -> None:
    if not torch.compiler.is_compiling():
        _stepped(optimizer)


@uncompiled
def _stepped(optimizer: torch.optim.Optimizer) -> None:
    for block in _blocks_for([]):
        block.count.optimizers.add(optimizer)
        block.count.watch.optimizer_stepped()


@uncompiled
def on_error(error: BaseException, is_native: bool) -> bool:
    """Called as PyTorch's C++ raises an error, and as any error reaches a frame."""
    if is_native:
        return _explain(error, stack_of(sys._getframe()), is_native=True)
    # PyTorch catches many of its own, so this waits until one first reaches the user's code.
    first, *deeper = unwound_by(error.__traceback__)
    return first.is_users and not any(each.is_users for each in deeper) and on_leaving(error)


def on_leaving(error: BaseException) -> bool:
    unwound = unwound_by(error.__traceback__)
    if not isinstance(error, _REJECTIONS) or not unwound or "_explained" in vars(error):
        return False
    return _explain(error, stack_of(unwound[0].frame.f_back) + unwound, is_native=False)


def _explain(error: BaseException, frames: Frames, is_native: bool) -> bool:
    blocks = _blocks_for(frames)
    if not blocks or not frames or isinstance(error, AcceleratorError):
        return False
    try:
        with unobserved():
            text = _explanation(error, frames, blocks, is_native)
    except Exception as problem:
        # The user's error matters more than its explanation, which may itself run out of memory.
        text = lines("note", [f"plainfault could not explain this: {problem!r}"])
    if text:
        append(error, text)
    if text or "diagnosis" in vars(error):
        vars(error)["_explained"] = True
    return "_explained" in vars(error)


def _explanation(
    error: BaseException, frames: Frames, blocks: list[OpenBlock], is_native: bool
) -> str:
    if is_out_of_memory(error):
        # It may quote an error that has been explained, or one from a DataLoader's other process.
        if "cannot allocate " in str(error) or "Original Traceback" in str(error):
            return ""
        if (text := _shortage(error, frames, blocks)) is not None:
            return text
        is_native = True
    if any(each.file == _COMPILER for each in frames):
        return ""
    return rejection(error, frames, [each.places for each in blocks], is_native)


def _shortage(error: BaseException, frames: Frames, blocks: list[OpenBlock]) -> str | None:
    message = str(error)
    moments = {block: take_moment(block.count, message) for block in list(_open.values())}
    refusing = [block for block, moment in moments.items() if moment and moment.refused]
    block = next((each for each in reversed(blocks) if each in refusing), [*blocks, *refusing][-1])
    shortage = Shortage(block.count, [each.places for each in blocks], frames)
    if (found := shortage.of_error(message, moments.get(block))) is None:
        return None
    for each in {block, *blocks}:
        each.history.add_shortage(*found)
    vars(error)["diagnosis"] = found[1]
    if not message.startswith(_core.refusal_text):
        return "\n" + found[1].message
    error.args = (found[1].message,)
    return ""


def _close_all() -> None:
    for block in list(_open.values()):
        block.close()


def _after_fork() -> None:
    """A forked child, such as a DataLoader's worker, runs as it would with no block."""
    global _lock
    _lock = threading.RLock()
    _accelerators.forget_limits()
    _close_all()


# A hook must not read the frames of a daemon thread once Python has begun to free them.
atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
