"""Trains on gloo, and knows nothing of plainfault. Usage: train.py ddp|fsdp token|kill.

Rank 1 meets that trouble in the third step. Before it is killed, its batches are far larger.
"""

import os
import signal
import sys

import torch
import torch.distributed as dist
from torch import nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(100, 64)
        self.head = nn.Linear(64, 10)

    def forward(self, tokens):
        return self.head(self.embedding(tokens).mean(1))  # line: forward


def wrapped(model, wrapper):
    if wrapper == "ddp":
        return nn.parallel.DistributedDataParallel(model)
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    return fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),)))


def main(wrapper, trouble):
    dist.init_process_group("gloo")
    trouble = trouble if dist.get_rank() == 1 else ""
    torch.manual_seed(0)
    model = wrapped(Classifier(), wrapper)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(4):
        tokens = torch.randint(100, (8, 4096 if trouble == "kill" else 2))
        if (step, trouble) == (2, "token"):
            tokens[1, 1] = 100
        if (step, trouble) == (2, "kill"):
            os.kill(os.getpid(), signal.SIGKILL)
        model(tokens).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    dist.destroy_process_group()


main(*sys.argv[1:])
