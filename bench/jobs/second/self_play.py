"""A replay buffer of small lists keeps the collector busy. Fix: turn it off; none form cycles."""

import collections
import gc
import sys
from typing import Any

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

if start() == "fixed":
    gc.disable()
GAMES, WIDTH = 49152, size(4096)
torch.set_grad_enabled(False)
with torch.device(DEVICE):
    layers = [part for _ in range(14) for part in (nn.Linear(WIDTH, WIDTH), nn.ReLU(True))]
    network = nn.Sequential(*layers, nn.Linear(WIDTH, 8)).bfloat16()
    boards = torch.randn(GAMES, WIDTH, dtype=torch.bfloat16)
replay: collections.deque[Any] = collections.deque(maxlen=3)
moves = [0] * GAMES


def step(turn: int) -> None:
    global moves
    chosen = network(boards).argmax(1)
    # The last turn is filed while the GPU plays this one.
    replay.append([[game, [turn, move], []] for game, move in enumerate(moves)])  # here
    moves = chosen.tolist()


measure(step, warmup=5)
