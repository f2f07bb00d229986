"""CuPy's memory pool was turned off to leave room for others. Fix: leave it on."""

import sys

import cupy as cp
import numpy as np

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

if start() == "slow":
    cp.cuda.set_allocator(None)  # here
rng = np.random.default_rng(0)
echoes = cp.asarray(rng.random((size(2048), 8192), np.float32).view(np.complex64))
chirp = cp.asarray(np.exp(1e-3j * np.arange(4096) ** 2).astype(np.complex64))


def step(_: int) -> None:
    cp.abs(cp.fft.ifft(cp.fft.fft(echoes) * chirp, norm="forward"))  # here


measure(step, cp.cuda.runtime.deviceSynchronize)
