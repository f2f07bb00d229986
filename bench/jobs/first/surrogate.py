"""A surrogate model was made double to match its NumPy data. Fix: cast the data to float."""

import sys

import numpy as np
import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

dtype = torch.float64 if start() == "slow" else torch.float32
torch.set_float32_matmul_precision("high")
WIDTH = size(1024)
designs = np.random.default_rng(0).uniform(-1, 1, (size(65536), 16))
x, y = (torch.from_numpy(a).to(DEVICE, dtype) for a in (designs, np.sin(designs.cumsum(1))))
hidden = [part for _ in range(5) for part in (nn.Linear(WIDTH, WIDTH), nn.SiLU())]
model = nn.Sequential(nn.Linear(16, WIDTH), nn.SiLU(), *hidden, nn.Linear(WIDTH, 16))
model.to(DEVICE, dtype)
optimizer = torch.optim.Adam(model.parameters(), 1e-4)


def step(_: int) -> None:
    optimizer.zero_grad()
    nn.functional.huber_loss(model(x), y).backward()
    optimizer.step()


measure(step)
