"""A Triton kernel takes a scheduled decay as a constexpr. Fix: take it as an argument."""
# mypy: allow-untyped-decorators

import os
import sys
from typing import Any

import torch
import triton
import triton.language as tl
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, scratch_folder, size, start  # noqa: E402

os.environ["TRITON_CACHE_DIR"] = scratch_folder()  # an earlier run's kernels would hide the cost
slow = start() == "slow"


@triton.jit
def blend_constant(average, weights, decay: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(average + at, decay * tl.load(average + at) + (1 - decay) * tl.load(weights + at))


@triton.jit
def blend(average, weights, decay):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(average + at, decay * tl.load(average + at) + (1 - decay) * tl.load(weights + at))


WIDTH = size(4096, 32)
with torch.device(DEVICE):
    model = nn.Sequential(
        *(part for _ in range(4) for part in (nn.Linear(WIDTH, WIDTH, bias=False), nn.GELU())))
    inputs = torch.randn(size(16384), WIDTH, dtype=torch.bfloat16)
averages: list[Any] = [weights.detach().clone() for weights in model.parameters()]
optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
kernel = blend_constant if slow else blend


def step(number: int) -> None:
    optimizer.zero_grad()
    with torch.autocast(DEVICE, torch.bfloat16):
        outputs = model(inputs)
    nn.functional.mse_loss(outputs, inputs).backward()
    optimizer.step()
    for average, weights in zip(averages, model.parameters()):
        kernel[(weights.numel() // 1024,)](average, weights, (1 + number) / (10 + number))  # here


measure(step, warmup=3)
