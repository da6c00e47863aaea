# expect: clean
# The function is compiled once, and takes the factor as an argument.
import jax
import jax.numpy as jnp

x = jnp.ones((512, 512))
squash = jax.jit(lambda value, factor: jnp.tanh(value * factor))
for round_ in range(30):
    x = squash(x, round_ + 1)
print("result:", round(float(x[0, 0]), 3))
