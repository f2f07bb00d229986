"""Two encoders' hidden states overflow the job's share of memory. Fix: pool each as it comes."""

import sys
from typing import Any, Iterator

import torch
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, SMOKE, measure, size, start, wait_for_torch  # noqa: E402

slow = start() == "slow"
torch.set_grad_enabled(False)
if not SMOKE:
    # Room for one encoder's states, but each stream caches its own.
    torch.cuda.set_per_process_memory_fraction(
        4.5e9 / torch.cuda.get_device_properties(0).total_memory)
with torch.device(DEVICE):
    encoders = [nn.Sequential(*(nn.Linear(512, 512) for _ in range(48))).half() for _ in range(2)]
    clips = torch.randn(size(512, 1), size(128), 512, dtype=torch.half)
backend = torch.get_device_module(DEVICE)
streams = [backend.Stream() for _ in encoders]
wait_for_torch()


def hidden_states(encoder: Any) -> Iterator[Any]:
    x = clips
    for layer in encoder:
        x = layer(x).relu_()  # here
        yield x


def probe(encoder: Any) -> Any:
    states = list(hidden_states(encoder)) if slow else hidden_states(encoder)  # here
    return torch.stack([state.mean(1) for state in states])  # here


def step(_: int) -> None:
    for encoder, stream in zip(encoders, streams):
        with backend.stream(stream):
            probe(encoder)  # here


measure(step)
