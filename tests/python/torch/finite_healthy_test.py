"""check_finite leaves a healthy program alone, and a failed one as its last step left it."""

import collections
import contextlib
import copy
import gc
import math
import random
import threading
import types
import weakref

import numpy
import pytest
import torch
from finite_test import Apply, found, root, scaling
from plainfault.torch import NotFiniteError, explain
from plainfault.torch._finite import tape, thread
from torch import nn
from torch.nn import functional


def network(device):
    torch.manual_seed(0)
    layers = nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(True), nn.Dropout(), nn.Linear(8, 3)
    return nn.Sequential(*layers).to(device)


def state_of(model):
    gradients = [each.grad for each in model.parameters() if each.grad is not None]
    tensors = [*model.state_dict().values(), *gradients]
    return repr([each.tolist() for each in tensors]), torch.get_rng_state().tolist()


@pytest.fixture
def waits(monkeypatch):
    """Has an element for each time that check_finite has read from a device."""
    seen, read = [], tape.read
    monkeypatch.setattr(tape, "read", lambda numbers: seen.append(1) or read(numbers))
    return seen


@pytest.mark.parametrize("fused", [False, True])
def test_overflows_under_a_scaler_raise_no_alarm_and_change_no_bit(device, fused):
    def train(block):
        model = network(device)
        optimizer = torch.optim.Adam(model.parameters(), fused=fused)
        scaler = torch.amp.GradScaler(device, init_scale=2.0**22)
        with block:
            for _ in range(12):
                optimizer.zero_grad()
                for _ in range(2):
                    with torch.autocast(device, torch.float16):
                        loss = model(torch.randn(5, 4, device=device)).square().mean()
                    scaler.scale(loss).backward()
                scaler.unscale_(optimizer)
                nn.utils.clip_grad_norm_(model.parameters(), 1)
                scaler.step(optimizer)
                scaler.update()
        return state_of(model), scaler.get_scale()

    plain = train(contextlib.nullcontext())
    assert 2**10 < plain[1] < 2**20
    assert train(explain(check_finite=True)) == plain


@pytest.mark.parametrize("fused", [False, True])
def test_nan_that_no_scale_cures_is_named_once_the_scale_is_one(device, fused):
    model = nn.Sequential(scaling(1), Apply(root)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), fused=fused)
    scaler = torch.amp.GradScaler(device, init_scale=8.0)

    def train():
        for _ in range(9):
            optimizer.zero_grad()
            scaler.scale(model(torch.zeros(1, 2, device=device)).sum()).backward()
            scaler.step(optimizer)
            scaler.update()

    fields = found(train).not_finite
    assert (fields.operation, fields.backward, fields.step) == ("sqrt", True, 4)


@pytest.mark.parametrize("value", [-math.inf, math.inf])
def test_mask_in_an_output_raises_no_alarm(device, value):
    calls = []
    model = Apply(lambda x: calls.append(1) or x.masked_fill(x > 0, value))
    with explain(check_finite=True):
        for _ in range(5):
            model(torch.tensor([0.0, 1], device=device)).tolist()
    assert len(calls) == 5 + (value > 0)


def test_masked_logits_train_and_sample(device):
    model = network(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    mask = torch.tensor([0, 0, -math.inf], device=device)
    with explain(check_finite=True) as block:
        for _ in range(3):
            logits = model(torch.randn(5, 4, device=device)) + mask
            chosen = torch.distributions.Categorical(logits=logits).sample()
            functional.cross_entropy(logits, chosen).backward()
            optimizer.step()
    assert block.record.faults == []


@pytest.fixture
def empty_is_nan():
    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)


def test_empty_tensors_raise_no_alarm(device, empty_is_nan):
    def with_room(x):
        room = x.new_empty(4)
        room[:2] = x
        return room

    with explain(check_finite=True):
        partly = Apply(with_room)(torch.ones(2, device=device))
        dummy = scaling(1).to(device)(torch.empty(1, 2, device=device))
    assert partly.isnan().tolist() == [False, False, True, True]
    assert dummy.isnan().all()


@pytest.mark.parametrize("size", [2, 300])
def test_gradient_whose_total_overflows_raises_no_alarm(device, size):
    model = scaling(1e-9, size).to(device)
    with explain(check_finite=True):
        (model(torch.ones(1, size, device=device)) * 3e38).sum().backward()
        torch.optim.SGD(model.parameters(), 0).step()
    assert model.weight.grad.isfinite().all()


