"""Which block a thread, an asyncio task or a forked process belongs to."""

import asyncio
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import plainfault
import pytest
import torch
from plainfault.torch import explain
from reports import live, text
from torch import nn

MIB = 1 << 20


def table(device):
    return nn.ModuleDict({"tokens": nn.Embedding(4, 1, device=device)})


def faults(block):
    return [fault.message.splitlines()[0] for fault in block.record.faults]


def test_thread_that_is_older_than_the_block_has_its_errors_explained(device):
    model = nn.Sequential(nn.Linear(3, 4, device=device))

    def run():
        model(torch.ones(2, 5, device=device))  # older

    with ThreadPoolExecutor(1) as older:
        older.submit(int).result()
        with explain(model):
            inside = older.submit(run).exception()
        after = older.submit(run).exception()
    assert '\n  at       <older>, in "0"\n' in text(inside)
    assert "\n" not in str(after)


def test_blocks_on_different_threads_keep_their_own_faults_and_limits():
    together = threading.Barrier(2, timeout=60)

    def serve(model, token, limit):
        with explain(model, memory_limit=limit, check_indices=True) as block:
            together.wait()
            with contextlib.suppress(plainfault.AcceleratorError):
                model.tokens(torch.tensor([token]))
            with contextlib.suppress(torch.OutOfMemoryError):
                model.spare = torch.empty(2 * MIB, dtype=torch.uint8)
            together.wait()
        return faults(block), live(block)

    with ThreadPoolExecutor(2) as threads:
        small, large = threads.map(serve, (table("cpu"), table("cpu")), (1, 9), (MIB, 4 * MIB))
    refusal = "it needs 2.0 MiB, and the budget of 1.0 MiB has 1.0 MiB left"
    assert small == ([f"cannot allocate uint8(2097152): {refusal}"], {"parameters": 16})
    assert large == (
        ["index 9 at position 0 is out of bounds for dimension 0 with size 4"],
        {"parameters": 16, "": 2 * MIB},
    )


def test_worker_with_no_block_belongs_to_the_one_whose_model_it_runs():
    mine, theirs = nn.Linear(1, 1024), nn.Linear(1, 1)
    x = torch.ones(1024, 1)
    with ThreadPoolExecutor(1) as other, ThreadPoolExecutor(1) as worker:
        limited = other.submit(explain(theirs, memory_limit=MIB).__enter__).result()
        with explain(mine) as block:
            result = worker.submit(mine, x).result()
        other.submit(limited.__exit__, None, None, None).result()
    assert live(block)["Linear"] == result.nbytes
    assert live(limited) == {"parameters": 8}


@pytest.mark.parametrize("in_thread", [False, True])
@pytest.mark.parametrize("tokens", [(9, 1), (1, 9)])
def test_fault_goes_to_the_block_of_its_own_asyncio_task(tokens, in_thread, device):
    model, finished = table(device), []

    async def serve(token):
        ids = torch.tensor([token], device=device)
        with explain(model, check_indices=True) as block:
            await asyncio.sleep(0)
            with contextlib.suppress(plainfault.AcceleratorError):
                await asyncio.to_thread(model.tokens, ids) if in_thread else model.tokens(ids)
            finished.append(token)
            while len(finished) < len(tokens):
                await asyncio.sleep(0)
        return token, len(block.record.faults)

    async def both():
        return dict(await asyncio.gather(*map(serve, tokens)))

    assert asyncio.run(both()) == {9: 1, 1: 0}


@pytest.mark.parametrize("home", ["cpu", "meta"])
def test_block_goes_on_when_an_earlier_one_of_its_thread_ends(home):
    first, second = (explain(nn.Linear(1, 1, device=home), memory_limit=n) for n in (100, 1000))
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        torch.ones(100, device=home)
        with pytest.raises(torch.OutOfMemoryError, match="the budget of 1000 bytes"):
            torch.ones(1000, device=home)
    assert torch.ones(1000, device=home).nbytes == 4000


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_forked_worker_runs_as_if_there_were_no_block():
    class Probes(torch.utils.data.Dataset):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            large = torch.ones(MIB)
            try:
                return large[torch.tensor([MIB])]
            except IndexError as error:
                with explain(), pytest.raises(RuntimeError) as own:
                    large.view(3)
                return type(error).__name__, "\n" in str(error), "  from " in str(own.value)

    loader = torch.utils.data.DataLoader(
        Probes(), batch_size=None, num_workers=1, multiprocessing_context="fork"
    )
    with explain(memory_limit=MIB, check_indices=True):
        assert [tuple(each) for each in loader] == [("IndexError", False, True)]
        with pytest.raises(torch.OutOfMemoryError):
            torch.ones(MIB)


def test_unclaimed_thread_is_not_refused_while_a_block_has_no_limit():
    theirs, layer, x = nn.Linear(1, 1), nn.Linear(1024, 512), torch.ones(1024)

    def work():
        return torch.empty(2 * MIB, dtype=torch.uint8), layer(x)

    async def serve():
        with explain() as block:
            return block, await asyncio.to_thread(work)

    with ThreadPoolExecutor(1) as other, ThreadPoolExecutor(1) as worker:
        limited = other.submit(explain(theirs, memory_limit=MIB).__enter__).result()
        try:
            block, results = asyncio.run(serve())
            alone = worker.submit(work).exception()
        finally:
            other.submit(limited.__exit__, None, None, None).result()
    assert sum(live(block).values()) == sum(each.nbytes for each in results)
    assert live(limited) == {"parameters": 8}
    assert type(alone) is torch.OutOfMemoryError
