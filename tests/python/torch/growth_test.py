"""When a shortage is called growth, and whom the report then names."""

import collections
import sys
import threading

import pytest
import torch
from plainfault import Verdict
from plainfault.torch import explain
from reports import failure, text
from torch import nn

LIMIT = 1 << 20


def deep():
    return nn.Sequential(*(layer for _ in range(8) for layer in (nn.Linear(16, 16), nn.Tanh())))


def shortage(model, run):
    return failure(torch.OutOfMemoryError, model, run, memory_limit=LIMIT)


def kept_lines(error):
    lines = text(error).splitlines()
    starts = [index for index, line in enumerate(lines) if line.startswith("  kept")]
    return lines[starts[0] : starts[0] + 2] if starts else []


def test_running_total_of_losses_is_named():
    model = deep()

    def evaluate():
        total = 0
        while True:
            total += model(torch.ones(256, 16)).sum()

    error = shortage(model, evaluate)
    assert error.diagnosis.verdict == Verdict.growing
    assert text(error).splitlines()[0] == (
        'cannot allocate float32(256, 16): it needs 16.0 KiB, and "total" has grown by 144.0 KiB '
        "a step for 6 steps"
    )
    assert kept_lines(error) == [
        "  kept     by the variable total, of evaluate() in growth_test.py, which holds 848.0 KiB "
        "from earlier steps",
        "           848.0 KiB of that is saved for backward passes that have not run; if none "
        "will, keep .item() or .detach() of a result, or use torch.no_grad()",
    ]


def test_outputs_kept_while_training_are_traced_into_an_object():
    model = deep()

    class Trainer:
        def __init__(self):
            self.optimizer = torch.optim.SGD(model.parameters())
            self.history = {"losses": [], "outputs": []}

        def fit(self):
            while True:
                for _ in range(3):
                    output = model(torch.ones(128, 16))
                    loss = output.sum()
                    loss.backward()
                    self.history["losses"].append(loss)
                    self.history["outputs"].append(output.detach())
                self.optimizer.step()

    error = shortage(model, Trainer().fit)
    assert error.diagnosis.verdict == Verdict.growing
    assert """"self.history['outputs']" has grown by""" in text(error).splitlines()[0]
    assert kept_lines(error)[0].startswith(
        "  kept     by the variable self.history['outputs'], of fit() in growth_test.py"
    )
    assert "backward passes" not in str(error)


@pytest.mark.parametrize("kind", [torch.optim.SGD, torch.optim.Adam])
def test_gradients_and_optimizers_state_are_no_part_of_the_rate(kind):
    model = nn.Linear(128, 128)

    def train():
        optimizer, outputs = kind(model.parameters()), []
        while True:
            outputs.append(model(torch.ones(32, 128)))
            outputs[-1].sum().backward()
            optimizer.step()

    assert '"outputs" has grown by 16.0 KiB a step' in str(shortage(model, train)).splitlines()[0]


def test_window_of_recent_results_is_not_growth():
    model = deep()

    def run():
        recent = collections.deque(maxlen=5)
        for _ in range(20):
            recent.append(model(torch.ones(256, 16)))
        model(torch.ones(1024, 16))

    assert shortage(model, run).diagnosis.verdict == Verdict.budget


def test_optimizers_state_is_not_growth_though_each_step_keeps_a_number():
    model = nn.Linear(128, 128)
    optimizer, losses = torch.optim.Adam(model.parameters()), []

    def train():
        for rows in [1] * 10 + [1024]:
            losses.append(model(torch.ones(rows, 128)).sum())
            losses[-1].backward()
            optimizer.step()

    error = shortage(model, train)
    assert (error.diagnosis.verdict, kept_lines(error)) == (Verdict.budget, [])


def test_parameters_made_in_the_block_are_not_said_to_be_kept():
    def train():
        layer = nn.Linear(256, 256)
        layer(torch.ones(1, 256)).sum().backward()
        torch.optim.Adam(layer.parameters()).step()

    assert kept_lines(shortage(None, train)) == []


def test_graph_of_the_last_step_is_named_before_there_is_a_trend():
    model = deep()

    def evaluate():
        for _ in range(2):
            output = model(torch.ones(1024, 16))
        return output

    error = shortage(model, evaluate)
    assert error.diagnosis.verdict == Verdict.budget
    assert kept_lines(error)[0] == (
        "  kept     by the variable output, of evaluate() in growth_test.py, which holds 512.0 KiB "
        "from earlier steps"
    )


