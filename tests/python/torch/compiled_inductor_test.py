"""Blocks around the code that Inductor generates. Each graph takes seconds, so there are few."""

import copy

import pytest
import torch
from plainfault.torch import explain
from reports import failure, text
from torch import nn
from torch._dynamo.utils import counters
from torch._inductor import config

pytestmark = pytest.mark.filterwarnings("error:plainfault")


@pytest.fixture(autouse=True)
def fresh_compiler():
    """Inductor's trial builds, and its pool of workers, take longer than these graphs do."""
    with config.patch({"cpp.vec_isa_ok": True, "compile_threads": 1}):
        yield
    torch.compiler.reset()


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(10, 3)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, ids, labels):
        self.calls += 1
        scores = nn.functional.dropout(self.tokens(ids), 0.25)  # tokens
        return nn.functional.cross_entropy(scores, labels)  # loss


def train(model, batches):
    """Returns the losses and the state, and the errors of the batches that were skipped."""
    torch.manual_seed(0)
    compiled, losses, errors = torch.compile(model, dynamic=True), [], []
    for batch in batches:
        try:
            loss = compiled(*(torch.tensor(each, device=model.calls.device) for each in batch))
        except IndexError as error:
            errors.append(text(error).splitlines()[:2])
            continue
        loss.backward()
        with torch.no_grad():
            model.tokens.weight -= model.tokens.weight.grad
        losses.append(loss.item())
    return (losses, model.tokens.weight.tolist(), model.calls.item()), errors


def test_training_skips_bad_batches_and_keeps_its_bits_with_the_graph_of_a_plain_run(device):
    good = [([1, 2], [0, 2]), ([9, 0, 4, 5], [1, -100, 1, 0])]
    bad = [([1, -1, 3, 4], [0, 0, 0, 0]), ([1, 2], [0, 3])]
    model = Tagger().to(device)
    twin = copy.deepcopy(model)
    with explain(model, check_indices=True):
        checked, errors = train(model, [good[0], *bad, good[1]])
    assert errors == [
        [
            "index -1 at position 1 is out of bounds for dimension 0 with size 10",
            "  at       tokens, <tokens>",
        ],
        [
            "label 3 at position 1 is out of bounds for 3 classes, and ignore_index is -100",
            "  at       Tagger, <loss>",
        ],
    ]
    torch.compiler.reset()
    counters.clear()
    assert train(twin, good) == (checked, [])
    assert counters["aot_autograd"]["autograd_cache_hit"] == 1

    counters.clear()
    with explain(twin, check_indices=True):
        assert train(twin, bad)[1] == errors
    assert counters["aot_autograd"]["autograd_cache_hit"] == 1


@pytest.fixture
def two_threads():
    """Generated code that fails its own assertion on a second thread ends the process."""
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_a_bad_store_leaves_the_process_alive_and_the_cache_unchanged(two_threads, device):
    cache, rows = torch.zeros(512, 256, device=device), torch.ones(512, 256, device=device)
    torch._dynamo.mark_static_address(cache)

    @torch.compile(mode="reduce-overhead")
    def store(at):
        cache.index_copy_(0, (at * 2).long(), rows + 1)  # store

    at = torch.arange(512, device=device) / 2
    with explain(check_indices=True):
        for _ in range(3):  # On CUDA, the third call replays a captured graph.
            cache.zero_()
            with pytest.raises(IndexError) as raised:
                store(at + 0.5)
            assert not cache.any()
            store(at)
            assert cache.unique().tolist() == [2]
    assert text(raised.value).splitlines()[:2] == [
        "index 512 at position 511 is out of bounds for dimension 0 with size 512",
        "  at       <store>",
    ]


class Jitter(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.arange(4.0) / 3)
        self.register_buffer("seen", torch.zeros(4))

    def forward(self, x):
        at = (x + torch.rand_like(x)).long()
        self.seen[at] = 1  # seen
        return (self.weight[at] * x).sum()


def test_an_index_from_random_numbers_is_checked_in_a_graph_that_no_plain_run_loads(device):
    model, x = Jitter().to(device), torch.tensor([0.5, 2.5], device=device)

    def outcome():
        torch.manual_seed(0)
        loss = torch.compile(model)(x)
        return loss.item(), torch.autograd.grad(loss, model.weight)[0].tolist()

    with explain(model, check_indices=True):
        with pytest.raises(IndexError) as raised:
            torch.compile(model)(x.new_tensor([1, 4]))
        assert not model.seen.any()
        checked = outcome()
    assert text(raised.value).splitlines()[:2] == [
        "index 4 at position 1 is out of bounds for dimension 0 with size 4",
        "  at       Jitter, <seen>",
    ]
    assert outcome() == checked
    torch.compiler.reset()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        assert outcome() == checked
    assert [each.name for each in profile.events() if "plainfault" in each.name] == []


def test_generated_code_is_counted_and_limited_at_the_line_that_called_it():
    outer, kept = torch.compile(torch.outer, dynamic=True), []
    outer(torch.ones(8), torch.ones(8))

    def work():
        kept.append(outer(torch.ones(256), torch.ones(256)))  # kept
        outer(torch.ones(512), torch.ones(512))  # refused

    assert text(failure(torch.OutOfMemoryError, None, work, memory_limit="1MiB")) == (
        "cannot allocate a buffer: it needs 1.0 MiB, and the budget of 1.0 MiB has 764.0 KiB left\n"
        "  short    by 260.0 KiB, for this request alone\n"
        "  from     outer\n"
        "  at       <refused>\n"
        "  in use   260.0 KiB, with a budget of 1.0 MiB\n"
        "  holders  256.0 KiB in 1 allocation, at <kept>\n"
        "           4096 bytes in 2 allocations, at <refused>"
    )
