"""Times PyTorch inside `explain`, by turns with no block. Each ratio is a median over rounds.

On the CPU the clock is the process's processor time. On an accelerator it is the wall clock, from
one synchronize to the next.
"""

import argparse
import contextlib
import gc
import inspect
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from plainfault.torch import explain
from plainfault.torch._program import ProgramBlock, Settings
from transformers import GPT2Config, GPT2LMHeadModel, LlamaConfig, LlamaForCausalLM, StaticCache

TINY_GPT2 = {"n_layer": 2, "n_embd": 32, "n_head": 2, "vocab_size": 256}
NARROW_LLAMA = {
    "num_hidden_layers": 4,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 512,
}
PROMPT = 8
ON_CPU = {"explain": 1.03, "check_indices": 1.10}

Work = Callable[[], object]


@dataclass
class Workload:
    name: str
    make: Callable[[torch.device], tuple[torch.nn.Module, Work]]
    repeats: int
    targets: dict[str, float]


def gpt2(device, **sizes):
    return GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)).to(device)


def inference(model, shape):
    tokens = torch.randint(model.config.vocab_size, shape, device=model.device)
    return model.eval(), torch.no_grad()(lambda: model(tokens))


def training(model, shape):
    tokens = torch.randint(model.config.vocab_size, shape, device=model.device)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    def step():
        model(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return model.train(), step


def decoding(model, count):
    """A prompt, and then `count` greedy tokens, with a static cache."""
    prompt = torch.randint(model.config.vocab_size, (1, PROMPT), device=model.device)
    cache = StaticCache(config=model.config, max_cache_len=PROMPT + count)
    # Transformers has renamed this argument.
    name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

    @torch.no_grad()
    def loop():
        cache.reset()
        tokens = prompt
        for _ in range(count + 1):
            tokens = model(tokens, **{name: cache}).logits[:, -1:].argmax(-1)

    return model.eval(), loop


def workloads(device, quick):
    on_cpu = device.type == "cpu"
    targets = ON_CPU if on_cpu else {}
    yield Workload(
        "tiny GPT-2, inference on 1 x 8 tokens",
        lambda device: inference(gpt2(device, **TINY_GPT2), (1, 8)),
        10,
        targets,
    )
    yield Workload(
        "tiny GPT-2, training step on 1 x 8 tokens",
        lambda device: training(gpt2(device, **TINY_GPT2), (1, 8)),
        4,
        targets | ({"check_finite": 1.05} if on_cpu else {}),
    )
    yield Workload(
        "narrow Llama, decoding 8 tokens",
        lambda device: decoding(LlamaForCausalLM(LlamaConfig(**NARROW_LLAMA)).to(device), 8),
        1,
        targets,
    )
    if on_cpu or quick:
        return
    yield Workload(
        "GPT-2, training step on 8 x 512 tokens",
        lambda device: training(gpt2(device), (8, 512)),
        1,
        dict.fromkeys(ON_CPU, 1.05),
    )
    yield Workload(
        "GPT-2, decoding 8 tokens",
        lambda device: decoding(gpt2(device), 8),
        1,
        dict.fromkeys(ON_CPU, 1.15),
    )


def now(device):
    if device.type == "cpu":
        return time.process_time()
    torch.accelerator.synchronize(device)
    return time.perf_counter()


@contextlib.contextmanager
def as_under_run(work):
    """The block that `plainfault run` opens, past the first steps, in which it labels tensors."""
    block = ProgramBlock(Settings(), lambda is_urgent: None)
    block.open()
    for _ in range(8):
        work()
    yield
    block.close()


def compare(workload, device, rounds):
    model, work = workload.make(device)
    variants = {
        "plain": contextlib.nullcontext,
        "explain": lambda: explain(model),
        "check_indices": lambda: explain(model, check_indices=True),
        "run": lambda: as_under_run(work),
        "check_finite": lambda: explain(model, check_finite=True),
        "detect_anomaly": torch.autograd.detect_anomaly,
    }
    work()
    gc.collect()
    names = list(variants)
    times = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            with variants[name]():
                work()  # A block looks up each line once.
                start = now(device)
                for _ in range(workload.repeats):
                    work()
                times[name].append((now(device) - start) / workload.repeats)

    plain = times.pop("plain")
    print(f"{workload.name}: {1000 * statistics.median(plain):.3g} ms")
    for name, results in times.items():
        ratios = sorted(ours / theirs for ours, theirs in zip(results, plain, strict=True))
        spread = f"quartiles {ratios[rounds // 4]:.3f} to {ratios[3 * rounds // 4]:.3f}"
        target = f"; the target is {workload.targets[name]:.2f}" if name in workload.targets else ""
        print(f"  {name:<15}{statistics.median(ratios):6.3f} x  ({spread}{target})", flush=True)


def opening(model, name, rounds):
    print(f"an empty block on {name}; the target is to open one with no limit in 1 ms")
    for options in ({}, {"check_indices": True}, {"memory_limit": "1TiB"}):
        opened, closed = [], []
        for _ in range(min(rounds, 3) if "memory_limit" in options else rounds):
            start = time.perf_counter()
            with explain(model, **options):
                inside = time.perf_counter()
            opened.append(inside - start)
            closed.append(time.perf_counter() - inside)
        to_open, to_close = (1000 * statistics.median(each) for each in (opened, closed))
        print(f"  {next(iter(options), 'explain'):<14}{to_open:6.2f} ms, and {to_close:.2f} to end")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--rounds", type=int, help="120 on the CPU, and otherwise 15")
    parser.add_argument("--quick", action="store_true", help="one round, of the small models")
    arguments = parser.parse_args()
    device = arguments.device
    rounds = 1 if arguments.quick else arguments.rounds or (120 if device.type == "cpu" else 15)

    torch.manual_seed(0)
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "Anomaly Detection")
    print(f"PyTorch {torch.__version__} on {device}, {rounds} rounds")
    for workload in workloads(device, arguments.quick):
        compare(workload, device, rounds)
    # Opening depends on the number of modules and tensors, and not on their sizes.
    opening(gpt2(device, n_embd=24, vocab_size=256), "GPT-2's 12 layers", rounds)


if __name__ == "__main__":
    main()
