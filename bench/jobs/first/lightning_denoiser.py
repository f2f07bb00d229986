"""Lightning saves a checkpoint every 20 steps. Fix: every 5,000."""
# mypy: allow-subclassing-any

import sys
import time
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import nn

sys.path.append(f"{sys.path[0]}/..")
from harness import (  # noqa: E402
    DEVICE, SECONDS, report, scratch_folder, size, start, wait_for_torch)

slow = start() == "slow"
WIDTH, WARMUP, PERIOD = size(2048, 128), 5, 20


class Denoiser(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        layers = [part for _ in range(3) for part in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
        self.net = nn.Sequential(*layers, nn.Linear(WIDTH, 128))

    def training_step(self, batch: Any, _: int) -> Any:
        noisy, clean = batch
        return nn.functional.mse_loss(self.net(noisy), clean)

    def configure_optimizers(self) -> Any:
        return torch.optim.AdamW(self.parameters(), 1e-4, fused=True)


class Stopwatch(lightning.Callback):
    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        done = trainer.global_step - WARMUP
        if done == 0:
            wait_for_torch()
            self.began = time.perf_counter()
        elif done >= 4 * PERIOD and done % PERIOD == 0:
            if time.perf_counter() - self.began > SECONDS:
                wait_for_torch()
                report(time.perf_counter() - self.began, done)
                trainer.should_stop = True


noisy = torch.randn(size(98304), WIDTH, device=DEVICE, dtype=torch.bfloat16)
clean = noisy[:, :128].float()
saver = ModelCheckpoint(scratch_folder(), every_n_train_steps=PERIOD if slow else 5000)  # here
trainer = lightning.Trainer(
    accelerator=DEVICE, devices=1, precision="bf16-mixed", max_epochs=1, logger=False,
    enable_progress_bar=False, enable_model_summary=False, callbacks=[Stopwatch(), saver],
    plugins=[LightningEnvironment()])  # spares it the search for MPI
trainer.fit(Denoiser(), ((noisy, clean) for _ in range(4000)))  # here
