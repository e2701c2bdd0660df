"""PyTorch's own database of bad inputs: each error keeps its type and its text."""

import importlib.util
import sys
import types
import unittest
import warnings

import pytest
import torch
from plainfault.torch import explain


@pytest.fixture(scope="module")
def operators():
    with pytest.MonkeyPatch.context() as patch, torch.random.fork_rng([]):
        # PyTorch's tests derive from this package's class, which the database itself does not use.
        if importlib.util.find_spec("expecttest") is None:
            patch.setitem(sys.modules, "expecttest", types.ModuleType("expecttest"))
            sys.modules["expecttest"].TestCase = unittest.TestCase
        patch.setattr(torch.backends, "disable_global_flags", lambda: None)
        from torch.testing._internal.common_methods_invocations import op_db
    return [each for each in op_db if each.error_inputs_func is not None]


def error_of(operator, sample):
    try:
        operator(sample.input, *sample.args, **sample.kwargs)
    except Exception as error:
        return error
    return None


@pytest.mark.parametrize("caught_inside", [True, False])
def test_each_error_keeps_its_type_and_text(operators, caught_inside):
    """On the CPU alone, since some of these inputs end a GPU's context."""
    swept = explained = 0
    for operator in operators:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for case in operator.error_inputs_func(operator, "cpu"):
                sample = case.sample_input
                if (plain := error_of(operator, sample)) is None:
                    continue
                if caught_inside:
                    with explain():
                        error = error_of(operator, sample)
                else:
                    with pytest.raises(type(plain)) as caught, explain():
                        operator(sample.input, *sample.args, **sample.kwargs)
                    error = caught.value
                assert type(error) is type(plain), operator.name
                assert str(error).startswith(str(plain).rstrip("\n")), operator.name
                assert "could not explain" not in str(error), operator.name
                swept += 1
                explained += "\n  at       " in str(error)
    assert swept > 600
    # Nearly all are raised by one line, which is explained only so often until an error leaves.
    # Most of the rest are TypeErrors for arguments that are not tensors.
    assert explained >= (100 if caught_inside else 0.75 * swept)
