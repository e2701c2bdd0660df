"""What check_finite says of each way in which values stop being finite."""

import math
import pickle

import plainfault
import pytest
import torch
from plainfault import NotFinite
from plainfault.torch import NotFiniteError, explain
from reports import failure, text
from torch import nn
from torch.nn import functional


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def scaling(factor, size=2):
    layer = nn.Linear(size, size, bias=False)
    layer.weight.data = factor * torch.eye(size)
    return layer


def found(run, model=None):
    return failure(NotFiniteError, model, run, check_finite=True)


class Attention(nn.Module):
    def forward(self, x, keep):
        scores = (x @ x.mT).masked_fill(~keep[:, None, :], -math.inf)  # mask
        return scores.softmax(-1) @ x  # softmax


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.attn, self.head = Attention(), scaling(1)

    def forward(self, x, keep):
        return self.head(self.attn(x, keep))[:, -1]


def test_row_that_is_masked_whole_is_named_before_sampling(device):
    model, drawn = Attending().to(device), []

    def sample():
        keep = torch.tensor([[True, False], [False, False]], device=device)
        logits = model(torch.ones(2, 2, 2, device=device), keep)  # call
        drawn.append(torch.multinomial(logits.softmax(-1), 1))

    assert text(found(sample, model)) == (
        'softmax made NaN in "attn", from a row that was masked whole\n'
        "  result   float32(2, 2, 2), with 4 NaN, the first at (1, 0, 0)\n"
        "  why      every element of [1, 0, :] is -inf, as in 1 other row\n"
        '  mask     from masked_fill, at <mask>, in "attn"\n'
        "  with     input float32(2, 2, 2), all 2\n"
        '  at       <softmax>, in "attn"\n'
        "  pass     forward, in step 1\n"
        "  model    Attending, called at <call>\n"
        "  reached  the output of Attending"
    )
    assert drawn == []


def test_overflow_has_the_batchs_row_and_reaches_a_saved_record(device, tmp_path):
    model = nn.Sequential(scaling(2), scaling(300), nn.LayerNorm(2)).to(device, torch.float16)
    x = torch.ones(2, 3, 2, dtype=torch.float16, device=device)
    x[1, 2, 1] = 150
    with pytest.raises(NotFiniteError) as caught, explain(model, check_finite=True) as block:
        model(x)  # call
    assert text(caught.value) == (
        'mm overflowed float16 in "1"\n'
        "  result   float16(2, 3, 2), with 1 inf at (1, 2, 1)\n"
        "  why      float32 gives 90000, and the largest float16 is 65504\n"
        "  with     input float16(6, 2), from 2 to 300\n"
        "           mat2 float16(2, 2), from 0 to 300\n"
        '  at       <call>, in "1"\n'
        "  pass     forward, in step 1\n"
        '  became   NaN in layer_norm, at <call>, in "2"\n'
        "  model    Sequential, called at <call>\n"
        "  reached  the output of Sequential"
    )
    inputs = [
        NotFinite.Input("input", "float16", [6, 2], 2, 300),
        NotFinite.Input("mat2", "float16", [2, 2], 0, 300),
    ]
    fields = NotFinite("overflow", "mm", "", "1", False, 1, "float16", [2, 3, 2], 0, 1, [1, 2, 1])
    fields.inputs = inputs
    assert caught.value.not_finite == fields
    plainfault.save_record(block.record, tmp_path / "run.json")
    [fault] = plainfault.load_record(tmp_path / "run.json").faults
    assert fault == caught.value.fault
    assert (fault.kind, fault.file, fault.function) == ("not_finite", __file__, "1")
    assert str(fault) == f"error: {caught.value}"
    assert pickle.loads(pickle.dumps(caught.value)).not_finite == fields


def test_loss_outside_the_model_is_named_before_a_weight_changes(device):
    model = scaling(1).to(device)
    optimizer, weights = torch.optim.SGD(model.parameters(), lr=0), []

    def train():
        for value in (1.0, 2.0, -3.0):
            optimizer.zero_grad()
            loss = model(torch.tensor([[1, value]], device=device)).log().sum()  # loss
            loss.backward()  # backward
            optimizer.param_groups[0]["lr"] = float(value < 0)
            optimizer.step()
            weights.append(model.weight.tolist())

    assert text(found(train)) == (
        "log made NaN, from a value outside its domain\n"
        "  result   float32(1, 2), with 1 NaN at (0, 1)\n"
        "  why      log(-3) is NaN\n"
        "  with     input float32(1, 2), from -3 to 1\n"
        "  at       <loss>\n"
        "  pass     forward, in step 3\n"
        "  reached  the loss at <backward>"
    )
    assert weights == 2 * [model.weight.tolist()]


def root(x):
    return x.sqrt()  # root


