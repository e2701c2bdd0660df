"""Compares the rules that follow PyTorch with PyTorch's own operations on the CPU."""

import sys
import warnings

import torch
from compare_with_numpy import compare, need
from torch.nn import functional

zeros = torch.zeros


def settings(spatial, *lists):
    """An empty list is the default, and one number stands for all axes."""
    return [
        (given or default) * (spatial if len(given or default) == 1 else 1)
        for given, default in lists
    ]


def convolution(x, weight, stride, padding, dilation, groups):
    spatial = len(weight) - 2
    steps = settings(spatial, (stride, [1]), (padding, [0]), (dilation, [1]))
    function = getattr(functional, f"conv{spatial}d")
    return function(zeros(x), zeros(weight), None, *steps, groups[0]).shape


def transposed_convolution(x, weight, stride, padding, dilation, groups, extra):
    spatial = len(weight) - 2
    *steps, gaps = settings(spatial, (stride, [1]), (padding, [0]), (extra, [0]), (dilation, [1]))
    function = getattr(functional, f"conv_transpose{spatial}d")
    need(min(gaps) > 0)  # Some of its kernels take a dilation of 0, as the manual says.
    try:
        return function(zeros(x), zeros(weight), None, *steps, groups[0], gaps).shape
    except RuntimeError as error:
        # Some of its kernels give a size of 0 and others refuse to, so those are cropped here.
        need("too small" in str(error) and min(steps[1]) >= 0)
    whole = function(zeros(x), zeros(weight), None, steps[0], 0, steps[2], groups[0], gaps)
    for axis, pad in zip(range(-spatial, 0), steps[1]):
        whole = whole.narrow(axis, pad, whole.shape[axis] - 2 * pad)
    return whole.shape


def pooling(x, kernel, stride, padding, dilation, ceil):
    steps = settings(len(kernel), (stride, kernel), (padding, [0]), (dilation, [1]))
    function = getattr(functional, f"max_pool{len(kernel)}d")
    return function(zeros(x), kernel, *steps, bool(ceil[0])).shape


def average_pooling(x, kernel, stride, padding, ceil):
    steps = settings(len(kernel), (stride, kernel), (padding, [0]))
    return getattr(functional, f"avg_pool{len(kernel)}d")(
        zeros(x), kernel, *steps, bool(ceil[0])
    ).shape


def with_a_batch(oracle):
    """With an empty batch PyTorch skips checks, as the manual says. So it gets a batch of 1."""

    def asked(x, shape, *rest):
        spatial = len(shape) - 2 * ("conv" in oracle.__name__)
        if len(x) == spatial + 2 and x[0] == 0:
            return [0, *oracle([1, *x[1:]], shape, *rest)[1:]]
        return oracle(x, shape, *rest)

    return asked


def reduce(x, axes, options):
    return (torch.amax if options[1] else torch.sum)(zeros(x), axes, bool(options[0])).shape


ORACLES = {
    **{
        oracle.__name__: with_a_batch(oracle)
        for oracle in (convolution, transposed_convolution, pooling, average_pooling)
    },
    "reduce": reduce,
    "gather": lambda x, axis, index: zeros(x).gather(axis[0], zeros(index).long()).shape,
    "scatter": lambda x, axis, index, source: (
        zeros(x).scatter(axis[0], zeros(index).long(), zeros(source)).shape
    ),
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    refusals = (RuntimeError, IndexError, ValueError)
    passed = [compare(sys.argv[1], rule, oracle, refusals) for rule, oracle in ORACLES.items()]
    sys.exit(0 if all(passed) else 1)
