"""A Numba wave stencil in fp64, which a long run needs to conserve energy."""
# mypy: allow-untyped-decorators

import sys
from typing import Any

import numpy as np

vars(np).setdefault("row_stack", np.vstack)  # some numba-cuda releases need this old alias
from numba import cuda  # noqa: E402

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

ROWS, COLUMNS = size(8192, 4), size(16384, 64)
pulse = np.outer(*(np.exp(-np.linspace(-6, 6, count) ** 2) for count in (ROWS, COLUMNS)))
start("solve")
fields = [cuda.to_device(pulse), cuda.to_device(pulse)]


@cuda.jit
def leapfrog(old: Any, now: Any) -> None:
    x, y = cuda.grid(2)
    if 0 < x < COLUMNS - 1 and 0 < y < ROWS - 1:
        around = now[y, x - 1] + now[y, x + 1] + now[y - 1, x] + now[y + 1, x]
        old[y, x] = 2 * now[y, x] - old[y, x] + 0.2 * (around - 4 * now[y, x])


def step(_: int) -> None:
    leapfrog[(COLUMNS // 64, ROWS // 4), (64, 4)](*fields)
    fields.reverse()


measure(step, cuda.synchronize)
