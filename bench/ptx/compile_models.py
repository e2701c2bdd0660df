"""Has inductor make its kernels for a step of GPT-2's training and for Llama, for corpus.py."""

import torch
import transformers
from torch._inductor import config
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from torch.utils._python_dispatch import TorchDispatchMode


class WithoutLibraries(TorchDispatchMode):
    """The doubles have no cuBLAS, and only the kernels' text matters here."""

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
        given = kwargs or {}
        return given["out"] if "out" in given else function(*args, **given)


def main() -> None:
    config.compile_threads = 1
    config.triton.autotune_pointwise = False
    config.shape_padding = False
    setattr(CachingAutotuner, "bench", lambda *_, **__: 1.0)  # noqa: B010
    sizes = {"vocab_size": 1000, "attn_implementation": "eager", "use_cache": False}
    gpt = transformers.GPT2Config(n_layer=1, n_embd=256, n_head=4, **sizes)
    llama = transformers.LlamaConfig(
        num_hidden_layers=1, hidden_size=256, intermediate_size=512, num_attention_heads=4, **sizes
    )
    tokens = torch.zeros(4, 64, dtype=torch.int64, device="cuda")
    trained = torch.compile(transformers.GPT2LMHeadModel(gpt).cuda())
    served = torch.compile(transformers.LlamaForCausalLM(llama).cuda())
    with WithoutLibraries():
        trained(tokens, labels=tokens).loss.backward()
        with torch.no_grad():
            served(tokens)


if __name__ == "__main__":
    main()
