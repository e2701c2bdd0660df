"""The line and the module that an operator of a graph came from."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from types import CodeType
from typing import Any, NamedTuple

import torch

from ..._place import (
    TORCH_FOLDER,
    Frames,
    Place,
    name_of,
    place_of,
    responsible,
    shown_file,
    stack_of,
    variables_of,
)

_FRAME = re.compile(r'^\s*File "(.*)", line (\d+), in ', re.MULTILINE)
_ROOT = re.compile(r"([LG])\['(\w+)'\]")
_PART = re.compile(r"\.([^.\[]+)|\[(\d+)\]|\['([^']*)'\]")


class Origin(NamedTuple):
    file: str = ""
    line: int = 0
    module: str = ""
    """The way to it from the compiled function's variables, such as "L['self'].layers.0". Modules
    of one class share a graph, so only a call of that graph can say which this is."""
    kind: str = ""

    @staticmethod
    def of(meta: Mapping[str, Any]) -> Origin:
        frames = _FRAME.findall(meta.get("stack_trace") or "")
        file, line = next(
            (f for f in reversed(frames) if not f[0].startswith(TORCH_FOLDER)), ("", 0)
        )
        module, kind = next(reversed((meta.get("nn_module_stack") or {}).values()), ("", ""))
        return Origin(shown_file(file), int(line), module, getattr(kind, "__name__", kind))

    @staticmethod
    def shared_by(origins: set[Origin]) -> Origin:
        """Their line if they have only one, and their module if they have only one."""
        lines, modules = {each[:2] for each in origins}, {each[2:] for each in origins}
        line = lines.pop() if len(lines) == 1 else ("", 0)
        return Origin(*line, *(modules.pop() if len(modules) == 1 else ("", "")))

    def place(self, function: CodeType) -> Place:
        """During a call of `function`. What the graph does not say is taken from that call."""
        frames = stack_of(sys._getframe())
        depths = [depth for depth, each in enumerate(frames) if _runs(each.frame.f_code, function)]
        frames = frames[: depths[-1] + 1] if depths else frames
        blocks = responsible(frames)
        place = place_of(frames, blocks)
        if self.module:
            module = self._module_in(frames) if depths else None
            for block in blocks if module is not None else ():
                if id(module) not in block.paths():
                    block.find_models()  # One that only compiled code calls has never been heard.
            place = place._replace(module=self.kind if module is None else name_of(module, blocks))
        return place._replace(file=self.file, line=self.line) if self.file else place

    def _module_in(self, frames: Frames) -> torch.nn.Module | None:
        frame = frames[-1].frame
        if (root := _ROOT.match(self.module)) is None:
            return None
        found: Any = (variables_of(frame) if root[1] == "L" else frame.f_globals).get(root[2])
        try:
            for name, number, key in _PART.findall(self.module, root.end()):
                found = getattr(found, name) if name else found[int(number) if number else key]
        except (AttributeError, LookupError, TypeError):
            return None
        return found if isinstance(found, torch.nn.Module) else None


def _runs(code: CodeType, function: CodeType) -> bool:
    """The compiler runs a rewritten copy of the function."""
    return (code.co_name, code.co_filename) == (function.co_name, function.co_filename)
