"""Contrastive training of two wide towers in bf16, with logging and one evaluation."""

import sys
from typing import Any

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

start("train")
WIDTH, BATCH = size(8192), size(8192)
with torch.device(DEVICE):
    towers = nn.ModuleList(
        nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU(),
                      nn.Linear(WIDTH, 1024)) for _ in range(2)).bfloat16()
    queries, items = torch.randn(2, BATCH, WIDTH, dtype=torch.bfloat16)
    matches = torch.arange(BATCH)
optimizer = torch.optim.AdamW(towers.parameters(), 1e-5, fused=True)


def similarities() -> Any:
    return towers[0](queries) @ towers[1](items).T


def step(number: int) -> None:
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(similarities(), matches)
    loss.backward()
    optimizer.step()
    if number % 25 == 0:
        print(number, loss.item())
    if number in (0, 60):
        with torch.no_grad():
            hits = [(similarities().argmax(1) == matches).float().mean() for _ in range(16)]
        print("recall", torch.stack(hits).mean().item())


measure(step)
