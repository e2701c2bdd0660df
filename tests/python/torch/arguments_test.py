"""What an error gains when an operation rejects its arguments."""

import pickle
import sys

import numpy as np
import pytest
import torch
from plainfault.torch import explain
from reports import added, failure, text
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3, 4), nn.Linear(5, 2))

    def forward(self, x):
        return self.layers(x)  # layers


class Applying(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)  # applied


def test_error_names_the_module_and_every_operand(device):
    model = Net().to(device)

    def run():
        model(torch.ones(2, 3, device=device))  # call

    error = failure(RuntimeError, model, run)
    assert "mat1 and mat2 shapes cannot be multiplied (2x4 and 5x2)\n" in str(error)
    assert added(error) == (
        """  from     linear
  with     input float32(2, 4)
           self.weight float32(2, 5)
           self.bias float32(2)
  at       <layers>, in "layers.1"
  module   Linear(in_features=5, out_features=2, bias=True)
  model    Net, called at <call>, with x float32(2, 3)"""
    )


def test_error_is_complete_inside_the_block_and_survives_pickling(device):
    rows, bias = torch.ones(2, 3, device=device), torch.ones(4, dtype=torch.int8, device=device)
    with explain(), pytest.raises(RuntimeError) as caught:
        rows + bias  # add
    assert text(pickle.loads(pickle.dumps(caught.value))) == (
        """The size of tensor a (3) must match the size of tensor b (4) at non-singleton dimension 1
  from     add
  with     rows float32(2, 3)
           bias int8(4)
  at       <add>"""
    )


def test_long_list_of_operands_shows_the_odd_one(device):
    parts = [torch.ones(2, 3, device=device)] * 40 + [torch.ones(2, 4, device=device)]

    def run():
        torch.cat(parts, dim=-2)  # cat

    assert added(failure(RuntimeError, None, run)).splitlines() == [
        "  from     cat(dim=-2)",
        "  with     parts[0] to parts[39], each float32(2, 3)",
        "           parts[40] float32(2, 4)",
        "  at       <cat>",
    ]


def test_operands_on_different_devices_name_them(device):
    real, sketch = torch.ones(2, device=device), torch.ones(2, device="meta")

    def run():
        real + sketch  # mixed

    assert added(failure(RuntimeError, None, run)).splitlines()[1:] == [
        f"  with     real float32(2) on {real.device}",
        "           sketch float32(2) on meta",
        "  at       <mixed>",
    ]


def test_sparse_operand_is_described():
    sparse = torch.eye(2).to_sparse()

    def run():
        torch.mm(sparse, torch.ones(3, 3))  # sparse

    assert added(failure(RuntimeError, None, run)).splitlines()[1:] == [
        "  with     sparse float32(2, 2), sparse_coo",
        "  at       <sparse>",
    ]


@pytest.mark.parametrize(
    ("statement", "name", "tensors"),
    [
        ("a @ b.t()", "matmul", "a b"),
        ("other.sum(), a.view(5, -1)[:, 1:]", "view", "a"),
        ("a[:, 1:] * -b", "mul", "a b"),
        ("a += b", "iadd", "a b"),
        ("a[1:] = b", "setitem", "b a"),
        ("a[0, 9]", "getitem", "a"),
        ("a < b", "lt", "a b"),
        ("torch.add(\n  a,\n  b,\n  alpha=2,\n)", "add(alpha=2)", "a b"),
        ("torch.add(*[a], b, **{'alpha': 2})", "add", "a b"),
        ("torch.ops.aten.mm.default(a, b)", "mm", "a b"),
        ("torch.add(a if torch else None, b)", None, "a b"),
        ("assert a", None, "a"),
    ],
)
@pytest.mark.parametrize("in_function", [False, True])
def test_failed_expression_is_read_with_no_source(statement, name, tensors, in_function):
    scope = {"torch": torch, "a": torch.ones(2, 3), "b": torch.ones(4, 5), "other": torch.ones(1)}
    if in_function:
        body = statement.replace("\n", "\n ")
        statement = f"def run(a, b):\n {body}\nrun(a, b)"
    with explain(), pytest.raises((RuntimeError, IndexError)) as caught:
        exec(statement, scope)
    lines = added(caught.value).splitlines()
    assert [line[11:] for line in lines if line.startswith("  from")] == ([name] if name else [])
    assert [line[11:].split()[0] for line in lines if "float32" in line] == tensors.split()


def test_line_that_keeps_failing_is_explained_only_so_often_until_an_error_leaves():
    x, explained = torch.ones(3), []

    def probe():
        return x.view(2)

    def run():
        for _ in range(1000):
            try:
                probe()
            except RuntimeError as error:
                explained.append("  from     view" in str(error))
        probe()

    assert "  from     view" in str(failure(RuntimeError, None, run))
    assert all(explained[:100])
    assert not all(explained)


def test_error_of_pytorchs_python_is_explained_where_it_is_caught():
    if sys.version_info < (3, 12):
        pytest.skip("before Python 3.12, it is explained only as it leaves the block")
    norm = nn.BatchNorm2d(3)
    with explain(), pytest.raises(ValueError) as caught:
        norm(torch.ones(2, 3))
    assert "\n  with     input float32(2, 3)\n" in str(caught.value)


def test_error_of_a_trial_on_the_meta_device_is_explained():
    model = Net().to("meta")
    error = failure(RuntimeError, model, lambda: model(torch.ones(2, 3, device="meta")))
    assert '\n  at       <layers>, in "layers.1"\n' in text(error)


