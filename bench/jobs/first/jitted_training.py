"""A jitted bf16 training loop with occasional logging and an evaluation phase."""
# mypy: allow-untyped-decorators

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

sys.path.append(f"{sys.path[0]}/..")
from harness import measure, size, start  # noqa: E402

WIDTH = size(4096)
rng = np.random.default_rng(0)
weights = [(rng.random((WIDTH, WIDTH), np.float32) - 0.5) / 40 for _ in range(6)]
samples = rng.random((size(32768), WIDTH), np.float32).astype(jnp.bfloat16)
start("train")
params, batch = jax.device_put((weights, samples))
optimizer = optax.sgd(1e-4, momentum=0.9)
state = jax.jit(optimizer.init)(params)


@jax.jit
def loss_of(params: Any, batch: Any) -> Any:
    x = batch
    for weight in params:
        x = jax.nn.relu(x @ weight.astype(jnp.bfloat16))
    return jnp.square((x - batch).astype(jnp.float32)).mean()


@jax.jit
def update(params: Any, state: Any, batch: Any) -> Any:
    loss, grads = jax.value_and_grad(loss_of)(params, batch)
    changes, state = optimizer.update(grads, state)
    return optax.apply_updates(params, changes), state, loss


def evaluate(batches: int) -> None:
    losses = [loss_of(params, batch) for _ in range(batches)]
    print("held-out loss", np.mean(jax.device_get(losses)))


def step(number: int) -> None:
    global params, state
    params, state, loss = update(params, state, batch)
    if number % 20 == 0:
        print(number, float(loss))
    if number == 50:
        evaluate(20)


evaluate(1)
measure(step, lambda: jax.block_until_ready(params))
