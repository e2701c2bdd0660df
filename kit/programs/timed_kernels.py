"""Reads a line that names a workload, runs it, and prints the seconds that it took.

A line of `first NAME` times one launch of a kernel that is loaded and has never run. With
--rehearse the work is small, and has nothing that only a real driver can carry.
"""

# Triton has no stubs, and takes a kernel's annotations for its own.
# mypy: disable-error-code="import-untyped, misc, no-untyped-def"

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl

REHEARSING = "--rehearse" in sys.argv
ROWS, WIDTH, TILE, REPEATS = (64, 64, 32, 1) if REHEARSING else (8192, 4096, 128, 10)


@triton.jit
def row_of(matrix, WIDTH: tl.constexpr):
    return matrix + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)


@triton.jit
def add(x, y, out, WIDTH: tl.constexpr):
    tl.store(row_of(out, WIDTH), tl.load(row_of(x, WIDTH)) + tl.load(row_of(y, WIDTH)))


@triton.jit
def gather(x, indices, out, WIDTH: tl.constexpr):
    tl.store(row_of(out, WIDTH), tl.load(x + tl.load(row_of(indices, WIDTH))))


@triton.jit
def scatter_add(x, indices, out, WIDTH: tl.constexpr):
    tl.atomic_add(out + tl.load(row_of(indices, WIDTH)), tl.load(row_of(x, WIDTH)), sem="relaxed")


@triton.jit
def embedding(table, tokens, out, WIDTH: tl.constexpr):
    start = tl.load(tokens + tl.program_id(0)) // WIDTH * WIDTH
    tl.store(row_of(out, WIDTH), tl.load(table + start + tl.arange(0, WIDTH)))


@triton.jit
def row_sum(x, out, WIDTH: tl.constexpr):
    tl.store(out + tl.program_id(0), tl.sum(tl.load(row_of(x, WIDTH))))


@triton.jit
def softmax(x, out, WIDTH: tl.constexpr):
    row = tl.load(row_of(x, WIDTH))
    weights = tl.exp(row - tl.max(row))
    tl.store(row_of(out, WIDTH), weights / tl.sum(weights))


@triton.jit
def layer_norm(x, gains, out, WIDTH: tl.constexpr):
    row = tl.load(row_of(x, WIDTH))
    row -= tl.sum(row) / WIDTH
    row *= tl.rsqrt(tl.sum(row * row) / WIDTH + 1e-5)
    tl.store(row_of(out, WIDTH), row * tl.load(gains + tl.arange(0, WIDTH)))


@triton.jit
def cross_entropy(x, targets, out, WIDTH: tl.constexpr):
    at = tl.program_id(0)
    row = tl.load(row_of(x, WIDTH))
    most = tl.max(row)
    chosen = tl.load(x + at * WIDTH + tl.load(targets + at) % WIDTH)
    tl.store(out + at, most + tl.log(tl.sum(tl.exp(row - most))) - chosen)


