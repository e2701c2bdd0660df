"""`%load_ext plainfault`, which watches a notebook's cells as `plainfault run` does a program."""

from __future__ import annotations

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    try:
        import torch  # noqa: F401
    except ModuleNotFoundError as missing:
        if missing.name != "torch":
            raise
        raise ModuleNotFoundError(
            "%load_ext plainfault explains PyTorch's errors, and this Python has no PyTorch",
            name="torch",
        ) from None
    from .torch._notebook import load

    load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .torch._notebook import unload

    unload(shell)
