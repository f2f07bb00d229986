"""A JAX echo-state network still has the highest matmul precision, from a test. Fix: TF32."""
# mypy: allow-untyped-decorators

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

UNITS = size(4096)
rng = np.random.default_rng(0)
arrays = [(rng.random((UNITS, UNITS), np.float32) - 0.5) / 20 for _ in range(3)]
precision = "highest" if start() == "slow" else "tensorfloat32"
jax.config.update("jax_default_matmul_precision", precision)
coupling, drive, state = jax.device_put(arrays)


@jax.jit
def settle(state: Any, coupling: Any, drive: Any) -> Any:
    for _ in range(6):
        state = 0.7 * state + 0.3 * jnp.tanh(state @ coupling + drive)
    return state


def step(_: int) -> None:
    global state
    state = settle(state, coupling, drive)


measure(step, lambda: state.block_until_ready())
