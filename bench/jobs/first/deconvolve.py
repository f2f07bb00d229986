"""A CuPy deconvolution smooths each image with SciPy, on the host. Fix: use cupyx's filter."""

import sys

import cupy as cp
import cupyx.scipy.ndimage
import numpy as np
import scipy.ndimage

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

slow = start() == "slow"
SIDE = size(2048, 32)
image = cp.asarray(np.random.default_rng(0).random((SIDE, SIDE), np.float32) + 1)
squared = np.fft.fftfreq(SIDE)[:, None] ** 2 + np.fft.rfftfreq(SIDE) ** 2
blur = cp.asarray(np.exp(-40 * squared).astype(np.complex64))


def step(_: int) -> None:
    if slow:
        seen = cp.asarray(scipy.ndimage.gaussian_filter(cp.asnumpy(image), 2))  # here
    else:
        seen = cupyx.scipy.ndimage.gaussian_filter(image, 2)
    estimate = seen.copy()
    for _ in range(40):
        ratio = seen / cp.fft.irfft2(cp.fft.rfft2(estimate) * blur)
        estimate *= cp.fft.irfft2(cp.fft.rfft2(ratio) * blur)


measure(step, cp.cuda.runtime.deviceSynchronize)
