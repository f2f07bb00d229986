"""A timm Darknet is fine-tuned under autocast with channels first. Fix: channels last."""

import sys

import timm
import torch

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, SMOKE, measure, size, start  # noqa: E402

layout = torch.contiguous_format if start() == "slow" else torch.channels_last
with torch.device(DEVICE):
    model = timm.create_model("darknet53", num_classes=80).to(memory_format=layout)
    images = torch.randn(size(64, 2), 3, size(320, 32), size(320, 32)).to(memory_format=layout)
    present = torch.rand(len(images), 80).round()
optimizer = torch.optim.SGD(model.parameters(), 1e-4, momentum=0.9, fused=True)


def step(_: int) -> None:
    with torch.autocast(DEVICE, torch.bfloat16, enabled=not SMOKE):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(images), present)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


measure(step)
