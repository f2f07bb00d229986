"""A diffusion sampler spells attention out with einsum. Fix: scaled_dot_product_attention."""
# mypy: allow-subclassing-any, allow-untyped-decorators

import sys
from typing import Any

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

slow = start() == "slow"


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(1024)
        self.to_qkv, self.to_out = nn.Linear(1024, 3072), nn.Linear(1024, 1024)
        self.feed = nn.Sequential(
            nn.LayerNorm(1024), nn.Linear(1024, 4096), nn.SiLU(), nn.Linear(4096, 1024))

    def forward(self, x: Any) -> Any:
        q, k, v = self.to_qkv(self.norm(x)).unflatten(2, (3, 16, 64)).permute(2, 0, 3, 1, 4)
        if slow:
            scores = torch.einsum("bhid,bhjd->bhij", q, k) / 8  # here
            weights = scores.softmax(dim=-1)  # here
            mixed = torch.einsum("bhij,bhjd->bhid", weights, v)  # here
        else:
            mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        x = x + self.to_out(mixed.transpose(1, 2).flatten(2))
        return x + self.feed(x)


with torch.device(DEVICE):
    blocks = [Block() for _ in range(size(12, 1))]
    denoiser = nn.Sequential(*blocks, nn.LayerNorm(1024)).half()
    latents = torch.randn(size(16, 1), size(1024), 1024, dtype=torch.half)


@torch.no_grad()
def step(_: int) -> None:
    latents.sub_(denoiser(latents), alpha=0.01)


measure(step)
