# Times each step of a jitted gradient descent, with block_until_ready before the clock is read.
# expect: clean
import os
from timeit import default_timer

import jax
import jax.numpy as jnp

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def loss(weights, inputs):
    return jnp.mean((jnp.matmul(inputs, weights, precision="highest") - 1.0) ** 2)


@jax.jit
def update(weights, inputs):
    return weights - 100.0 * jax.grad(loss)(weights, inputs)


inputs = jnp.full((4096, 4096), 1 / 64)
weights = jnp.zeros((4096, 4096))
for _ in range(2):
    weights = update(weights, inputs)
weights.block_until_ready()

for step in range(10):
    tic = default_timer()
    weights = update(weights, inputs)
    jax.block_until_ready(weights)
    toc = default_timer()
    print(f"time: step {step} {(toc - tic) * 1e3:.2f} ms")
print("result:", round(float(weights[0, 0]), 3))
