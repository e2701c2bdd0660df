"""Real failures to allocate on an NVIDIA GPU."""

import gc

import pytest
import torch
from plainfault import Verdict
from plainfault.torch import explain
from reports import failure, live, text
from torch import nn

MIB = 1 << 20


@pytest.fixture(autouse=True)
def empty_gpu(device):
    if not device.startswith("cuda"):
        pytest.skip("this needs a GPU, and PLAINFAULT_TEST_DEVICE=cuda")
    gc.collect()
    torch.cuda.empty_cache()
    yield
    torch.cuda.set_per_process_memory_fraction(1.0)
    gc.collect()
    torch.cuda.empty_cache()


class Repeat(nn.Module):
    def forward(self, x, rows):
        return x.repeat(rows, 1)  # repeat


def test_allocations_have_their_module_and_line_and_match_pytorchs_count(device):
    model = nn.ModuleDict({"grow": Repeat()})
    x = torch.ones(1, MIB // 4, device=device, requires_grad=True)
    before = torch.cuda.memory_allocated()
    with explain(model) as block:
        y = model.grow(x, 64)
        (gradient,) = torch.autograd.grad(y.sum(), x)
        held = live(block, str(x.device))
    assert held == {"grow": y.nbytes, "backward": gradient.nbytes}
    assert sum(held.values()) == torch.cuda.memory_allocated() - before


def test_result_that_never_fits_gains_its_shape_and_the_device_goes_on(device):
    model, x = nn.ModuleDict({"grow": Repeat()}), torch.ones(1, MIB // 4, device=device)
    error = failure(torch.OutOfMemoryError, model, lambda: model.grow(x, MIB))
    assert str(error).startswith("CUDA out of memory.")
    assert error.diagnosis.verdict == Verdict.never_fits
    assert error.diagnosis.message.startswith(
        "cannot allocate float32(1048576, 262144): it needs 1.0 TiB, and the device has "
    )
    assert '\n  at       <repeat>, in "grow"\n' in text(error)
    assert x.sum().item() == MIB // 4


def test_full_device_names_the_variable_that_grew(device):
    model, x = Repeat(), torch.ones(1, MIB // 4, device=device)
    rows = torch.cuda.mem_get_info()[0] // MIB * 2 // 25

    def run():
        outputs = []
        try:
            while True:
                outputs.append(model(x, rows))
        finally:
            outputs.clear()

    error = failure(torch.OutOfMemoryError, model, run)
    assert error.diagnosis.verdict == Verdict.growing
    assert '"outputs" has grown by' in error.diagnosis.message.splitlines()[0]
    assert " in 12 allocations, at <repeat>" in text(error)


def test_users_fraction_is_named_as_a_cap(device):
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction(0.1)
    error = failure(torch.OutOfMemoryError, None, lambda: torch.empty(total // 16, device=device))
    assert error.diagnosis.verdict == Verdict.budget
    assert error.diagnosis.limit == pytest.approx(total / 10, rel=0.01)
    assert ", set by torch.cuda.set_per_process_memory_fraction()\n" in str(error)


def test_limit_is_enforced_by_the_allocator_until_the_block_ends(device):
    model = nn.Linear(4, 4, device=device)
    limit = torch.cuda.memory_reserved() + 256 * MIB

    def too_large():
        return torch.empty(limit, dtype=torch.uint8, device=device)

    error = failure(torch.OutOfMemoryError, model, too_large, memory_limit=limit)
    assert (error.diagnosis.verdict, error.diagnosis.limit) == (Verdict.budget, limit)
    assert "\n  cap " not in str(error)
    assert too_large().nbytes == limit


def test_variable_is_named_when_the_backward_pass_fails(device):
    class Greedy(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.sum()

        @staticmethod
        def backward(context, gradient):
            return gradient.repeat(1 << 40)

    model, x = Repeat(), torch.ones(1, MIB // 4, device=device, requires_grad=True)

    def run():
        outputs = [model(x, 256) for _ in range(4)]
        Greedy.apply(outputs[-1]).backward()

    report = str(failure(torch.OutOfMemoryError, model, run))
    assert "\n  kept     by the variable outputs, of run() in cuda_test.py" in report
    assert report.endswith("\n  pass     backward, in GreedyBackward")
