"""Random calls of each operator that PyTorch itself checks on the CPU."""

import math
import random

import torch
import torch.nn.functional as F

KINDS = []
NAN, INF = math.nan, math.inf


def kind(make):
    """`make(maker)` gives a function, and then the CPU tensors to call it with."""
    KINDS.append(make)
    return make


class Maker:
    """With `risky`, some elements are put at, or past, the ends of their range."""

    def __init__(self, seed, risky=False):
        self.random = random.Random(seed)
        self.generator = torch.Generator().manual_seed(seed)
        self.risky = risky
        self.dtype = self.pick(torch.float32, torch.float64)

    def pick(self, *choices):
        return self.random.choice(choices)

    def size(self):
        return self.pick(1, 2, 3, 5, 9)

    def shape(self, least=1, most=3):
        return [self.size() for _ in range(self.random.randint(least, most))]

    def axis(self, shape):
        return self.random.randrange(-len(shape), len(shape))

    def data(self, shape):
        """Whole numbers, whose sums do not depend on the order that a GPU adds them in."""
        data = torch.randint(1, 5, shape, generator=self.generator).to(self.dtype)
        return self.strided(data)

    def strided(self, tensor):
        return tensor.mT.contiguous().mT if tensor.dim() > 1 and self.pick(0, 0, 1) else tensor

    def risk(self, tensor, *values):
        tensor = tensor.contiguous()
        for _ in range(self.pick(1, 1, 3) if self.risky and tensor.numel() else 0):
            tensor.view(-1)[self.random.randrange(tensor.numel())] = self.pick(*values)
        return self.strided(tensor)

    def index(self, shape, size, *, wraps=False, narrow=False, distinct=None):
        """`distinct` is an axis with no repeats, since a GPU keeps any one of repeated writes."""
        if distinct is None:
            index = torch.randint(-size * wraps, size, shape, generator=self.generator)
        else:
            full = list(shape)
            full[distinct] = size
            order = torch.rand(full, generator=self.generator).argsort(distinct)
            index = order.narrow(distinct, 0, shape[distinct])
        index = index.to(self.pick(torch.int64, torch.int32) if narrow else torch.int64)
        limits = torch.iinfo(index.dtype)
        return self.risk(index, -size - 1, -size, -1, 0, size - 1, size, limits.min, limits.max)

    def chances(self, shape):
        chances = torch.rand(shape, generator=self.generator, dtype=self.dtype) * 0.9 + 0.05
        return self.risk(chances, -1e-6, -0.0, 0.0, 1.0, 1.000001, NAN, -INF)

    def form(self, name):
        """The method `name`, returning a new tensor, in place, or into `out`."""
        form = self.pick("new", "in place", "out")

        def call(x, *args, **kwargs):
            if form == "in place":
                return getattr(x.clone() if x.requires_grad else x, name + "_")(*args, **kwargs)
            if form == "out" and not x.requires_grad and name not in ("index_fill", "put"):
                return getattr(torch, name)(x, *args, **kwargs, out=x.new_empty(0))
            return getattr(x, name)(*args, **kwargs)

        return call


@kind
def embedding(m):
    rows, norm = m.size(), m.pick(None, None, 100.0)
    ids = m.index(m.shape(0), rows, narrow=True)
    return lambda w, i: F.embedding(i, w, max_norm=norm), m.data([rows, m.size()]), ids


@kind
def embedding_bag(m):
    rows, count, mode = m.size(), m.size(), m.pick("sum", "max")
    starts = sorted(m.random.randint(0, count) for _ in range(m.pick(0, 1, 3)))
    offsets = torch.tensor([0, *starts])
    if m.risky and m.pick(0, 1):
        offsets[m.pick(0, -1)] = count + 1
    weight, ids = m.data([rows, m.size()]), m.index([count], rows, narrow=True)
    return lambda w, i, o: F.embedding_bag(i, w, o, mode=mode), weight, ids, offsets