def test_step_with_accumulation_a_teacher_and_logging_waits_once(device, waits):
    model, teacher, criterion = network(device), network(device).eval(), nn.MSELoss()
    optimizer, counts = torch.optim.SGD(model.parameters(), 0.1), []
    with explain(check_finite=True):
        for _ in range(3):
            for x in torch.randn(4, 5, 4, device=device):
                with torch.no_grad():
                    target = teacher(x)
                y = model(x)
                loss = criterion(y, target)
                loss.item(), y.argmax(-1)
                loss.backward()
            optimizer.step()
            counts.append(len(waits))
    assert counts == [1, 2, 3]


def test_each_sampled_token_waits_once(device, waits):
    model = network(device).eval()
    with explain(check_finite=True), torch.no_grad():
        for _ in range(5):
            best = model(torch.ones(1, 4, device=device)).topk(2).values
            torch.multinomial(best.softmax(-1), 1).item()
    assert len(waits) == 5


def test_fast_path_of_a_transformer_layer_keeps_its_bits(device):
    model = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).to(device).eval()
    x = torch.randn(2, 5, 16, device=device)
    with torch.no_grad():
        plain = model(x)
        with explain(check_finite=True):
            assert all(torch.equal(model(x), plain) for _ in range(2))


def test_replay_leaves_weights_buffers_gradients_attributes_and_generators(device):
    class Stateful(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner, self.calls, self.seen = network(device), 0, []

        def forward(self, x):
            self.calls += 1
            self.seen.append(random.random())
            return root(self.inner(x) * 0)

    def run(block):
        model, extra = Stateful(), torch.ones(1, device=device, requires_grad=True)
        model.register_forward_hook(lambda module, args, y: y * extra)
        random.seed(0)
        with block:
            model(torch.randn(5, 4, device=device)).sum().backward()
            torch.rand(1), random.random()
        return state_of(model), model.calls, model.seen, random.random(), extra.grad.tolist()

    with contextlib.ExitStack() as stack:
        stack.enter_context(pytest.raises(NotFiniteError, match="the backward pass of sqrt"))
        stack.enter_context(explain(check_finite=True))
        block = stack.pop_all()
    assert run(block) == run(contextlib.nullcontext())


def test_model_whose_mask_is_looked_into_keeps_its_own_generators_and_caches(device):
    class Stateful(nn.Module):
        def __init__(self):
            super().__init__()
            self.cache = types.SimpleNamespace(length=0, keys=[torch.zeros(1)])
            self.window = collections.deque(maxlen=2)
            self.own = random.Random(1), torch.Generator(device).manual_seed(1)
            self.pythons, self.numpys = self.own[0], numpy.random.default_rng(1)
            self.old = numpy.random.RandomState(1)

        def forward(self, x):
            self.cache.length += 1
            self.cache.keys.append(x)
            self.window.append(self.pythons.random() + self.numpys.random() + self.old.rand())
            noise = torch.rand(2, generator=self.own[1], device=device) + sum(self.window)
            return noise.masked_fill(x, math.inf) + self.cache.length + len(self.cache.keys)

    def run():
        model, mask = Stateful(), torch.tensor([True, False], device=device)
        return [model(mask).tolist() for _ in range(3)]

    with explain(check_finite=True):
        checked = run()
    assert checked == run()


def test_infinite_costs_raise_no_alarm_at_argmin_and_nan_does(device):
    model, x = nn.Linear(2, 2).to(device).eval(), torch.ones(2, device=device)
    costs = torch.tensor([math.inf, 0], device=device)
    with explain(check_finite=True), torch.no_grad():
        assert (model(x) + costs).argmin().item() == 1
        with pytest.raises(NotFiniteError, match="already held inf"):
            (model(x) * 0 * costs).argmin()


def test_generators_state_is_not_counted_as_the_models_memory():
    model, x = nn.Linear(2, 2), torch.ones(2)
    with explain(model, check_finite=True) as block:
        model(x)
    assert block.record.ledgers[0].totals.peak.bytes < torch.get_rng_state().numel()


def test_nan_that_needs_the_same_random_numbers_comes_back(device):
    model = Apply(lambda x: 1 / (torch.randint_like(x, 1000) - 7))
    torch.manual_seed(1)
    x = torch.ones(4000, device=device)
    expected = model(x).isinf().nonzero()[0].tolist()
    torch.manual_seed(1)
    assert found(lambda: (model(x), torch.rand(9, device=device))).not_finite.position == expected


def test_nan_that_needs_pythons_random_numbers_comes_back(device):
    model, drawn = Apply(lambda x: x / (random.random() != drawn[2])), []
    random.seed(0)
    drawn += [random.random() for _ in range(3)]
    random.seed(0)
    fields = found(lambda: [model(torch.ones(1, device=device)) for _ in range(4)]).not_finite
    assert (fields.cause, fields.step) == ("division_by_zero", 3)


def test_state_that_the_call_spoiled_is_not_blamed(device):
    class Recurrent(nn.Module):
        state = None

        def forward(self, x):
            self.state = root(x if self.state is None else x + self.state)
            return self.state

    assert found(lambda: Recurrent()(-torch.ones(2, device=device))).not_finite.operation == "sqrt"


def test_outputs_and_large_models_are_freed_as_without_the_check(device, monkeypatch):
    monkeypatch.setattr(thread, "_FEW_WEIGHTS", 1)
    with explain(check_finite=True), torch.no_grad():
        model, x = scaling(1).to(device), torch.ones(1, 2, device=device)
        y = model(x)
        alive = [weakref.ref(each) for each in (model, y, x)]
        total = y.sum()
        del model, x, y
        assert [each() is None for each in alive] == [True, True, False]
        total.item()
        gc.collect()
        assert alive[2]() is None


def test_programs_own_modes_begin_and_end_around_calls(device):
    class Counting(torch.overrides.TorchFunctionMode):
        calls = 0

        def __torch_function__(self, func, types, args=(), kwargs=None):
            self.calls += func is functional.linear
            return func(*args, **(kwargs or {}))

    model = scaling(1).to(device)
    with explain(check_finite=True):
        with torch.device(device), Counting() as mode:
            model(torch.ones(1, 2))
        model(torch.ones(1, 2, device=device))
        torch.set_default_device(device)
        model(torch.ones(1, 2))
        torch.set_default_device(None)
    assert mode.calls == 1
    assert not torch.overrides.has_torch_function((model.weight,))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_transforms_tracers_and_unusual_tensors_pass_through(device):
    model, x = scaling(2).to(device), torch.ones(3, 2, device=device)
    table = nn.Embedding(5, 2, sparse=True).to(device)
    with explain(check_finite=True):
        assert torch.equal(torch.vmap(model)(x), 2 * x)
        assert torch.func.grad(lambda x: model(x).sum())(x).tolist() == (2 * x).tolist()
        if hasattr(torch.jit, "trace"):
            assert "amax" not in str(torch.jit.trace(model, x).graph)
        assert torch.fx.symbolic_trace(nn.Sequential(model))(x).tolist() == (2 * x).tolist()
        assert copy.deepcopy(model).to("meta")(x.to("meta")).shape == (3, 2)
        nn.LazyLinear(2, device=device)(x)
        Apply(torch.fft.fft)(x)
        table(torch.tensor([1], device=device)).sum().backward()
        torch.optim.SGD(table.parameters(), 0.1).step()


def test_other_thread_raises_from_its_own_call_and_keeps_no_mode(device):
    seen = []

    def work():
        x = -torch.ones(1, device=device)
        with pytest.raises(NotFiniteError) as caught:
            Apply(root)(x)
        seen.extend([caught.value.not_finite.operation, torch.overrides.has_torch_function((x,))])

    with explain(check_finite=True) as block:
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
    assert (seen, len(block.record.faults)) == (["sqrt", False], 1)


def test_nested_blocks_raise_once_and_both_keep_the_fault(device):
    with explain(check_finite=True) as outer:
        with pytest.raises(NotFiniteError), explain(check_finite=True) as inner:
            Apply(root)(-torch.ones(1, device=device))
        with pytest.raises(NotFiniteError):
            Apply(torch.log)(-torch.ones(1, device=device)).item()
    assert [each.not_finite.operation for each in outer.record.faults] == ["sqrt", "log"]
    assert inner.record.faults == outer.record.faults[:1]