def test_growth_that_no_variable_here_holds_names_its_line():
    model = deep()

    def run(keep):
        while True:
            keep(model(torch.ones(256, 16)).detach().repeat(2, 1))  # repeat

    assert (
        text(shortage(model, lambda: run([].append)))
        .splitlines()[0]
        .endswith("and one site has grown by 32.0 KiB a step for 27 steps, at <repeat>")
    )


def test_loss_that_is_kept_after_its_backward_pass_holds_only_itself():
    model, losses = deep(), []
    with explain(model, memory_limit=LIMIT) as explanation:
        for _ in range(20):
            losses.append(model(torch.ones(256, 16)).sum())
            losses[-1].backward()
    parameters = sum(parameter.nbytes for parameter in model.parameters())
    assert explanation.record.ledgers[0].totals.live.bytes == 2 * parameters + 20 * 4


def test_next_step_finds_growth_with_no_model():
    kept = []
    with explain(memory_limit=LIMIT) as explanation:
        try:
            while True:
                kept.append(torch.ones(1 << 15))
                explanation.next_step()
        except torch.OutOfMemoryError as error:
            first_line = str(error).splitlines()[0]
        assert first_line == (
            'cannot allocate float32(32768): it needs 128.0 KiB, and "kept" has grown by 128.0 KiB '
            "a step for 7 steps"
        )
        # Looking at this function's variables must not have kept them.
        del kept
        assert explanation.record.ledgers[0].totals.live.bytes == 0


def test_looking_at_variables_does_not_disturb_a_debugger():
    def trace(frame, event, argument):
        return trace if frame.f_code is run.__code__ else None

    def run():
        kept, shared = [], 7
        with pytest.raises(torch.OutOfMemoryError, match="variable kept"):
            while True:
                kept.append(torch.ones(1 << 15))
                explanation.next_step()
        return len(kept), (lambda: shared)()

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with explain(memory_limit=LIMIT) as explanation:
            assert run() == (8, 7)
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_input_is_not_said_to_be_kept(steps):
    model = nn.Linear(256, 1)

    def run():
        for step in range(steps + 1):
            batch = torch.ones(400, 256)
            output = model(batch)
            if step == steps:
                output.repeat(1, 1024)
            del output, batch

    assert kept_lines(shortage(model, run)) == []


def test_list_goes_by_the_name_that_lives_across_steps():
    class Recording(nn.Linear):
        def forward(self, x, log):
            log.append(super().forward(x))

    model = Recording(16, 64)

    def step(results):
        model(torch.ones(256, 16), results)

    def run():
        history = []
        while True:
            step(history)

    assert kept_lines(shortage(model, run))[0].startswith(
        "  kept     by the variable history, of run() in growth_test.py"
    )


def test_variable_is_named_when_the_failure_is_on_autograds_own_thread():
    threads = []

    class Nesting(torch.autograd.Function):
        """Autograd hands a backward pass that is nested this deeply to a thread of its own."""

        @staticmethod
        def forward(context, x, depth):
            context.depth = depth
            return x.clone()

        @staticmethod
        def backward(context, gradient):
            if not context.depth:
                threads.append(threading.get_ident())
                return gradient.repeat(LIMIT), None
            with torch.enable_grad():
                Nesting.apply(torch.ones(1, requires_grad=True), context.depth - 1).backward()
            return gradient, None

    model = deep()

    def run():
        outputs = [model(torch.ones(256, 16)) for _ in range(3)]
        Nesting.apply(outputs[-1].sum(), 70).backward()

    error = shortage(model, run)
    assert threads != [threading.get_ident()]
    assert kept_lines(error)[0].startswith("  kept     by the variable outputs, of run()")
    assert str(error).endswith("\n  pass     backward, in NestingBackward")


@pytest.mark.parametrize("limit", [None, LIMIT])
def test_call_of_the_compiled_model_ends_a_step(limit):
    model, other, x = deep(), nn.Tanh(), torch.ones(4, 16)
    compiled, compiled_other = (torch.compile(each, backend="eager") for each in (model, other))
    with explain(model, memory_limit=limit) as block:
        for _ in range(5):
            compiled_other(compiled(x))
    torch._dynamo.reset()
    assert block.record.ledgers[0].totals.steps == 5
