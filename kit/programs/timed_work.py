"""Reads the name of a workload from each line, runs it, and prints the seconds that it took.

With --rehearse the work is small and has no matrix products, which only a real driver can carry.
"""

import sys
import time
from collections.abc import Callable

import torch

REHEARSING = "--rehearse" in sys.argv


def network(layers: int, width: int) -> torch.nn.Module:
    def mix() -> torch.nn.Module:
        return torch.nn.Tanh() if REHEARSING else torch.nn.Linear(width, width)

    with torch.device("cuda"):
        blocks = [(torch.nn.LayerNorm(width), mix(), torch.nn.GELU(), mix()) for _ in range(layers)]
    return torch.nn.Sequential(*(part for block in blocks for part in block)).bfloat16()


def training() -> Callable[[], object]:
    width = 64 if REHEARSING else 4096
    model = network(4, width)
    batch = torch.randn(2 * width, width, dtype=torch.bfloat16, device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    def steps() -> None:
        for _ in range(8):
            model(batch).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()

    return steps


def decoding(in_graph: bool) -> Callable[[], object]:
    model = network(24, 1024).requires_grad_(False)
    hidden = torch.randn(1, 1024, dtype=torch.bfloat16, device="cuda")
    token = model(hidden).argmax()
    if not in_graph:
        return lambda: [model(hidden).argmax().item() for _ in range(50)]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        token = model(hidden).argmax()

    def replays() -> None:
        for _ in range(200):
            graph.replay()
            token.item()

    return replays


WORKLOADS = {"gpu-bound": training(), "graph": decoding(True), "decode": decoding(False)}
for line in sys.stdin:
    torch.cuda.synchronize()
    start = time.perf_counter()
    WORKLOADS[line.strip()]()
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