def test_only_the_variables_of_the_failed_call_are_named():
    class Heads(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(4))

        def forward(self, query):
            unrelated = query + 1
            return unrelated, (query * self.scale).reshape(5, 5)  # reshape

    model = nn.Sequential(Heads())

    def run():
        model(torch.ones(3, 4).t().contiguous().t())  # call

    assert text(failure(RuntimeError, model, run)) == (
        """shape '[5, 5]' is invalid for input of size 12
  from     reshape
  with     query float32(3, 4)
           self.scale float32(4)
  at       <reshape>, in "0"
  module   Heads
  model    Sequential, called at <call>, with input float32(3, 4)"""
    )


def test_cross_entropy_with_too_many_labels_gives_both_shapes():
    def run():
        functional.cross_entropy(torch.ones(3, 4), torch.zeros(5, dtype=torch.long))  # loss

    assert text(failure(ValueError, None, run)) == (
        """Expected input batch_size (3) to match target batch_size (5).
  from     cross_entropy_loss
  with     input float32(3, 4)
           target int64(5)
  at       <loss>"""
    )


def test_check_in_pytorchs_python_gives_the_functions_tensors():
    model = nn.Sequential(nn.BatchNorm2d(3, affine=False))

    def run():
        model(torch.ones(2, 3))  # call

    assert text(failure(ValueError, model, run)).splitlines()[:4] == [
        "expected 4D input (got 2D input)",
        "  from     _check_input_dim",
        "  with     input float32(2, 3)",
        '  at       <call>, in "0"',
    ]


def test_users_own_error_is_left_alone():
    def refuse(x):
        raise ValueError(f"no {x.shape[0]}")

    model = Applying(refuse)
    assert str(failure(ValueError, model, lambda: model(torch.ones(2)))) == "no 2"


def test_pythons_own_error_is_left_alone_though_it_names_tensors():
    tensors = [torch.ones(2)]
    assert str(failure(IndexError, None, lambda: tensors[1])) == "list index out of range"


def test_autograds_own_error_is_left_alone():
    def run():
        torch.ones(3, requires_grad=True).exp().add_(1).sum().backward()

    assert "\n" not in str(failure(RuntimeError, None, run)).strip()


def test_custom_backward_names_its_line_and_its_node(device):
    class Wrong(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, gradient):
            return gradient + torch.ones(9, device=device)  # wrong

    model = nn.Sequential(nn.Identity(), Applying(Wrong.apply))

    def run():
        model(torch.ones(4, device=device, requires_grad=True)).sum().backward()

    assert added(failure(RuntimeError, model, run)).splitlines() == [
        "  from     add",
        "  with     gradient float32(4)",
        "  at       <wrong>",
        "  pass     backward, in WrongBackward",
    ]


def test_recomputed_checkpoint_names_its_module():
    sizes = [4, 9]

    def differs_the_second_time(x):
        return (x + torch.ones(sizes.pop(0))).sin()  # again

    model = nn.Sequential(nn.Identity(), Applying(differs_the_second_time))

    def run():
        checkpoint(model, torch.ones(4, requires_grad=True), use_reentrant=False).sum().backward()

    assert '\n  at       <again>, in "1"\n' in text(failure(RuntimeError, model, run))


def test_path_is_right_after_an_error_was_caught():
    model = Net()
    with explain(model):
        with pytest.raises(RuntimeError):
            model(torch.ones(2, 3))
        with pytest.raises(RuntimeError) as caught:
            torch.ones(2) + torch.ones(3)  # outside
    assert text(caught.value).endswith("\n  at       <outside>")


def test_module_outside_the_model_goes_by_its_class():
    def run():
        nn.Linear(3, 4)(torch.ones(2, 5))  # stray

    assert '\n  at       <stray>, in "Linear"\n' in text(failure(RuntimeError, Net(), run))


def test_nested_blocks_and_composite_operations_explain_once():
    def run():
        with explain(), torch.inference_mode():
            functional.cross_entropy(torch.ones(1, 4), torch.tensor([7]))

    assert str(failure(IndexError, None, run)).count("  from  ") == 1


def test_modules_name_cannot_drive_the_terminal():
    model = nn.ModuleDict({"a\x1b[2J\nb": nn.Linear(3, 4)})
    error = failure(RuntimeError, model, lambda: model["a\x1b[2J\nb"](torch.ones(2, 5)))
    assert 'in "a\\x1b[2J\\nb"' in str(error)


def test_error_survives_a_failure_to_explain_it():
    class Unprintable(nn.Linear):
        def extra_repr(self):
            raise KeyError("size")

    model = nn.Sequential(Unprintable(3, 4))
    assert str(failure(RuntimeError, model, lambda: model(torch.ones(2, 5)))).endswith(
        """mat1 and mat2 shapes cannot be multiplied (2x5 and 3x4)
  note     plainfault could not explain this: KeyError('size')"""
    )


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x, array, names: array.reshape(x.shape),
        lambda x, array, names: names.index(x.item()),
        lambda x, array, names: ",".join([x]),
        lambda x, array, names: names[x],
        lambda x, array, names: array[x],
    ],
)
def test_error_of_another_library_is_left_alone_though_it_names_a_tensor(mistake):
    given = (torch.tensor([7]), np.ones(5), [1, 2])
    with pytest.raises((ValueError, TypeError, IndexError)) as plain:
        mistake(*given)
    error = failure(plain.type, None, lambda: mistake(*given))
    assert (str(error), vars(error)) == (str(plain.value), {})


def test_dict_that_locals_gave_is_left_as_it_was():
    def train(rate, epochs):
        settings = locals()
        x = torch.ones(2, 3)
        with explain(), pytest.raises(RuntimeError, match="with     x float32"):
            x @ x
        return settings

    assert train(0.1, 3) == {"rate": 0.1, "epochs": 3}
