"""Generates more tokens than its cache has room for. The weights are random.

plainfault run -- python generate.py
"""

import torch
from transformers import LlamaConfig, LlamaForCausalLM, StaticCache

device = "cuda" if torch.cuda.is_available() else "cpu"
config = LlamaConfig(
    hidden_size=64, intermediate_size=128, num_hidden_layers=2, num_attention_heads=4
)
model = LlamaForCausalLM(config).to(device)
prompt = torch.tensor([[1, 450, 4996, 17354]], device=device)

cache = StaticCache(config, max_cache_len=16)
model.generate(
    prompt, past_key_values=cache, min_new_tokens=20, max_new_tokens=20, disable_compile=True
)
