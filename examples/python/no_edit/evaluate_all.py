"""Keeps every batch's logits, to score them at the end. The weights are random.

plainfault run --memory-limit 1GiB -- python evaluate_all.py
"""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

device = "cuda" if torch.cuda.is_available() else "cpu"
model = GPT2LMHeadModel(GPT2Config(n_layer=2, n_embd=16, n_head=2)).to(device).eval()
batches = torch.randint(50257, (100, 4, 64), device=device)

predictions = []
with torch.no_grad():
    for batch in batches:
        predictions.append(model(batch).logits)
print((torch.stack(predictions).argmax(-1)[..., :-1] == batches[..., 1:]).float().mean())