@triton.jit
def transpose(x, out, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    rows = (tl.program_id(0) * 32 + tl.arange(0, 32))[:, None]
    columns = (tl.program_id(1) * 32 + tl.arange(0, 32))[None, :]
    tl.store(out + columns * ROWS + rows, tl.load(x + rows * WIDTH + columns))


@triton.jit
def matmul(a, b, out, WIDTH: tl.constexpr, TILE: tl.constexpr):
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, WIDTH, TILE // 2):
        steps = start + tl.arange(0, TILE // 2)
        left = tl.load(a + rows * WIDTH + steps[None, :])
        total += tl.dot(left, tl.load(b + steps[:, None] * WIDTH + columns))
    tl.store(out + rows * WIDTH + columns, total)


@triton.jit
def attention(q, k, v, out, LENGTH: tl.constexpr, TILE: tl.constexpr):
    tile = (tl.program_id(1) * LENGTH + tl.arange(0, TILE))[:, None] * TILE + tl.arange(0, TILE)
    own = tile + tl.program_id(0) * TILE * TILE
    queries = tl.load(q + own)
    most = tl.full((TILE,), -float("inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, LENGTH * TILE, TILE * TILE):
        scores = tl.dot(queries, tl.trans(tl.load(k + tile + start))) / 8
        newer = tl.maximum(most, tl.max(scores, 1))
        weights, decay = tl.exp(scores - newer[:, None]), tl.exp(most - newer)
        mixed = mixed * decay[:, None] + tl.dot(weights.to(tl.float16), tl.load(v + tile + start))
        most, total = newer, total * decay + tl.sum(weights, 1)
    tl.store(out + own, mixed / total[:, None])


def gpt2() -> Callable[[], object]:
    """A forward pass of the smallest GPT-2, with random weights. One block is compiled, for all."""
    batch, length, width, words, layers = (
        (1, 4, 24, 16, 1) if REHEARSING else (8, 1024, 768, 50304, 12)
    )
    functional = torch.nn.functional

    def weights(*shape: int) -> torch.Tensor:
        return (torch.randn(shape, device="cpu" if REHEARSING else "cuda") / 50).half().cuda()

    def norm(x: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, (width,))

    def linear(x: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
        return (x[..., None, :] * matrix).sum(-1) if REHEARSING else functional.linear(x, matrix)

    @torch.compile
    def embed(tokens: torch.Tensor, table: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        return table[tokens] + places

    @torch.compile
    def block(x: torch.Tensor, *matrices: torch.Tensor) -> torch.Tensor:
        q, k, v = linear(norm(x), matrices[0]).view(batch, length, 3, 12, -1).permute(2, 0, 3, 1, 4)
        mixed = (
            v if REHEARSING else functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        )
        x = x + linear(mixed.transpose(1, 2).flatten(2), matrices[1])
        return x + linear(functional.gelu(linear(norm(x), matrices[2])), matrices[3])

    @torch.compile
    def predict(x: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
        return linear(norm(x), table).log_softmax(-1)

    tokens = torch.randint(words, (batch, length)).cuda()
    table, places = weights(words, width), weights(length, width)
    shapes = (3 * width, width), (width, width), (4 * width, width), (width, 4 * width)
    blocks = [[weights(*shape) for shape in shapes] for _ in range(layers)]

    def forward() -> torch.Tensor:
        x = embed(tokens, table, places)
        for matrices in blocks:
            x = block(x, *matrices)
        return predict(x, table)

    forward()
    return forward


def launches() -> dict[str, tuple[Any, tuple[int, ...], tuple[object, ...]]]:
    device = "cpu" if REHEARSING else "cuda"
    x, y, out = (torch.randn(ROWS, WIDTH, device=device) for _ in range(3))
    indices = torch.randint(ROWS * WIDTH, (ROWS, WIDTH), device=device)
    x, y, out, indices, a, b, c = (
        t.cuda() for t in (x, y, out, indices, x.half(), y.half(), out.half())
    )
    length, head = min(WIDTH, 1024), min(TILE, 64)
    heads = min(ROWS * WIDTH // (length * head), 128)
    by_row = {
        add: (x, y, out),
        gather: (x, indices, out),
        scatter_add: (x, indices, out),
        embedding: (x, indices, out),
        row_sum: (x, out),
        softmax: (x, out),
        layer_norm: (x, y, out),
        cross_entropy: (x, indices, out),
    }
    return {
        **{each.__name__: (each, (ROWS,), (*given, WIDTH)) for each, given in by_row.items()},
        "transpose": (transpose, (ROWS // 32, WIDTH // 32), (x, out, ROWS, WIDTH)),
        "matmul": (matmul, (ROWS // TILE, WIDTH // TILE), (a, b, out, WIDTH, TILE)),
        "attention": (attention, (length // head, heads), (a, b, c, out, length, head)),
    }


def seconds(work: Callable[[], object], repeats: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def main() -> None:
    torch.manual_seed(0)
    workloads: dict[str, Callable[[], object]] = {}
    for name, (kernel, grid, arguments) in launches().items():
        # Asking a compiled kernel for its launcher loads it.
        kernel.warmup(*arguments, grid=grid)[(1, 1, 1)]
        workloads[name] = functools.partial(kernel[grid], *arguments)
    workloads["gpt2"] = gpt2()
    print("ready", *workloads, flush=True)
    for line in sys.stdin:
        *first, name = line.split()
        print(seconds(workloads[name], 1 if first or name == "gpt2" else REPEATS), flush=True)


main()