@kind
def index_select(m):
    shape = m.shape()
    dim = m.axis(shape)
    index = m.index(m.pick([], [0], [3], [70]), shape[dim], narrow=True)
    return lambda x, i: x.index_select(dim, i), m.data(shape), index


def _elements(m, distinct):
    shape = m.shape()
    dim = m.axis(shape)
    within = [m.random.randint(1, size) for size in shape]
    index = m.index(within, shape[dim], distinct=dim if distinct else None)
    return m.data(shape), dim, index


@kind
def gather(m):
    x, dim, index = _elements(m, distinct=False)
    return lambda x, i: x.gather(dim, i), x, index


@kind
def scatter(m):
    name, extra = m.pick(("scatter", ()), ("scatter_add", ()), ("scatter_reduce", ("sum",)))
    x, dim, index = _elements(m, distinct=name == "scatter")
    call = m.form(name)
    if name == "scatter" and m.pick(0, 1):
        return lambda x, i: call(x, dim, i, 0.5), x, index
    return lambda x, i, source: call(x, dim, i, source, *extra), x, index, m.data(index.shape)


@kind
def slices(m):
    name, extra = m.pick(("index_add", ()), ("index_copy", ()), ("index_reduce", ("prod",)))
    shape = m.shape()
    dim, call = m.axis(shape), m.form(name)
    part = list(shape)
    part[dim] = m.random.randint(1, shape[dim])
    index = m.index([part[dim]], shape[dim], narrow=name == "index_add", distinct=0)
    return lambda x, i, s: call(x, dim, i, s, *extra), m.data(shape), index, m.data(part)


@kind
def index_fill(m):
    shape = m.shape()
    dim, call = m.axis(shape), m.form("index_fill")
    index = m.index([m.size()], shape[dim], wraps=True)
    return lambda x, i: call(x, dim, i, -2), m.data(shape), index


@kind
def take(m):
    shape = m.shape()
    return torch.take, m.data(shape), m.index(m.shape(0), math.prod(shape), wraps=True)


@kind
def put(m):
    shape, call, count = m.shape(), m.form("put"), m.size()
    index = m.index([count], math.prod(shape), wraps=True)
    return lambda x, i, s: call(x, i, s, True), m.data(shape), index, m.data([count])


def _subscript(m):
    """Slices, masks and indices that broadcast, with the tensors apart."""
    shape, count = m.shape(1, 4), m.pick(0, 1, 2, 3)
    roles, tensors = [m.pick("slice", "index", "index", "mask") for _ in shape], []
    for role, size in zip(roles, shape):
        if role == "mask" and size >= count:
            tensors.append(torch.arange(size) < count)
        elif role != "slice":
            within = m.pick([count], [1], [2, count], [2, 1])
            tensors.append(m.index(within, size, wraps=True, narrow=True))

    def key(given):
        given = iter(given)
        return tuple(slice(None) if role == "slice" else next(given) for role in roles)

    return m.data(shape), key, tensors


@kind
def subscript_read(m):
    x, key, tensors = _subscript(m)
    return lambda x, *given: x[key(given)], x, *tensors


@kind
def subscript_write(m):
    x, key, tensors = _subscript(m)

    def write(x, *given):
        x = x.clone() if x.requires_grad else x
        x[key(given)] = -1.5
        return x

    return write, x, *tensors


@kind
def masked_scatter(m):
    shape = m.shape()
    mask = torch.rand([m.pick(1, size) for size in shape], generator=m.generator) < 0.6
    count = int(mask.expand(shape).sum()) + (m.pick(-2, -1, 0) if m.risky else m.pick(0, 2))
    return torch.masked_scatter, m.data(shape), mask, m.data([max(count, 0)])


@kind
def nll_loss(m):
    classes, rest, ignored = m.size(), m.shape(1, 4), m.pick(-100, -1, 0)
    labels = m.index(rest, classes)
    labels[(0,) * len(rest)] = m.pick(ignored, 0)
    options = {"ignore_index": ignored, "reduction": m.pick("none", "sum")}
    scores = m.data([rest[0], classes, *rest[1:]]).contiguous()
    return lambda x, y: F.nll_loss(x, y, **options), scores, labels


