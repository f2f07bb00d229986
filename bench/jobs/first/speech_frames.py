"""A Flax acoustic model's generator recomputes spectra every epoch. Fix: keep the first epoch's."""
# mypy: allow-untyped-decorators

import itertools
import sys
from typing import Any, Iterator

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

rng = np.random.default_rng(0)
recordings = rng.standard_normal((3, size(16384), 512), np.float32)
slow = start() == "slow"


def epoch() -> Iterator[Any]:
    for frames in recordings:
        spectra = np.fft.rfft(frames * np.hanning(512))[:, 1:]  # here
        yield jax.device_put(np.log1p(np.abs(spectra)).astype(np.float32))  # here


hidden = [nn.Dense(size(4096), dtype=jnp.bfloat16) for _ in range(5)]
model = nn.Sequential([*(part for layer in hidden for part in (layer, nn.relu)),
                       nn.Dense(256, dtype=jnp.bfloat16)])
shapes = jax.eval_shape(lambda: model.init(jax.random.key(0), jnp.zeros((1, 256))))
params = jax.device_put(
    jax.tree.map(lambda leaf: (rng.random(leaf.shape, np.float32) - 0.5) / 20, shapes))
optimizer = optax.sgd(1e-4)
state = optimizer.init(params)


@jax.jit
def update(params: Any, state: Any, x: Any) -> Any:
    grads = jax.grad(lambda p: optax.l2_loss(model.apply(p, x), x).mean())(params)
    changes, state = optimizer.update(grads, state)
    return optax.apply_updates(params, changes), state


batches: Iterator[Any] = (batch for _ in itertools.count() for batch in epoch())  # here
if not slow:
    batches = itertools.cycle(epoch())


def step(_: int) -> None:
    global params, state
    batch = next(batches)  # here
    params, state = update(params, state, batch)


measure(step, lambda: jax.block_until_ready(params), warmup=5)
