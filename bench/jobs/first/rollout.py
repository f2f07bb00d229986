"""A rollout reads each finished episode's return by itself. Fix: sum them on the GPU."""

import sys

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

slow = start() == "slow"
ENVS, WIDTH = size(65536, 256), size(2048)
torch.set_grad_enabled(False)
with torch.device(DEVICE):
    trunk = [part for _ in range(6) for part in (nn.Linear(WIDTH, WIDTH), nn.ReLU(True))]
    policy = nn.Sequential(nn.Linear(64, WIDTH), *trunk, nn.Linear(WIDTH, 64)).bfloat16()
    observations = torch.randn(ENVS, 64, dtype=torch.bfloat16)
    returns, finished_sum = torch.zeros(ENVS), torch.zeros(())


def step(_: int) -> None:
    global finished_sum
    observations.lerp_(policy(observations) + torch.randn_like(observations), 0.1)
    returns.sub_(observations.norm(dim=1))
    done = torch.rand_like(returns) < 1 / 128
    if slow:
        finished = [returns[env].item() for env in done.nonzero().flatten().tolist()]  # here
        finished_sum += sum(finished)
    else:
        finished_sum += (returns * done).sum()
    returns.masked_fill_(done, 0)


measure(step)
