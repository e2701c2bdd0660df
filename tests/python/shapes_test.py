import random

import numpy as np
import pytest
from plainfault import ArgumentError, ErrorCode, TensorView, shapes

ROUNDS = 3000


def refusal(rule, *arguments, **named):
    with pytest.raises(ArgumentError) as raised:
        rule(*arguments, **named)
    return raised.value


def near(draw, shape):
    """Often the same shape, so that many cases pass."""
    sizes = [size if draw.random() < 0.8 else draw.randrange(4) for size in shape]
    return tuple(sizes[draw.random() < 0.2 :])


def axis_of(draw, shape):
    return draw.randint(-len(shape) - 2, len(shape) + 1)


def broadcast(draw, x):
    others = [near(draw, x) for _ in range(draw.randrange(4))]
    return (x, *others), lambda: np.broadcast_shapes(x, *others)


def broadcast_to(draw, target):
    x = near(draw, target)
    return (x, target), lambda: np.broadcast_to(np.empty(x), target).shape


def matmul(draw, a):
    b = near(draw, (*a[:-2], *a[-1:], *[draw.randrange(4)][: draw.randrange(4)]))
    return (a, b), lambda: (np.zeros(a) @ np.zeros(b)).shape


def joining(join):
    def case(draw, x):
        operands, axis = [near(draw, x) for _ in range(draw.randrange(4))], axis_of(draw, x)
        return (operands, axis), lambda: join([np.empty(shape) for shape in operands], axis).shape

    return case


def reshape(draw, x):
    sizes = [-1 if draw.random() < 0.25 else size for size in near(draw, x)]
    draw.shuffle(sizes)
    return (x, sizes), lambda: np.empty(x).reshape(sizes).shape


def permute(draw, x):
    axes = [axis - len(x) * draw.randrange(2) for axis in near(draw, range(len(x)))]
    draw.shuffle(axes)
    return (x, axes), lambda: np.empty(x).transpose(axes).shape


def sliced(draw, x):
    axis, step = axis_of(draw, x), draw.randint(-3, 3)
    ends = [draw.choice([None, draw.randint(-5, 5)]) for _ in range(2)]

    def expected():
        before = [slice(None)] * np.lib.array_utils.normalize_axis_index(axis, len(x))
        return np.empty(x)[(*before, slice(*ends, step))].shape

    return (x, axis, *ends, step), expected


def reduce(draw, x):
    x = x or (1,)
    axes = tuple(axis_of(draw, x) for _ in range(draw.randrange(3)))
    return (x, axes), lambda: np.zeros(x).sum(axes or None).shape


CASES = {
    "broadcast": broadcast,
    "broadcast_to": broadcast_to,
    "matmul": matmul,
    "cat": joining(np.concatenate),
    "stack": joining(np.stack),
    "reshape": reshape,
    "permute": permute,
    "slice": sliced,
    "reduce": reduce,
}


def outcome(call, kinds):
    try:
        return call()
    except kinds:
        return None


@pytest.mark.parametrize("rule", CASES)
def test_rule_agrees_with_numpy(rule):
    draw = random.Random(rule)
    accepted = 0
    for _ in range(ROUNDS):
        shape = tuple(draw.choice([0, 1, 1, 2, 3, 3]) for _ in range(draw.randrange(5)))
        arguments, oracle = CASES[rule](draw, shape)
        expected = outcome(oracle, (ValueError, IndexError))
        ours = outcome(lambda given=arguments: getattr(shapes, rule)("op", *given), ArgumentError)
        assert ours == expected, arguments
        accepted += expected is not None
    assert ROUNDS / 20 < accepted < ROUNDS * 19 / 20


@pytest.mark.filterwarnings("ignore:Sparse CSR")
def test_rules_that_numpy_lacks_agree_with_pytorch():
    import torch
    from torch.nn import functional

    x, weight = torch.zeros(2, 4, 9, 8), torch.zeros(4, 2, 3, 2)
    index = torch.zeros(2, 3, 1, 5, dtype=torch.int64)
    window = {"stride": (2, 3), "padding": 1, "dilation": (1, 2), "groups": 2}
    assert shapes.convolution("op", x, weight, **window) == (
        functional.conv2d(x, weight, **window).shape
    )
    assert shapes.transposed_convolution("op", x, weight, output_padding=(1, 2), **window) == (
        functional.conv_transpose2d(x, weight, output_padding=(1, 2), **window).shape
    )
    for up in False, True:
        assert shapes.pooling("op", x, (2, 3), stride=2, round_up=up) == (
            functional.max_pool2d(x, (2, 3), 2, ceil_mode=up).shape
        )
        assert shapes.average_pooling("op", x, (2, 3), stride=2, round_up=up) == (
            functional.avg_pool2d(x, (2, 3), 2, ceil_mode=up).shape
        )
    assert shapes.gather("op", x, -1, index) == x.gather(-1, index).shape
    assert shapes.scatter("op", x, 1, index, x) == x.scatter(1, index, x).shape
    assert shapes.broadcast("op", x.shape, x.to_sparse()) == x.shape
    assert str(TensorView.of("x", x.bfloat16().to_sparse_csr(1))) == "x bfloat16(2, 4, 9, 8)"
    last = x.contiguous(memory_format=torch.channels_last)
    assert refusal(shapes.same_dim_order, "op", x, last).code is ErrorCode.dim_order


