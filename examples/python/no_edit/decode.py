"""Decodes latents in float16 with a decoder whose activations are too large for it, as SDXL's are.
The weights are random.

plainfault run --check-finite -- python decode.py
"""

import torch
from torch import nn


class Resnet(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.norm = nn.GroupNorm(4, channels)
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x):
        return x + self.conv(nn.functional.silu(self.norm(x)))


class Upsample(nn.Module):
    def __init__(self, channels, gain):
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv.weight.data *= gain

    def forward(self, x):
        return self.conv(nn.functional.interpolate(x, scale_factor=2))


class Decoder(nn.Module):
    def __init__(self, channels=16):
        super().__init__()
        self.conv_in = nn.Conv2d(4, channels, 3, padding=1)
        blocks = (nn.Sequential(Upsample(channels, 100), Resnet(channels)) for _ in range(3))
        self.up_blocks = nn.Sequential(*blocks)
        self.conv_out = nn.Conv2d(channels, 3, 3, padding=1)

    def forward(self, latents):
        return self.conv_out(self.up_blocks(self.conv_in(latents)))


torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
decoder = Decoder().to(device, torch.float16)
with torch.no_grad():
    image = decoder(torch.randn(1, 4, 8, 8).to(device, torch.float16))
pixels = (image / 2 + 0.5).clamp(0, 1).mul(255).to(torch.uint8).cpu()
print("the brightest pixel is", pixels.max().item())
