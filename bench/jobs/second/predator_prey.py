"""An ensemble of Lotka-Volterra systems advances in JAX without jit. Fix: jit the step."""

import sys
from typing import Any

import jax
import numpy as np

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

initial = np.random.default_rng(0).random((2, size(1 << 26)), np.float32) + 0.5
slow = start() == "slow"
populations = jax.device_put(tuple(initial))


def rates(prey: Any, hunters: Any) -> Any:
    return prey * 1.1 - prey * hunters * 0.4, prey * hunters * 0.1 - hunters * 0.4  # here


def midpoint(prey: Any, hunters: Any) -> Any:
    births, kills = rates(prey, hunters)  # here
    births, kills = rates(prey + births * 5e-4, hunters + kills * 5e-4)  # here
    return prey + births * 1e-3, hunters + kills * 1e-3  # here


advance = midpoint if slow else jax.jit(midpoint)


def step(_: int) -> None:
    global populations
    populations = jax.block_until_ready(advance(*populations))  # here


measure(step, lambda: None)
