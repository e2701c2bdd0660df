"""The checks in front of a compiled graph, with those of eager calls as the judge."""

import os
import random

import plainfault
import pytest
import torch
from index_cases import KINDS, Maker
from plainfault.torch import explain
from torch._dynamo import exc

pytestmark = pytest.mark.filterwarnings("ignore:.*(in beta|is deprecated)", "error:plainfault")
ROUNDS = int(os.environ.get("PLAINFAULT_TEST_ROUNDS", "1"))
NOT_CAPTURED = {"sparse_invariants"}
TAKEN_APART = {"margin_losses"}
"""The compiler makes a gather of these, so their reports have its words."""


@pytest.fixture(autouse=True)
def fresh_compiler():
    yield
    torch.compiler.reset()


class Reached(Exception):
    pass


def unreachable(graph, inputs):
    def run(*args):
        raise Reached

    return run


def verdict(call, tensors, device):
    """What was bad, or None. No call may change its inputs and then be refused."""
    given = [tensor.to(device, copy=True) for tensor in tensors]
    try:
        call(*given)
    except Reached:
        pass
    except plainfault.AcceleratorError as error:
        for before, after in zip(tensors, given):
            torch.testing.assert_close(after.cpu(), before, rtol=0, atol=0, equal_nan=True)
        return type(error), str(error).splitlines()[0], error.count
    return None


def compiled_verdict(call, tensors, device, dynamic):
    torch._dynamo.reset_code_caches()
    compiled = torch.compile(call, backend=unreachable, fullgraph=True, dynamic=dynamic)
    try:
        return verdict(compiled, tensors, device)
    except exc.TorchDynamoException:
        return NotImplemented  # The compiler cannot capture it, as with an `out=` that must grow.


@pytest.mark.parametrize("kind", [each for each in KINDS if each.__name__ not in NOT_CAPTURED])
def test_a_compiled_call_is_refused_as_the_eager_one_is(kind, device):
    wanted = {True: 2 * ROUNDS, False: ROUNDS}
    with explain(check_indices=True):
        for seed in range(60 * ROUNDS):
            call, *tensors = kind(Maker(seed, risky=True))
            expected = verdict(call, tensors, device)
            if wanted[is_bad := expected is not None]:
                found = compiled_verdict(call, tensors, device, seed % 3 == 0)
                if found is not NotImplemented:
                    wanted[is_bad] -= 1
                    assert (found is not None) == is_bad, seed
                    assert found == expected or kind.__name__ in TAKEN_APART, seed
    assert not any(wanted.values())


def _written(x, y, k):
    x = x.clone()
    x[:2] = y[:2]
    return x


def _raised_through_a_view(x, y, k):
    x = x.clone()
    x[1:].add_(k)
    return x


def _clamped_through_a_view(x, y, k):
    x = x.clone()
    x[1:].clamp_(0, 1)
    return x


STEPS = [
    lambda x, y, k: x + y,
    lambda x, y, k: x - k,
    lambda x, y, k: k - x,
    lambda x, y, k: x * y,
    lambda x, y, k: x * k,
    lambda x, y, k: torch.add(x, y, alpha=k),
    lambda x, y, k: x // (k or 1),
    lambda x, y, k: x % (k or 1),
    lambda x, y, k: x.clamp(min=k),
    lambda x, y, k: x.clamp(k, 3),
    lambda x, y, k: x.clamp(max=y),
    lambda x, y, k: torch.minimum(x, y),
    lambda x, y, k: torch.maximum(x, y),
    lambda x, y, k: torch.where(x > y, x, k),
    lambda x, y, k: x.masked_fill(y > 1, k),
    lambda x, y, k: torch.cat([x[:2], y[2:]]),
    lambda x, y, k: torch.nn.functional.pad(x[1:], (0, 1), value=k),
    lambda x, y, k: x.argsort(),
    lambda x, y, k: x.sort().values,
    lambda x, y, k: x.argmax().expand(4),
    lambda x, y, k: torch.bucketize(x, y.sort().values),
    lambda x, y, k: torch.arange(k, k + 4, device=x.device),
    lambda x, y, k: torch.arange(k + 4, k, -1, device=x.device),
    lambda x, y, k: torch.full_like(x, k),
    lambda x, y, k: (x > y).long(),
    lambda x, y, k: (x * 50).to(torch.int8).long(),
    lambda x, y, k: x.to(torch.uint8).long(),
    lambda x, y, k: x.index_put((y % 4,), x, accumulate=True),
    _written,
    _raised_through_a_view,
    _clamped_through_a_view,
]


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_no_index_is_taken_to_be_good_that_is_not(seed, device):
    """Each result of random arithmetic lies in the range that would spare it a check."""
    from plainfault.torch._indices.compiled.ranges import Ranges
    from plainfault.torch._indices.compiled.tape import Tape

    chance, ranges, bounded = random.Random(seed), Ranges(), 0
    with Tape(ranges.add_input, lambda *call: None, ranges.note).joined():
        for _ in range(60):
            made = [
                torch.randint(-9, 9, (4,), device=device),
                torch.arange(4, device=device).cumsum(0),
            ]
            ranges.add_input(made[0], made[0].tolist())
            for _ in range(6):
                step = chance.choice(STEPS)
                made.append(step(made[-1], chance.choice(made), chance.randint(-2, 4)))
                choices = ranges.choices(made[-1])
                for number in made[-1].tolist():
                    assert any(
                        (low is None or low + given <= number)
                        and (high is None or number <= high + given)
                        for low, high, source in choices
                        for given in source or [0]
                    ), (step, number, choices)
                bounded += all(each.is_bounded for each in choices)
    assert bounded > 100
