"""A DistilBERT classifier is never moved to the GPU. Fix: move it."""

import sys

import torch
from transformers import DistilBertConfig, DistilBertForSequenceClassification

sys.path.append(f"{sys.path[0]}/..")
from harness import DEVICE, measure, size, start  # noqa: E402

model = DistilBertForSequenceClassification(DistilBertConfig(n_layers=size(6, 1))).eval()
reviews = torch.randint(1, 30000, (16, size(96)))
if start() == "fixed":
    model.to(DEVICE)


def step(_: int) -> None:
    with torch.no_grad():
        logits = model(input_ids=reviews.to(model.device)).logits  # here
    logits.argmax(-1).tolist()


measure(step, warmup=3)
