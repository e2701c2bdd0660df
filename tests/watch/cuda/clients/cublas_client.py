"""Prints how many kernels CUPTI sees from cuBLAS, cuDNN and PyTorch, and then one more fails."""

import torch
from torch.profiler import ProfilerActivity, profile

with profile(activities=[ProfilerActivity.CUDA]) as profiler:
    for dtype in torch.float32, torch.bfloat16, torch.float64:
        for rows in 1, 33, 2048:
            left = torch.ones(rows, 2048, dtype=dtype, device="cuda")
            right = torch.ones(2048, 512, dtype=dtype, device="cuda")
            torch.nn.functional.linear(left, right.T, right[0])
            torch.bmm(left.expand(4, -1, -1), right.expand(4, -1, -1))
    image = torch.ones(8, 16, 64, 64, device="cuda")
    torch.nn.functional.conv2d(image, torch.ones(32, 16, 3, 3, device="cuda"))
    tokens = torch.tensor([1 << 20], device="cuda")
    torch.cuda.synchronize()
names = [event.name for event in profiler.events() if event.device_type.name == "CUDA"]
print(sum(not name.startswith(("Memcpy", "Memset")) for name in names), flush=True)
torch.nn.functional.embedding(tokens, right).cpu()  # line: lookup
