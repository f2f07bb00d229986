"""FitzHugh-Nagumo neurons advance by CuPy array expressions. Fix: one element-wise kernel."""

import sys
from typing import Any

import cupy as cp
import numpy as np

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

slow = start() == "slow"
voltage = cp.asarray(np.random.default_rng(0).random(size(1 << 26), np.float32))
recovery, current = voltage.copy(), voltage.copy()


def advance(v: Any, w: Any, current: Any) -> Any:
    dv = v - v * v * v * 0.3333 - w + current  # here
    dw = (v + 0.7 - w * 0.8) * 0.08  # here
    return v + dv * 0.01, w + dw * 0.01  # here


integrate = advance if slow else cp.ElementwiseKernel(
    "float32 v, float32 w, float32 current", "float32 next_v, float32 next_w",
    """next_v = v + (v - v * v * v * 0.3333f - w + current) * 0.01f;
       next_w = w + (v + 0.7f - w * 0.8f) * 0.08f * 0.01f""", "advance_neurons")


def step(_: int) -> None:
    global voltage, recovery
    voltage, recovery = integrate(voltage, recovery, current)  # here


measure(step, cp.cuda.runtime.deviceSynchronize)
