"""Times the tiny GPT-2 of explain.py under torch.compile, in the same way.

Both sides run the same graphs. With no block open, their checks cost one test of a variable.
"""

import argparse

import torch
from explain import TINY_GPT2, Workload, compare, gpt2, inference, training

TARGETS = {"explain": 1.03, "check_indices": 1.10}


def workloads(device):
    def compiled(device, dynamic=False):
        torch.compiler.reset()
        return torch.compile(gpt2(device, **TINY_GPT2), dynamic=dynamic)

    targets = TARGETS if device.type == "cpu" else {}
    yield Workload(
        "compiled tiny GPT-2, inference on 1 x 8 tokens",
        lambda device: inference(compiled(device), (1, 8)),
        30,
        targets,
    )
    yield Workload(
        "compiled tiny GPT-2, inference with dynamic shapes",
        lambda device: inference(compiled(device, dynamic=True), (1, 8)),
        30,
        targets,
    )
    yield Workload(
        "compiled tiny GPT-2, training step on 1 x 8 tokens",
        lambda device: training(compiled(device), (1, 8)),
        8,
        targets,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--rounds", type=int, default=120)
    parser.add_argument("--quick", action="store_true", help="only the first workload")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    print(f"PyTorch {torch.__version__} on {arguments.device}, {arguments.rounds} rounds")
    for workload in list(workloads(arguments.device))[: 1 if arguments.quick else None]:
        compare(workload, arguments.device, arguments.rounds)


if __name__ == "__main__":
    main()
