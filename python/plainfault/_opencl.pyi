# Written by the target plainfault_python_stubs, from python/bindings.
# ruff: noqa
# mypy: allow-any-generics

from collections.abc import Iterable

import plainfault
import plainfault._core

class Allocator:
    def __init__(self, arg: int, /) -> None: ...
    def make_ledger(self) -> plainfault._core.Ledger: ...
    def allocate(self, arg0: plainfault._core.Request, arg1: int, /) -> int: ...

class Stream:
    def __init__(self, queue: int, allocator: Allocator | None) -> None: ...
    def set_buffer(self, arg0: int, arg1: int, arg2: int, /) -> None: ...
    def launch(
        self,
        label: str,
        tensors: Iterable[plainfault.Operand],
        names: Iterable[str],
        file: str,
        line: int,
        kernel: int,
        global_size: Iterable[int],
        local_size: Iterable[int],
        global_offset: Iterable[int],
        wait_for: Iterable[int],
        channel_argument: int | None,
    ) -> int: ...
    def synchronize(self) -> None: ...
    def try_synchronize(self) -> plainfault.FaultReport: ...

def build(arg0: int, arg1: str, arg2: str, arg3: str, /) -> int: ...
