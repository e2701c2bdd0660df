"""Random programs with one planted fault, against a plain run that tests every result."""

import math
import random

import pytest
import torch
from finite_test import Apply
from plainfault.torch import NotFiniteError, explain
from torch import nn
from torch.utils.checkpoint import checkpoint

HEALTHY = [
    lambda: nn.Linear(4, 4),
    lambda: nn.LayerNorm(4),
    nn.Tanh,
    lambda: nn.Dropout(0.3),
    lambda: Apply(
        lambda x: x.masked_fill(x < x.mean(-1, keepdim=True) - 0.1, -math.inf).softmax(-1)
    ),
    lambda: Apply(lambda x: x + x.detach().log().nan_to_num(0, 0, 0)),
]
FAULTS = {"sqrt": lambda x: (x - 1).sqrt(), "log": lambda x: (x - 1).log(), "div": lambda x: x / x}


class Planted(nn.Module):
    """Finite but where `spots` is 0."""

    def __init__(self, operation):
        super().__init__()
        self.operation = operation

    def forward(self, x, spots):
        return x + FAULTS[self.operation](spots * (2 + x.tanh().square()))


class Program(nn.Module):
    def __init__(self, chance):
        super().__init__()
        layers = [chance.choice(HEALTHY)() for _ in range(chance.randint(1, 5))]
        self.at, self.operation = chance.randint(0, len(layers)), chance.choice([*FAULTS])
        layers.insert(self.at, Planted(self.operation))
        self.first, self.layers = nn.Linear(4, 4), nn.ModuleList(layers)
        self.reentrant = chance.choice([None, False, True])

    def forward(self, x, spots):
        x = self.first(x)
        for layer in self.layers:
            args = (x, spots) if isinstance(layer, Planted) else (x,)
            is_plain = self.reentrant is None
            x = layer(*args) if is_plain else checkpoint(layer, *args, use_reentrant=self.reentrant)
        return x


@pytest.mark.parametrize("seed", range(40))
def test_planted_fault_is_found_and_the_steps_before_it_keep_their_bits(device, seed):
    def train(steps):
        chance = random.Random(seed)
        torch.manual_seed(seed)
        model = Program(chance).to(device)
        optimizer = chance.choice([torch.optim.SGD, torch.optim.AdamW])(model.parameters(), 0.01)
        batches, has_closure = chance.randint(1, 3), chance.random() < 0.3
        bad = (chance.randint(1, 3), chance.randrange(batches))
        positions = sorted(chance.sample([[i, j] for i in range(3) for j in range(4)], 2))
        yield model, bad[0], positions

        def passes():
            optimizer.zero_grad()
            for batch in range(batches):
                spots = torch.ones(3, 4, device=device)
                for position in positions if (step, batch) == bad else ():
                    spots[tuple(position)] = 0
                model(torch.randn(3, 4, device=device), spots).square().mean().backward()

        for step in range(1, (steps or bad[0] - 1) + 1):  # noqa: B007
            optimizer.step(passes) if has_closure else (passes(), optimizer.step())

    [(plain, step, positions)] = train(None)
    run = train(3)
    model, _, _ = next(run)
    with pytest.raises(NotFiniteError) as caught, explain(check_finite=True):
        next(run, None)
    fields = caught.value.not_finite
    assert (fields.operation, fields.module) == (model.operation, f"layers.{model.at}")
    assert (fields.step, fields.nans, fields.position) == (step, 2, positions[0])
    assert all(map(torch.equal, model.parameters(), plain.parameters()))
