"""A gated MLP's hidden size is 8/3 of its width, 5,461. Fix: round it up to 5,504."""
# mypy: allow-subclassing-any

import sys
from typing import Any

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

WIDTH = size(2048)
HIDDEN = 8 * WIDTH // 3
if start() == "fixed":
    HIDDEN += -HIDDEN % 64


class Gated(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.gate, self.up = (nn.Linear(WIDTH, HIDDEN, bias=False) for _ in range(2))
        self.down = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, x: Any) -> Any:
        normed = self.norm(x)
        return x + self.down(nn.functional.silu(self.gate(normed)) * self.up(normed))


with torch.device(DEVICE):
    model = nn.Sequential(*(Gated() for _ in range(4))).bfloat16()
    weather, tomorrow = torch.randn(2, size(16384), WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)


def step(_: int) -> None:
    nn.functional.mse_loss(model(weather), tomorrow).backward()
    optimizer.step()
    optimizer.zero_grad()


measure(step)