@kind
def cross_entropy(m):
    classes, count, smoothing = m.size(), m.pick(1, 4, 70), m.pick(0.0, 0.1)
    weight = m.pick(None, torch.arange(1, classes + 1, dtype=m.dtype))

    def loss(x, y):
        given = None if weight is None else weight.to(x.device)
        return F.cross_entropy(x, y, given, label_smoothing=smoothing)

    return loss, m.data([count, classes]), m.index([count], classes)


@kind
def margin_losses(m):
    classes, count = m.size(), m.size()
    loss, within = m.pick(
        (F.multi_margin_loss, [count]), (F.multilabel_margin_loss, [count, classes])
    )
    return loss, m.data([count, classes]), m.index(within, classes)


@kind
def binary_cross_entropy(m):
    shape = m.shape(0)
    good = torch.full(shape, 0.5, dtype=m.dtype)
    return F.binary_cross_entropy, *m.pick((m.chances(shape), good), (good, m.chances(shape)))


@kind
def one_hot(m):
    classes = m.size()
    labels = m.index(m.shape(0), classes).clamp(max=99)
    given = m.pick(classes, classes, -1)
    return lambda y: F.one_hot(y, given), labels


@kind
def unpool(m):
    axes = m.pick(1, 2, 3)
    within = [m.pick(1, 2) for _ in range(axes)]
    count = math.prod(within)
    index = m.index([2, 2, count], count * 2**axes, distinct=2).reshape(2, 2, *within)
    call = getattr(F, f"max_unpool{axes}d")
    return lambda x, i: call(x, i, 2), m.data(index.shape), index


@kind
def repeat_interleave(m):
    count = m.size()
    repeats = torch.randint(4, [count], generator=m.generator)
    total = m.pick(None, int(repeats.sum()))
    repeats = m.risk(repeats, -1, 0, 3)
    return lambda x, n: x.repeat_interleave(n, output_size=total), m.data([count]), repeats


@kind
def segment_reduce(m):
    lengths = torch.randint(1, 4, [m.size()], generator=m.generator)
    data = m.data([int(lengths.sum()), 2])
    return lambda x, n: torch.segment_reduce(x, "sum", lengths=n), data, m.risk(lengths, -1, 1, 2)


@kind
def sampling(m):
    replace = m.pick(False, True)
    draw = m.pick(
        lambda p: torch.multinomial(p, 1, replace),
        lambda p: torch.multinomial(p, 3, True),
        lambda p: torch.bernoulli(p),
        lambda p: torch.empty_like(p).bernoulli_(p),
        lambda p: torch.poisson(p),
        lambda p: torch.normal(0.0, p),
        lambda p: torch.normal(torch.ones_like(p), p),
    )
    return lambda p: draw(p.detach()), m.chances(m.shape(1, 2))


@kind
def pivots(m):
    rows = m.pick(1, 2, 4)
    order = m.risk(torch.arange(1, rows + 1, dtype=torch.int32), -1, 0, 1, rows, rows + 1)
    call = m.pick(
        lambda lu, p: torch.lu_unpack(lu, p)[0], lambda lu, p: torch.linalg.lu_solve(lu, p, lu)
    )
    return lambda lu, p: call(lu.detach(), p), m.data([rows, rows]), order


@kind
def sparse_invariants(m):
    dense = (torch.rand(m.size(), m.size(), generator=m.generator) < 0.7).float()
    sparse = dense.to_sparse_csr()
    offsets, columns = sparse.crow_indices().clone(), sparse.col_indices().clone()
    m.risk(m.pick(offsets, columns), -1, 0, 1, 2, len(columns), dense.shape[1])

    def build(offsets, columns):
        values = torch.ones(len(columns), device=columns.device)
        made = torch.sparse_csr_tensor(offsets, columns, values, dense.shape, check_invariants=True)
        return made.to_dense()

    return build, offsets, columns