def test_backward_pass_is_named_by_its_forward_line(device):
    model = nn.Sequential(scaling(1), Apply(root)).to(device)
    error = found(lambda: model(torch.tensor([[4.0, 0]], device=device)).sum().backward())  # call
    assert text(error) == (
        'the backward pass of sqrt made inf in "1", by a division by zero\n'
        "  result   float32(1, 2), with 1 inf at (0, 1)\n"
        "  why      div(1, 0) is inf\n"
        "  with     input float32(1, 2), all 1\n"
        "           other float32(1, 2), from 0 to 4\n"
        '  at       <root>, in "1"\n'
        "  pass     backward, in SqrtBackward0, in step 1\n"
        '  became   NaN in the backward pass of mm, at <call>, in "0"\n'
        "  model    Sequential, called at <call>\n"
        '  reached  the gradient of the weight "0.weight"'
    )
    assert error.not_finite.backward


@pytest.mark.parametrize("size", [2, 300])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.complex64])
def test_one_bad_element_in_a_gradient_of_any_type_and_size_is_found(device, dtype, size):
    weight = torch.ones(size, size, dtype=dtype, device=device)
    weight[-1, -1] = 0
    weight.requires_grad_()
    fields = found(lambda: root(weight).real.mean().backward()).not_finite
    assert (fields.operation, fields.position) == ("sqrt", [size - 1, size - 1])


def test_value_that_where_drops_is_blamed_for_the_gradient(device):
    model = nn.Sequential(scaling(1), Apply(lambda x: torch.where(x > 0, root(x), 0))).to(device)
    error = found(lambda: model(torch.tensor([[4.0, -1]], device=device)).sum().backward())
    assert (error.not_finite.operation, error.not_finite.backward) == ("sqrt", False)
    assert str(error).endswith(
        '  reached  the gradient of the weight "0.weight"\n'
        "  note     the loss is finite, but a backward pass also goes through values that it "
        "leaves out"
    )


def test_input_that_was_already_bad(device):
    model, x = nn.Sequential(scaling(1)).to(device), torch.ones(4, 2, device=device)
    x[2, 1] = math.nan
    assert text(found(lambda: model(x))) == (  # call
        'the input "input" of Sequential already held NaN\n'
        "  tensor   float32(4, 2), with 1 NaN at (2, 1)\n"
        '  used     by mm, at <call>, in "0"\n'
        "  pass     forward, in step 1\n"
        "  model    Sequential, called at <call>\n"
        "  reached  the output of Sequential"
    )


def test_bad_weight_keeps_its_own_shape_when_the_batch_has_several_axes(device):
    model = scaling(1).to(device)
    model.weight.data[1, 0] = math.nan
    fields = found(lambda: model(torch.ones(3, 4, 2, device=device))).not_finite
    assert (fields.tensor, fields.shape, fields.position) == ("weight", [2, 2], [1, 0])


def test_target_weight_and_buffer_that_were_already_bad(device):
    model = nn.Sequential(scaling(1), nn.BatchNorm1d(2)).to(device).eval()
    x = torch.ones(3, 2, device=device)

    def first_line(run):
        error = found(run)
        return error.fault.message, error.not_finite.cause, error.not_finite.position

    target = torch.tensor([[0, 0], [0, math.nan], [0, 0]], device=device)
    assert first_line(lambda: functional.mse_loss(model(x), target)) == (
        'the input "target" of mse_loss already held NaN',
        "input",
        [1, 1],
    )
    model[1].running_var[1] = math.nan
    assert first_line(lambda: model(x)) == (
        'the buffer "1.running_var" already held NaN',
        "buffer",
        [1],
    )
    model[1].running_var[1], model[0].weight.data[0, 1] = 1, math.inf
    assert first_line(lambda: model(x)) == (
        'the weight "0.weight" already held inf',
        "weight",
        [0, 1],
    )


@pytest.mark.parametrize("steps", [1, 2])
def test_adam_in_float16_is_blamed_even_for_its_last_step(device, steps):
    model = scaling(1).to(device, torch.float16)
    optimizer = torch.optim.Adam(model.parameters(), foreach=False)

    def train():
        for _ in range(steps):
            model(torch.ones(1, 2, dtype=torch.float16, device=device))[0, 0].backward()
            optimizer.step()

    error = found(train)
    assert (error.not_finite.cause, error.not_finite.step) == ("optimizer", steps)
    assert str(error).splitlines()[:3] == [
        f'the weight "weight" {"holds" if steps == 1 else "already held"} NaN',
        "  tensor   float16(2, 2), with 2 NaN, the first at (1, 0)",
        "  why      Adam divides by a sum with eps=1e-08, which is 0 in float16",
    ]


def ignored(x):
    return functional.cross_entropy(x, torch.tensor([-100], device=x.device))


