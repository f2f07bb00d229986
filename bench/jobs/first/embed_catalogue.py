"""An embedding job collects garbage every tenth batch, beside a large catalogue. Fix: don't."""

import gc
import sys

import torch
from transformers import RobertaConfig, RobertaModel

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

catalogue = {number: {"tags": [number % 97], "title": str(number)} for number in range(200_000)}
slow = start() == "slow"
with torch.device(DEVICE):
    config = RobertaConfig(vocab_size=32000, num_hidden_layers=size(12, 1))
    encoder = RobertaModel(config, add_pooling_layer=False).half().eval()
    tokens = torch.randint(3, 32000, (size(256, 1), size(192)))
    index = torch.empty(64, len(tokens), 768, dtype=torch.half)


def tidy_up() -> None:
    gc.collect()  # here


def step(number: int) -> None:
    with torch.no_grad():
        index[number % 64] = encoder(tokens).last_hidden_state[:, 0]
    if slow and number % 10 == 9:
        tidy_up()  # here


measure(step, period=10)
