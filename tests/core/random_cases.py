"""Seeded arguments for each rule, as lists of integers: often valid, and often nearly so."""

from random import Random

Case = list[list[int]]


def size(random: Random) -> int:
    return random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5])


def shape(random: Random, rank: int = -1) -> list[int]:
    return [size(random) for _ in range(rank if rank >= 0 else random.randint(0, 4))]


def near(random: Random, sizes: list[int]) -> list[int]:
    """Mostly the same sizes, and now and then another rank."""
    result = [old if random.random() < 0.85 else size(random) for old in sizes]
    if random.random() < 0.08:
        return result[1:] if random.random() < 0.5 else [size(random), *result]
    return result


def stretchable(random: Random, sizes: list[int]) -> list[int]:
    tail = near(random, sizes)[random.choice([0, 0, 1, 2]) :]
    return [1 if random.random() < 0.25 else old for old in tail]


def axis(random: Random, sizes: list[int]) -> int:
    return random.randint(-len(sizes) - 1, len(sizes))


def settings(random: Random, count: int, choices: list[int]) -> list[int]:
    length = random.choice([count] * 12 + [1, 1, 0, 0, count + 1])
    return [random.choice(choices) for _ in range(length)]


def window(random: Random, rule: str) -> Case:
    spatial, groups = random.randint(1, 3), random.choice([1, 1, 2])
    channels, filters = random.randint(1, 2), groups * random.randint(1, 2)
    batch = [size(random)] * random.randint(0, 1)
    extent = [random.choice([0] + [*range(1, 10)] * 3) for _ in range(spatial)]
    kernel = [random.choice([0] + [1, 2, 3, 4] * 9) for _ in range(spatial)]
    x = [*batch, groups * channels, *extent]
    if random.random() < 0.05:
        x = x[2:] if random.random() < 0.5 else [1, 1, *x]
    stride = settings(random, spatial, [0] + [1, 2, 3] * 9)
    padding = settings(random, spatial, [-1] + [0, 0, 1, 1, 2] * 6)
    dilation = settings(random, spatial, [0] + [1, 1, 2] * 9)
    if rule == "pooling":
        return [x, kernel, stride, padding, dilation, [random.randint(0, 1)]]
    if rule == "average_pooling":
        return [x, kernel, stride, padding, [random.randint(0, 1)]]
    wrong = [int(random.random() < 0.1) for _ in range(2)]
    if rule == "convolution":
        weight = [filters + wrong[0], channels + wrong[1], *kernel]
        return [x, weight, stride, padding, dilation, [groups]]
    weight = [groups * channels + wrong[0], filters, *kernel]
    extra = settings(random, spatial, [-1] + [0, 0, 0, 1] * 6)
    return [x, weight, stride, padding, dilation, [groups], extra]


def strides(random: Random, sizes: list[int]) -> list[int]:
    result, step = [0] * len(sizes), 1
    for inner in random.sample(range(len(sizes)), len(sizes)):
        result[inner] = step
        step *= max(sizes[inner], 1)
    return result


def make_case(random: Random, rule: str) -> Case:
    x = shape(random)
    if rule in ("broadcast", "broadcast_many"):
        count = 2 if rule == "broadcast" else random.randint(0, 5)
        return [stretchable(random, x) for _ in range(count)]
    if rule == "broadcast_to":
        return [stretchable(random, x), near(random, x)]
    if rule == "matmul":
        a, b = stretchable(random, x) + shape(random, 2), stretchable(random, x)
        b += [*near(random, a[-1:]), size(random)]
        return [random.choice([a, a, a, a[-1:], x]), random.choice([b, b, b, b[-2:-1], x])]
    if rule == "reshape":
        sizes = near(random, random.sample(x, len(x)))
        return [x, [-1 if random.random() < 0.25 else old for old in sizes]]
    if rule in ("cat", "stack"):
        return [[axis(random, x)], *(near(random, x) for _ in range(random.randint(0, 3)))]
    if rule == "permute":
        order = near(random, random.sample(range(len(x)), len(x)))
        return [x, [old - len(x) * random.randint(0, 1) for old in order]]
    if rule == "slice":
        ends = [random.randint(-7, 7) for _ in range(2)]
        return [x, [axis(random, x), *ends, random.randint(-3, 3)]]
    if rule == "reduce":
        axes = [axis(random, x) for _ in range(random.randint(0, 2))]
        return [x, axes, [random.randint(0, 1), random.randint(0, 1)]]
    if rule in ("gather", "scatter"):
        index = near(random, x)
        return [x, [axis(random, x)], index] + [near(random, index)] * (rule == "scatter")
    if rule in ("convolution", "transposed_convolution", "pooling", "average_pooling"):
        return window(random, rule)
    if rule == "valid_axis":
        return [x, [axis(random, x)]]
    if rule == "output_matches":
        return [x, near(random, x)]
    if rule == "same_dim_order":
        return [x, strides(random, x), strides(random, x)]
    return [[random.choice([-1, 1, 3, 7, 2**15, 2**20, 2**30]) for _ in x] + [0] * (len(x) == 1)]
