"""A split-step Schroedinger solver, which needs fp64 to keep its phase over a long run."""

import sys

import cupy as cp
import numpy as np

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

SIDE = size(4096, 32)
x, k = np.linspace(-8, 8, SIDE), 2 * np.pi * np.fft.fftfreq(SIDE, 16 / SIDE)
factors = np.exp(-(x - 1) ** 2 + 0j), np.exp(-5e-5j * x ** 2), np.exp(-5e-5j * k ** 2) / SIDE
fields = [np.outer(factor, factor) for factor in factors]
start("solve")
psi, potential, kinetic = map(cp.asarray, fields)


def step(_: int) -> None:
    global psi
    spectrum = cp.fft.fft2(psi * potential)
    psi = cp.fft.ifft2(spectrum * kinetic, norm="forward")  # `kinetic` holds the scaling


measure(step, cp.cuda.runtime.deviceSynchronize)
