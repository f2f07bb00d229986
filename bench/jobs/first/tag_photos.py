"""A timm MLP-Mixer tags photos in plain fp32. Fix: allow TF32."""
# mypy: allow-untyped-decorators

import sys

import timm
import torch

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, SMOKE, measure, size, start  # noqa: E402

if start() == "fixed":
    torch.set_float32_matmul_precision("high")
with torch.device(DEVICE):
    model = timm.create_model("mixer_s32_224" if SMOKE else "mixer_b16_224", img_size=256).eval()
    photos = torch.randn(size(96, 1), 3, 256, 256)


@torch.inference_mode()
def step(_: int) -> None:
    model(photos).topk(5)


measure(step)
