"""Usage: torch_client.py SCENARIO"""

import sys

import torch

MIB = 1 << 20


def empty(mebibytes):
    return torch.empty(mebibytes * MIB, dtype=torch.uint8, device="cuda")  # line: empty


def memory():
    weights = torch.empty(200 * MIB, dtype=torch.uint8, device="cuda")  # line: weights
    biases = [torch.empty(MIB // 8, device="cuda") for _ in range(6)]  # line: biases
    wanted = torch.cuda.mem_get_info()[1] - 128 * MIB
    return weights, biases, torch.empty(wanted, dtype=torch.uint8, device="cuda")  # line: cache


def fragmented():
    """On a device of 1 GiB, one segment has room for the request in all, but in no one place."""
    empty(900)
    pieces = [empty(100) for _ in range(9)]  # line: pieces
    del pieces[::2]
    return pieces, empty(300)  # line: wide


def retry():
    """On a device of 1 GiB, the second fits only once PyTorch has given back the first."""
    empty(600)
    return empty(700)


def embedding():
    table = torch.nn.Embedding(10, 4, device="cuda")  # line: table
    tokens = torch.tensor([1, 2, 10], device="cuda")  # line: tokens
    hidden = table(tokens)  # line: lookup
    for _ in range(20):
        hidden = hidden.relu() + 1
    return hidden.cpu()  # line: wait


def graph():
    values = torch.ones(1024, device="cuda")  # line: values
    step = torch.cuda.CUDAGraph()
    with torch.cuda.graph(step):
        doubled = values * 2  # line: doubled
        doubled.tanh_()  # line: tanh
    for _ in range(3):
        step.replay()  # line: replay
    torch.cuda.synchronize()


try:
    globals()[sys.argv[1]]()  # line: main
except RuntimeError as error:
    print(type(error).__name__)
    sys.exit(3)
print("finished")