CAUSES = [
    (lambda x: x / x, "div", "division_by_zero", "div(0, 0) is NaN"),
    (lambda x: x.rsqrt(), "rsqrt", "division_by_zero", "rsqrt(0) is inf"),
    (lambda x: x * x.log(), "log", "domain", "log(0) is -inf"),
    (lambda x: x.acos(), "acos", "domain", "acos(2) is NaN"),
    (lambda x: (-x) ** 0.25, "pow", "domain", "pow(-2, 0.25) is NaN"),
    (
        lambda x: (x * 500).exp(),
        "exp",
        "overflow",
        "exp(1000) is inf; the largest float32 is 3.40282e+38",
    ),
    (
        lambda x: (x * 5e4).half(),
        "to",
        "overflow",
        "float32 gives 100000, and the largest float16 is 65504",
    ),
    (lambda x: x * x.masked_fill(x == 0, -math.inf), "mul", "mask", "mul(0, -inf) is NaN"),
    (lambda x: x[:0].mean(), "mean", "no_elements", "its input has no elements"),
    (
        lambda x: x.var(0),
        "var",
        "no_elements",
        "it is taken over one element, and divides by one fewer",
    ),
    (
        ignored,
        "nll_loss",
        "no_elements",
        "every target is ignore_index, -100, so the mean is 0 / 0",
    ),
    (lambda x: (x * 1e30).norm(), "linalg_vector_norm", "precision", "float64 gives 2e+30"),
]


@pytest.mark.filterwarnings("ignore:var")
@pytest.mark.parametrize(
    ("function", "operation", "cause", "why"), CAUSES, ids=[c[1] for c in CAUSES]
)
def test_numbers_show_why(device, function, operation, cause, why):
    error = found(lambda: Apply(function)(torch.tensor([[2.0, 0]], device=device)))
    assert (error.not_finite.operation, error.not_finite.cause) == (operation, cause)
    assert f"\n  why      {why}\n" in str(error)


def test_harmless_nan_that_came_earlier_is_not_blamed(device):
    model = Apply(lambda x: (-x).sqrt().nan_to_num() / (x - x))
    assert found(lambda: model(torch.ones(2, device=device))).not_finite.operation == "div"


def test_memory_that_was_never_written_is_named_when_a_loss_uses_it(device):
    garbage = [math.nan]

    def partly_written(x):
        out = torch.empty_like(x)
        out[0, 1:] = garbage.pop() if garbage else out[0, 1:]  # As if the memory had held it.
        out[0, 0] = x[0, 0]
        return out * x

    model = nn.Sequential(scaling(1), Apply(partly_written)).to(device)
    error = found(lambda: model(torch.ones(1, 2, device=device)).sum().backward())
    assert error.fault.message == 'memory from empty_like in "1" was used before it was written'


def test_nan_that_does_not_come_back_is_still_reported(device):
    factors = [1, math.nan]
    model = Apply(lambda x: x * factors.pop() if factors else x)
    kept = []
    assert text(found(lambda: kept.append(model(torch.ones(2, device=device))))) == (
        "the output of Apply holds NaN\n"
        "  tensor   float32(2), with 2 NaN, the first at 0\n"
        "  note     the step was finite when it was repeated\n"
        "  pass     forward, in step 1"
    )


def test_error_about_nan_inside_a_model_gains_its_origin(device):
    model = Apply(lambda x: torch.distributions.Normal(root(x), 1, validate_args=True).sample())
    error = failure(
        ValueError, None, lambda: model(-torch.ones(2, device=device)), check_finite=True
    )
    assert '\n  earlier  sqrt made NaN in "Apply", from a value outside its domain\n' in str(error)
    assert error.not_finite.operation == "sqrt"


def test_other_error_that_leaves_the_block_keeps_its_type_and_gains_the_nan(device):
    def run():
        if Apply(root)(-torch.ones(2, device=device)).isnan().any():
            raise ArithmeticError("the program's own")

    error = failure(ArithmeticError, None, run, check_finite=True)
    assert str(error).startswith('the program\'s own\n  earlier  sqrt made NaN in "Apply", from ')


@pytest.mark.parametrize(
    "use",
    [
        lambda y: y.argmax(),
        lambda y: y.tolist(),
        lambda y: y.sum().item(),
        lambda y: y.cpu(),
        lambda y: torch.distributions.Categorical(logits=y, validate_args=True),
        lambda y: torch.bernoulli(y.sigmoid()),
    ],
)
def test_inference_raises_before_its_values_are_used(device, use):
    with explain(check_finite=True), torch.inference_mode():
        y = Apply(root)(-torch.ones(2, device=device))
        with pytest.raises(NotFiniteError, match=r"^sqrt made NaN"):
            use(y)


def test_temperature_of_zero_is_named_before_sampling(device):
    model = scaling(1).to(device)
    with explain(check_finite=True), torch.no_grad():
        chances = (model(torch.ones(1, 2, device=device)) / 0.0).softmax(-1)
        with pytest.raises(NotFiniteError, match=r"^div made inf, by a division by zero\n"):
            torch.multinomial(chances, 1)


def test_tensors_with_no_module_and_updates_by_hand(device):
    weight = torch.tensor([1.0], device=device, requires_grad=True)

    def train():
        for _ in range(9):
            root(weight).sum().backward()
            with torch.no_grad():
                weight.sub_(0.5)
            weight.grad = None

    assert (found(train).not_finite.step, weight.item()) == (3, 0)


def test_next_step_and_synchronize_read_what_is_pending(device):
    model = Apply(root)
    with explain(check_finite=True) as block:
        for _ in range(3):
            block.next_step()
        for end in (block.synchronize, block.next_step):
            model(-torch.ones(1, device=device))
            with pytest.raises(NotFiniteError, match="forward, in step 4\n"):
                end()
    assert len(block.record.faults) == 2
