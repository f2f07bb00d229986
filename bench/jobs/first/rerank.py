"""A wide BERT scores large batches in bf16, and the scores of each batch are fetched once."""
# mypy: allow-untyped-decorators

import sys

import torch
from transformers import BertConfig, BertForSequenceClassification

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

start("score")
config = BertConfig(hidden_size=size(4096, 32), intermediate_size=size(16384), num_labels=8,
                    num_attention_heads=32, num_hidden_layers=4)
with torch.device(DEVICE):
    model = BertForSequenceClassification(config).bfloat16().eval()
    pairs = torch.randint(1, 30000, (size(64), size(512)))


@torch.inference_mode()
def step(_: int) -> None:
    model(pairs).logits.cpu()


measure(step)
