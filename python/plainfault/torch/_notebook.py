"""One block for all of a notebook's cells, since what one cell keeps is missed in the next."""

from __future__ import annotations

import argparse
import dataclasses
import shlex
import sys
from typing import Any, NoReturn

from .. import save_record
from . import _run
from ._explain import _limit_in_bytes
from ._program import Settings

_MAGIC = "plainfault"
_loaded: _Extension | None = None


class _Options(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__("%" + _MAGIC, add_help=False)
        self.add_argument("--memory-limit", metavar="SIZE")
        self.add_argument("--no-bounds", action="store_true")
        self.add_argument("--check-finite", action="store_true")
        self.add_argument("-o", "--output", metavar="FILE")

    def error(self, message: str) -> NoReturn:
        from IPython.core.error import UsageError

        raise UsageError(f"{message}\n{self.format_usage().strip()}")


def _printed(error: BaseException) -> str:
    return "\n".join([str(error), *map(str, vars(error).get("__notes__", []))])


class _Extension:
    def __init__(self) -> None:
        self._is_own = _run.current is None
        self._watcher = _run.current or _run.Watcher(Settings())
        self._watcher.block.places.find_models()
        self._said: set[str] = set()

    def close(self) -> None:
        if self._is_own:
            self._watcher.block.close()

    def after_cell(self, result: Any) -> None:
        error = getattr(result, "error_in_exec", None)
        if isinstance(error, Exception):
            # Before Python 3.12, some errors are explained only now, when they have been shown.
            shown = _printed(error).rstrip("\n")
            self._watcher.block.explain(error)
            self._watcher.block.settle(error)
            if added := _printed(error).removeprefix(shown).strip("\n"):
                print(added, file=sys.stderr)
        elif error is None:
            self._watcher.block.settle()
        for gap in self._watcher.block.gaps:
            if gap not in self._said:
                self._said.add(gap)
                print(f"plainfault: {gap}", file=sys.stderr)

    def magic(self, line: str) -> None:
        """%plainfault [--memory-limit SIZE] [--no-bounds] [--check-finite]
        Starts to watch anew, with these options, which are those of `plainfault run`.

        %plainfault --output FILE
        Saves the faults and the memory's holders so far, for `plainfault report`.
        """
        parser = _Options()
        try:
            options = parser.parse_args(shlex.split(line))
            limit = _limit_in_bytes(options.memory_limit)
        except ValueError as problem:
            parser.error(str(problem).replace("memory_limit", "--memory-limit"))
        if options.output is not None:
            if limit or options.no_bounds or options.check_finite:
                parser.error("--output saves what has happened so far, and takes no other option")
            save_record(self._watcher.block.record(), options.output)
            return
        before = self._watcher.block.settings
        self._watcher.restart(
            dataclasses.replace(
                before,
                memory_limit=limit,
                check_indices=not options.no_bounds,
                check_finite=options.check_finite,
            )
        )
        self._watcher.block.places.find_models()


def load(shell: Any) -> None:
    global _loaded
    unload(shell)
    _loaded = _Extension()
    shell.events.register("post_run_cell", _loaded.after_cell)
    shell.register_magic_function(_loaded.magic, "line", _MAGIC)


def unload(shell: Any) -> None:
    global _loaded
    if _loaded is not None:
        shell.events.unregister("post_run_cell", _loaded.after_cell)
        shell.magics_manager.magics["line"].pop(_MAGIC, None)
        _loaded.close()
        _loaded = None
