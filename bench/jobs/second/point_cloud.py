"""MultiheadAttention returns its weights by default, and so builds them. Fix: don't ask."""

import sys

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

slow = start() == "slow"
WIDTH = size(512, 16)
with torch.device(DEVICE):
    layers = nn.ModuleList(nn.MultiheadAttention(WIDTH, 8) for _ in range(4)).bfloat16()
    points, targets = torch.randn(2, size(2048), size(16), WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.Adam(layers.parameters(), 1e-5, fused=True)


def step(_: int) -> None:
    x = points
    for attention in layers:
        x = x + attention(x, x, x, need_weights=slow)[0]  # here
    nn.functional.mse_loss(x, targets).backward()  # here
    optimizer.step()
    optimizer.zero_grad()


measure(step)
