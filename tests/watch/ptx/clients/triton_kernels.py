"""Usage: triton_kernels.py CASE...

Triton's kernels, and those that torch.compile writes. Tensors are filled on the host, since
PyTorch's own kernels do nothing over the doubles."""

import cases
import torch
import triton
import triton.language as tl

FAR = 1 << 38


@triton.jit
def gather(table, indices, out, count, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    rows = tl.load(indices + places, places < count)
    found = tl.load(table + rows, places < count)  # line: gather
    tl.store(out + places, found, places < count)


@triton.jit
def unmasked_fill(out, value, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), value)  # line: fill


@triton.jit
def unmasked_copy(source, out, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), tl.load(source + tl.arange(0, BLOCK)))


@triton.jit
def lookup(table, indices, out, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), tl.load(table + tl.load(indices + tl.arange(0, BLOCK))))


@triton.jit
def softmax(source, out, columns, BLOCK: tl.constexpr):
    places = tl.arange(0, BLOCK)
    start = tl.program_id(0) * columns
    row = tl.load(source + start + places, places < columns, -float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + start + places, weights / tl.sum(weights), places < columns)


@triton.jit
def histogram(indices, bins, BLOCK: tl.constexpr):
    tl.atomic_add(bins + tl.load(indices + tl.arange(0, BLOCK)), 1.0)  # line: histogram


@triton.jit
def matmul(a, b, out, rows, depth, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    row = (tl.program_id(0) * TILE + steps)[:, None]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, TILE):
        left = tl.load(a + row * depth + start + steps[None, :], row < rows, 0.0)
        right = tl.load(b + (start + steps)[:, None] * TILE + steps[None, :])
        total += tl.dot(left, right)
    tl.store(out + row * TILE + steps[None, :], total, row < rows)


@triton.jit(debug=True)
def embed(table, indices, out, count, BLOCK: tl.constexpr):
    places = tl.arange(0, BLOCK)
    rows = tl.load(indices + places)
    tl.device_assert(rows < count, "no such row")  # line: assert
    tl.store(out + places, tl.load(table + rows))


@triton.jit
def first_of_row(rows, out, row, stride):
    tl.store(out, tl.load(rows + row * stride, row >= 0))  # line: wrap


def values(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)))


def indices(odd=5):
    made = torch.arange(128) * 7 % 100
    made[[70, 90]] = odd
    return made


def zeros(*shape):
    return torch.zeros(shape).cuda()  # line: zeros


def run_gather(odd=5):
    table = values(128).cuda()  # line: table
    out = zeros(100)
    gather[(1,)](table, indices(odd).cuda(), out, 100, 128)  # line: launch_gather
    return (out, values(128)[indices()[:100]]) if odd == 5 else None


def run_softmax():
    out = zeros(3, 781)
    softmax[(3,)](values(3, 781).cuda(), out, 781, 1024)
    return out, values(3, 781).softmax(1)


def run_histogram(odd=5):
    bins = zeros(128)
    histogram[(1,)](indices(odd).cuda(), bins, 128)  # line: launch_histogram
    return bins, indices(odd)[indices(odd) < 128].bincount(minlength=128)


def run_matmul(dtype):
    a, b, out = values(50, 96).to(dtype), values(96, 32).to(dtype), zeros(50, 32)
    matmul[(2,)](a.cuda(), b.cuda(), out, 50, 96, 32, num_stages=3)
    return out, a.float() @ b.float()


def run_embed(odd=5):
    out = zeros(128)
    embed[(1,)](values(128).cuda(), indices(odd).cuda(), out, 128, 128)  # line: launch_embed
    return (out, values(128)[indices()]) if odd == 5 else None


def run_neighbour():
    """A new stream has a segment of its own, in which one tensor follows the other."""
    with torch.cuda.stream(torch.cuda.Stream()):
        first, second = zeros(128), zeros(128)
        unmasked_fill[(1,)](first, 7.0, 256)  # line: launch_neighbour
    return second, torch.full((128,), 7.0)


def run_padding():
    """The overrun stays in the 512 bytes that the tensor's size is rounded to."""
    out = zeros(100)
    unmasked_copy[(1,)](values(128).cuda(), out, 128)
    return out, values(128)[:100]


def run_view():
    whole = zeros(256)
    unmasked_fill[(1,)](whole[128:], 7.0, 128)
    return whole, (torch.arange(256) >= 128) * 7.0


def run_wrap():
    rows = torch.empty(2050 << 20, dtype=torch.uint8, device="cuda")  # line: rows
    first_of_row[(1,)](rows, zeros(1), 1 << 16, (1 << 15) + 1, num_warps=1)  # line: launch_wrap


def run_graph(odd=5):
    table, chosen, out = values(128).cuda(), indices().cuda(), zeros(128)
    lookup[(1,)](table, chosen, out, 128)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        lookup[(1,)](table, chosen, out, 128)  # line: capture
    out.copy_(torch.zeros(128))
    chosen.copy_(indices(odd))
    graph.replay()
    KEPT.append((graph, table, chosen, out))
    return (out, values(128)[indices()]) if odd == 5 else None


def model(table, tokens):
    hidden = torch.nn.functional.embedding(tokens, table)
    hidden = torch.nn.functional.layer_norm(hidden, hidden.shape[-1:])
    return torch.nn.functional.gelu(hidden).softmax(-1)


def run_compiled(odd=5):
    table, tokens = values(100, 48), indices(odd)[64:96]
    out = torch.compile(model)(table.cuda(), tokens.cuda())
    return (out, model(table, tokens)) if odd == 5 else None


KEPT = []
CASES = {
    "gather": run_gather,
    "softmax": run_softmax,
    "histogram": run_histogram,
    "matmul_half": lambda: run_matmul(torch.float16),
    "matmul_float": lambda: run_matmul(torch.float32),
    "embed": run_embed,
    "view": run_view,
    "graph": run_graph,
    "compiled": run_compiled,
    "far_read": lambda: run_gather(FAR),
    "far_atomic": lambda: run_histogram(FAR),
    "far_replay": lambda: run_graph(FAR),
    "neighbour": run_neighbour,
    "padding": run_padding,
    "wrap": run_wrap,
    "assert": lambda: run_embed(FAR),
    "compiled_assert": lambda: run_compiled(100),
}
cases.main(CASES, torch.cuda.synchronize, lambda tensor: tensor.cpu().numpy())