class HasShape:
    shape = (2, 3, 4)


@pytest.mark.parametrize(
    "a",
    [(2, 3, 4), [2, 3, 4], tuple(np.arange(2, 5)), np.empty((2, 3, 4)), HasShape()],
    ids=["tuple", "list", "numpy_sizes", "numpy", "any_class"],
)
def test_operand_is_sizes_or_anything_with_a_shape(a):
    assert shapes.broadcast("add", a, (3, 1)) == (2, 3, 4)
    error = refusal(shapes.broadcast, "add", TensorView.of("a", a), TensorView.of("b", (5, 4)))
    assert str(error) == (
        "add: cannot broadcast a (2, 3, 4) with b (5, 4): 3 and 5 differ at axis -2"
    )


def test_operands_need_no_names():
    error = refusal(shapes.broadcast, "add", (2, 3), np.empty(2))
    assert str(error) == "add: cannot broadcast (2, 3) with (2): 3 and 2 differ at axis -1"


def test_properties_are_read_from_arrays():
    x = np.empty((2, 3), np.float16)
    assert (shapes.count_elements("op", x), shapes.count_bytes("op", x)) == (6, 12)
    assert shapes.valid_axis("op", x, -1) == 1
    assert shapes.reduce("op", x, 0, keep_dims=True) == (1, 3)
    for dtype in "float16", np.float16, x.dtype:
        shapes.has_dtype("op", x, dtype)
    shapes.has_rank("op", x, 1, 2)
    shapes.output_matches("op", x, (2, 3))
    shapes.same_dtype("op", x, x, x)
    shapes.same_dim_order("op", x, x.astype(np.int64))
    refusals = [
        (shapes.has_dtype, [x, np.int8], ErrorCode.dtype),
        (shapes.has_rank, [x, 1], ErrorCode.rank),
        (shapes.valid_axis, [x, 2], ErrorCode.axis),
        (shapes.output_matches, [x, (3, 2)], ErrorCode.shape),
        (shapes.same_dtype, [x, x, x.astype(int)], ErrorCode.dtype),
        (shapes.same_dim_order, [x, np.asfortranarray(x)], ErrorCode.dim_order),
        (shapes.count_elements, [(2**62, 2)], ErrorCode.overflow),
        (shapes.broadcast, [(1,) * 1000], ErrorCode.rank),
        (shapes.broadcast, [(-1,)], ErrorCode.shape),
    ]
    for rule, arguments, code in refusals:
        assert refusal(rule, "op", *arguments).code is code
    refusal(shapes.reduce, "max", (0, 3), 0, needs_elements=True)


def test_dtypes_that_plainfault_does_not_know_are_not_taken_for_each_other():
    dates, text = np.zeros(2, "datetime64[s]"), np.zeros(2, "U3")
    assert refusal(shapes.same_dtype, "op", dates, text).code is ErrorCode.dtype
    assert refusal(shapes.has_dtype, "op", dates, text.dtype).code is ErrorCode.dtype
    with pytest.raises(ValueError, match=r"^needed must be a dtype with a name, not 'unknown'"):
        shapes.has_dtype("op", dates, "unknown")


@pytest.mark.parametrize(
    ("a", "kind", "message"),
    [
        ("abc", TypeError, "a must be a tuple of sizes, or have a shape, not 'abc'"),
        ((2, 1.5), TypeError, "each size of a must be an integer, not 1.5"),
        ((None, 2), TypeError, "each size of a must be an integer, not None"),
        ((2**63,), OverflowError, f"each size of a must be from -2^63 to 2^63 - 1, not {2**63}"),
    ],
)
def test_what_is_not_a_shape_is_named(a, kind, message):
    with pytest.raises(kind) as raised:
        shapes.matmul("op", a, (2, 2))
    assert str(raised.value) == message


def test_a_dtype_that_plainfault_does_not_know_is_shown_by_its_name():
    k = TensorView("k", "q8_0", (3, 64))
    assert str(TensorView.of("v", k)) == "v q8_0(3, 64)"
    shapes.has_dtype("op", k, "q8_0")
    shapes.same_dtype("op", k, k)
    assert str(refusal(shapes.has_dtype, "op", k, "q4_0")) == "op: k (3, 64) must be q4_0, not q8_0"
    first, second = np.zeros(2, [("a", "i8")]), np.zeros(2, [("a", "f8")])
    assert refusal(shapes.same_dtype, "op", first, second).code is ErrorCode.dtype


def test_operands_that_repeat_may_be_innermost_first():
    k = TensorView("k", "f16", (128, 512, 8), innermost_first=True)
    q = TensorView("q", "f32", (128, 7, 32), innermost_first=True)
    assert shapes.grouped_matmul("kq", k, q) == (512, 7, 32)
    assert str(refusal(shapes.tile_to, "add", k, q)) == (
        "add: cannot tile k (128, 512, 8) to q (128, 7, 32): 512 does not divide 7 at axis 1"
    )
    assert shapes.reshape_into("view", (2, 3, 4), (-1, 4), (6, 4)) == (6, 4)
