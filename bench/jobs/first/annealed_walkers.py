"""A Numba kernel closes over the temperature, so each sweep compiles. Fix: pass it in."""
# mypy: allow-untyped-decorators

import math
import sys
from typing import Any

import numpy as np

vars(np).setdefault("row_stack", np.vstack)  # some numba-cuda releases need this old alias
from numba import cuda  # noqa: E402

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

slow = start() == "slow"
WALKERS, MOVES = size(1 << 23), size(1000)
positions = cuda.to_device(np.linspace(-3, 3, WALKERS, dtype=np.float32))


@cuda.jit(device=True)
def relax(positions: Any, temperature: Any) -> None:
    walker = cuda.grid(1)
    if walker < positions.size:
        x = positions[walker]
        for move in range(MOVES):
            x += temperature * math.sin(x + np.float32(move)) - np.float32(0.01) * x
        positions[walker] = x


@cuda.jit
def sweep(positions: Any, temperature: Any) -> None:
    relax(positions, temperature)


def sweep_at(temperature: Any) -> Any:
    def kernel(positions: Any) -> None:
        relax(positions, temperature)

    return cuda.jit(kernel)  # here


def step(number: int) -> None:
    temperature = np.float32(0.1 * 0.99 ** number)
    grid = (WALKERS + 255) // 256, 256
    if slow:
        sweep_at(temperature)[grid](positions)  # here
    else:
        sweep[grid](positions, temperature)


measure(step, cuda.synchronize, warmup=3)
