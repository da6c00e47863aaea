# Times a few calls of a jitted layer with datetime.now, and forgets that JAX dispatches asynchronously.
import os
from datetime import UTC, datetime

import jax
import jax.numpy as jnp

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


@jax.jit
def layer(state, weights):
    return jnp.tanh(jnp.matmul(state, weights, precision="highest"))


weights = jnp.full((4096, 4096), 1 / 2048)
state = jnp.ones((8192, 4096))
for _ in range(2):
    state = layer(state, weights).block_until_ready()

started = datetime.now(UTC)
for _ in range(4):
    state = layer(state, weights)
duration = datetime.now(UTC) - started  # expect: timer-misses-gpu-work
print(f"time: {duration.total_seconds() * 1e3:.3f} ms")
print("result:", round(float(state[0, 0]), 3))
