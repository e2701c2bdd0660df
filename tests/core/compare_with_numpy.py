"""Compares every rule with NumPy, on seeded random shapes.

Where NumPy has no such operation, the oracle carries out PyTorch's definition of it on real NumPy
arrays, so that NumPy's own indexing decides what fits and what shape comes out.
"""

import subprocess
import sys
from random import Random

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from random_cases import make_case

CASES = 4000
zeros = np.zeros


def need(condition):
    if not condition:
        raise ValueError


def reduce(x, axes, options):
    array = zeros(x)
    if not x and axes:  # PyTorch lets a scalar take an axis.
        return np.sum(zeros(1), tuple(axes)).shape
    function = np.max if options[1] else np.sum
    return function(array, tuple(axes) or None, keepdims=bool(options[0])).shape


def places(index, rank):
    need(len(index or [1]) == rank)
    return list(np.indices(index or [1]))


def gather(x, axis, index):
    array = zeros(x or [1])
    along = range(array.ndim)[axis[0]]
    if 0 not in index:
        where = places(index, array.ndim)
        where[along] *= 0
        array[tuple(where)] = 1
    return index


def scatter(x, axis, index, source):
    gather(x, axis, index)
    if 0 not in index:
        zeros(source or [1])[tuple(places(index, len(source or [1])))] = 1
    return x


def spread(values, count, default, lowest):
    result = np.broadcast_to(values or default, count).tolist()
    need(min(result) >= lowest)
    return result


def slide(length, kernel, stride, padding, dilation):
    need(length > 0 and kernel > 0)
    return sliding_window_view(np.pad(zeros(length), padding), (kernel - 1) * dilation + 1)[
        ::stride
    ]


def per_axis(x, kernel, stride, padding, dilation, default_stride):
    count = len(kernel)
    need(len(x) - count in (1, 2))
    stride, dilation = spread(stride, count, default_stride, 1), spread(dilation, count, 1, 1)
    return x[:-count], zip(x[-count:], kernel, stride, spread(padding, count, 0, 0), dilation)


def convolution(x, weight, stride, padding, dilation, groups):
    front, axes = per_axis(x, weight[2:], stride, padding, dilation, 1)
    mixed = zeros(weight[:2]).reshape(groups[0], -1, weight[1])
    mixed = mixed @ zeros(front[-1]).reshape(groups[0], -1, 1)
    return [*front[:-1], mixed.size, *(len(slide(*axis)) for axis in axes)]


def transposed_convolution(x, weight, stride, padding, dilation, groups, output_padding):
    front, axes = per_axis(x, weight[2:], stride, padding, dilation, 1)
    mixed = zeros(front[-1]).reshape(groups[0], 1, -1)
    mixed = mixed @ zeros(weight[:2]).reshape(groups[0], -1, weight[1])
    sizes = []
    for axis, extra in zip(axes, spread(output_padding, len(weight) - 2, 0, 0)):
        length, kernel, step, pad, gap = axis
        need(extra < max(step, gap))
        reached = np.add.outer(np.arange(length) * step, np.arange(kernel) * gap).max() + 1
        sizes.append(len(zeros(reached + extra - 2 * pad)))
    return [*front[:-1], mixed.size, *sizes]


def pooling(x, kernel, stride, padding, dilation, ceil):
    front, axes = per_axis(x, kernel, stride, padding, dilation, kernel)
    need(front[-1] > 0)
    sizes = []
    for length, taps, step, pad, gap in axes:
        need(pad <= taps / 2)
        windows = slide(length, taps, step, (pad, pad + ceil[0] * (step - 1)), gap)
        sizes.append(sum(not ceil[0] or n * step < length + pad for n in range(len(windows))))
    return [*front, *sizes]


def slice_(x, numbers):
    axis = range(len(x))[numbers[0]]
    return zeros(x)[(slice(None),) * axis + (slice(*numbers[1:]),)].shape


def same_dim_order(x, a, b):
    memory = np.arange(int(np.prod(x)), dtype=np.int64)
    first, second = (as_strided(memory, x, [8 * step for step in steps]) for steps in (a, b))
    need(np.array_equal(first, second))
    return ()


ORACLES = {
    "broadcast": np.broadcast_shapes,
    "broadcast_many": np.broadcast_shapes,
    "broadcast_to": lambda x, target: np.broadcast_to(zeros(x), target).shape,
    "matmul": lambda a, b: np.matmul(zeros(a), zeros(b)).shape,
    "reshape": lambda x, sizes: zeros(x).reshape(sizes).shape,
    "cat": lambda axis, *shapes: np.concatenate([zeros(x) for x in shapes], axis[0]).shape,
    "stack": lambda axis, *shapes: np.stack([zeros(x) for x in shapes], axis[0]).shape,
    "permute": lambda x, axes: zeros(x).transpose(axes).shape,
    "slice": slice_,
    "reduce": reduce,
    "gather": gather,
    "scatter": scatter,
    "convolution": convolution,
    "transposed_convolution": transposed_convolution,
    "pooling": pooling,
    "valid_axis": lambda x, axis: [np.lib.array_utils.normalize_axis_index(axis[0], len(x))],
    "output_matches": lambda x, y: need(np.array_equal(zeros(x), zeros(y))) or (),
    "count_elements": lambda x: [np.broadcast_to(np.int8(0), x).size],
    "count_bytes": lambda x: [np.broadcast_to(np.float32(0), x).nbytes],
    "same_dim_order": same_dim_order,
}


def compare(driver, rule, oracle, refusals=(ValueError, IndexError)):
    """Prints the tally and the first few disagreements, and gives whether the rule passed."""
    random = Random(rule)
    cases = [make_case(random, rule) for _ in range(CASES)]
    lines = [" ".join([rule, *(" ".join([*map(str, x), ";"]) for x in case)]) for case in cases]
    answers = subprocess.check_output([driver], input="\n".join(lines), text=True).splitlines()
    valid, wrong = 0, []
    for case, answer in zip(cases, answers):
        try:
            expected = f"({', '.join(map(str, oracle(*case)))})"
            valid += 1
        except refusals:
            expected = "error: "
        if not answer.startswith(expected):
            wrong.append(f"  {case}: expected {expected}, got {answer}")
    print(
        f"{rule}: {valid} valid, {CASES - valid} invalid, {len(wrong)} wrong", *wrong[:5], sep="\n"
    )
    return not wrong and len(answers) == CASES and CASES / 20 < valid < CASES * 19 / 20


if __name__ == "__main__":
    passed = [compare(sys.argv[1], rule, oracle) for rule, oracle in ORACLES.items()]
    sys.exit(0 if all(passed) else 1)
