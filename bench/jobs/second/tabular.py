"""One loader worker cannot index a data frame fast enough. Fix: fourteen."""
# mypy: allow-subclassing-any

import sys
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, SMOKE, measure, size, start  # noqa: E402

table = pd.DataFrame(np.random.default_rng(0).random((50_000, 65), np.float32),
                     columns=[*(f"sensor{number}" for number in range(64)), "wear"])
slow = start() == "slow"


class Readings(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 40 * len(table)

    def __getitem__(self, number: int) -> Any:
        row = table.iloc[number % len(table)]  # here
        return row.drop("wear").to_numpy(copy=True), row["wear"]  # here


loader = torch.utils.data.DataLoader(
    Readings(), size(768), num_workers=1 if slow else size(14, 2), pin_memory=not SMOKE)  # here
batches = iter(loader)
WIDTH = size(1024, 16)
with torch.device(DEVICE):
    layer = nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, 0, batch_first=True)
    model = nn.Sequential(nn.TransformerEncoder(layer, 3), nn.Linear(WIDTH, 8)).bfloat16()
    sensors = torch.randn(64, WIDTH, dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)


def step(_: int) -> None:
    readings, wear = next(batches)  # here
    readings, wear = (t.to(DEVICE, non_blocking=True).bfloat16() for t in (readings, wear))
    optimizer.zero_grad()
    nn.functional.mse_loss(model(readings[..., None] * sensors).mean((1, 2)), wear).backward()
    optimizer.step()


measure(step, warmup=6)
