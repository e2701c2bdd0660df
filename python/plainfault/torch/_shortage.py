"""Gathers the evidence when memory runs out. The verdict and its wording are the C++ library's."""

from __future__ import annotations

import dataclasses
from collections import defaultdict

import torch

from .. import (
    Diagnosis,
    Holder,
    MemoryEvidence,
    MemoryLimits,
    Request,
    Verdict,
    bytes_text,
    diagnose,
)
from . import _capacity
from ._capacity import Capacity
from ._count import OUTSIDE, UNCOUNTED, Count
from ._evidence import context, lines
from ._failed_call import FailedCall
from ._growth import steady_growth
from ._hooks import counts
from ._keeper import Keeper, find_keeper
from ._moment import Held, Moment
from ._operands import Result, storages_of
from ._place import Frames, Places, place_of
from ._replay import result_wanted

# No library wants this much for itself, so with more free, a shortage is not the cause.
_MOST_FOR_LIBRARY = 1 << 30
_MOST = 0.9


@dataclasses.dataclass
class Shortage:
    """One failure to allocate."""

    count: Count
    blocks: list[Places]
    frames: Frames

    def of_refusal(self, device: str, wanted: Result, called: torch.nn.Module | None) -> Diagnosis:
        """For a tensor that is in hand: a module's, an input, or one on the meta device."""
        named = self.count.named(called)
        self.count.add(named, enforce=True)
        extra = ""
        if wanted.label not in ("", OUTSIDE):
            labels = {each: label for tensor, label in named for each in storages_of(tensor)}
            sizes: dict[str, int] = defaultdict(int)
            for storage, label in labels.items():
                sizes[label] += storage.nbytes() if str(storage.device) == device else 0
            parts = ", ".join(
                f"{label} {bytes_text(size)}" for label, size in sizes.items() if size
            )
            extra = lines("model", [f"needs {bytes_text(sum(sizes.values()))} at rest: {parts}"])
        return self._diagnose(device, wanted, Capacity(), self._held(device), extra)

    def of_error(self, text: str, moment: Moment | None) -> tuple[str, Diagnosis] | None:
        """None if the error does not tell what was wanted."""
        failed = FailedCall(self.frames)
        wanted, library = _capacity.bytes_wanted(text), _capacity.library_named(text)
        device = moment.device if moment else self._device(text, failed)
        if device is None or (wanted is None and library is None):
            return None
        if moment and wanted and wanted < 1.01 * moment.wanted:
            wanted = moment.wanted

        since = self._held(device)
        then = {each[0]: Held(*each) for each in moment.held} if moment else since
        unwound = {each.address: each.bytes for each in then.values() if each.address not in since}
        capacity = self._capacity(text, device, wanted or 0, moment, unwound)
        self.count.search(device, OUTSIDE if counts(device) else UNCOUNTED)
        # The search has named some of what was held then, and has found what no hook saw.
        found = {at: it for at, it in self._held(device).items() if at in then or at not in since}
        held = {**then, **found}

        if wanted is None:
            return device, self._of_library(device, library or "", capacity, held)
        result, extra = result_wanted(failed, wanted, device)
        diagnosis = self._diagnose(device, result, capacity, held, extra)
        if "Invalid buffer size" in text:  # Metal has a limit, and PyTorch does not say what it is.
            head = diagnosis.message.partition(", and ")[0] + ", which is too much for one buffer"
            message = _with_cause(head, diagnosis)
            evidence = diagnosis.evidence and dataclasses.replace(
                diagnosis.evidence, limit=0, shortfall=0
            )
            diagnosis = Diagnosis(
                Verdict.allocation_limit, diagnosis.bytes, message=message, evidence=evidence
            )
        return device, diagnosis

    def _device(self, text: str, failed: FailedCall) -> str | None:
        named = _capacity.device_named(text)
        if named is not None and (named == "cpu" or ":" in named):
            return named
        known = [*(tensor.device for tensor in failed.tensors.values()), *self.count.homes]
        device = next((each for each in known if each.type not in ("cpu", "meta")), None)
        if device is not None or named is None:
            return None if device is None else str(device)
        module = torch.get_device_module(named)
        return f"{named}:{module.current_device() if module.is_initialized() else 0}"

    def _capacity(
        self, text: str, device: str, wanted: int, moment: Moment | None, unwound: dict[int, int]
    ) -> Capacity:
        if moment is not None and moment.refused:
            return Capacity()
        if device == "cpu":
            return _capacity.of_host(wanted, sum(unwound.values()))
        if device.startswith("mps"):
            return _capacity.of_mps(text)
        figures = moment and (moment.allocated, moment.reserved)
        return _capacity.of_gpu(text, torch.device(device), figures, unwound)

    def _held(self, device: str) -> dict[int, Held]:
        return {each[0]: Held(*each) for each in self.count.watch.held(device)}

    def _of_library(
        self, device: str, library: str, capacity: Capacity, held: dict[int, Held]
    ) -> Diagnosis:
        """It wanted more than was free, which is enough for a verdict. No size is reported."""
        free = capacity.free
        short = free is not None and free < _MOST_FOR_LIBRARY
        capacity.budget = 0  # That binds only PyTorch's own allocator.
        found = self._diagnose(device, Result((free or 0) * short + 1), capacity, held)
        cause = "the cause is unknown"
        if short:
            holder = (
                "another process" if found.verdict == Verdict.held_elsewhere else "this process"
            )
            cause = f"only {bytes_text(free or 0)} is free: {holder} holds most of the device"
        head = f"cannot allocate memory for {library}: it does not say how much, and {cause}"
        verdict = found.verdict if short else Verdict.unknown
        subject = MemoryEvidence.Item(library)
        evidence = found.evidence and dataclasses.replace(
            found.evidence, subject=subject, shortfall=0
        )
        return Diagnosis(
            verdict, limit=found.limit, message=_with_cause(head, found), evidence=evidence
        )

    def _request(self, result: Result) -> Request:
        place = place_of(self.frames, self.blocks)
        # The storage of an expanded, sparse or packed tensor is smaller than its shape.
        for tensor in (result.tensor, None):
            request = Request(
                result.label,
                result.bytes,
                dtype=tensor.dtype if tensor else None,
                shape=tensor.shape if tensor else None,
                file=place.file,
                line=place.line,
                scope=place.module,
                operation=result.operation.name,
                operands=result.operation.operands,
            )
            if diagnose(request, MemoryLimits()).verdict != Verdict.bad_size:
                break
        return request

    def _diagnose(
        self,
        device: str,
        result: Result,
        capacity: Capacity,
        held: dict[int, Held],
        extra: str = "",
    ) -> Diagnosis:
        watch = self.count.watch
        counted = sum(each.bytes for each in held.values())
        holders = [*_holders(held), *capacity.others]
        if capacity.allocated > counted:
            holders.append(Holder(capacity.rest, capacity.allocated - counted))

        # A graph that is kept grows at every line of the model, and at none by much. So growth is
        # that of all tensors, and goes by the name of what has most of it.
        growth = steady_growth(watch.levels(device))
        grower = Holder("memory in use", 0, 0, growth=growth)
        for site in watch.snapshot(device, 0).sites:
            if site.growth.bytes >= _MOST * growth.bytes > 0:
                grower = Holder(site.label, 0, 0, site.file, site.line, site.scope, growth)
        # Memory can run out before there are enough steps to show growth.
        if keeper := self._keeper(held, least=counted // 10):
            extra += keeper.text()
            if keeper.bytes >= _MOST * growth.bytes:
                grower = Holder(keeper.name, 0, 0, growth=growth)

        # On an accelerator, the block's limit is the allocator's fraction.
        limit = self.count.limit if watch.limits(device) else 0
        own = limit and (
            not capacity.budget or (device != "cpu" and capacity.budget > 0.99 * limit)
        )
        diagnosis = diagnose(
            self._request(result),
            MemoryLimits(capacity.total, limit if own else capacity.budget),
            holders=[*holders, grower],
            device_free=capacity.free,
            pool=capacity.pool,
        )
        head, _, evidence = diagnosis.message.partition("\n")
        if capacity.budget and not own:
            head += lines("cap", [f"{bytes_text(capacity.budget)}, set by {capacity.cap}"])
        message = f"{head}\n{evidence}{extra}{context(self.frames, self.blocks)}"
        return dataclasses.replace(diagnosis, message=message)

    def _keeper(self, held: dict[int, Held], least: int) -> Keeper | None:
        first, now, began_with_call = self.count.watch.steps()

        def is_old(each: Held) -> bool:
            # What was made between the model's last two calls may be the input of this one.
            is_input = began_with_call and each.step == now - 1 and not each.site[0]
            return first <= each.step < now and not is_input

        old = {each.address: each.bytes for each in held.values() if is_old(each)}
        if not old or sum(old.values()) < least:
            return None
        keeper = find_keeper(self.frames, [each.thread for each in self.blocks], old)
        return keeper if keeper is not None and keeper.bytes >= least else None


def _with_cause(head: str, diagnosis: Diagnosis) -> str:
    evidence = diagnosis.message.splitlines()[1:]
    return "\n".join(
        [head, *(it for it in evidence if not it.startswith(("  short", "  because")))]
    )


def _holders(held: dict[int, Held]) -> list[Holder]:
    sizes: dict[tuple[str, str, str, int], list[int]] = defaultdict(list)
    for each in held.values():
        sizes[each.site].append(each.bytes)
    return [
        Holder(label, sum(each), len(each), file, line, scope)
        for (label, scope, file, line), each in sorted(sizes.items())
    ]
