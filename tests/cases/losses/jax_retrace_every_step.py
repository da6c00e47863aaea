# A new jit wrapper is made in every round, so XLA compiles 30 times.
import jax
import jax.numpy as jnp

x = jnp.ones((512, 512))
for round_ in range(30):
    x = jax.jit(lambda value: jnp.tanh(value * (round_ + 1)))(x)  # noqa: B023  expect: recompiled-in-loop
print("result:", round(float(x[0, 0]), 3))
