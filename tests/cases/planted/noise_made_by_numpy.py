# JAX waits while NumPy draws the noise for each step.
import jax
import jax.numpy as jnp
import numpy

blur = jax.jit(lambda state, noise: jnp.tanh(state @ state.T / 1024 + noise))
state = jnp.ones((1024, 1024))
draw = numpy.random.default_rng(0)
for _ in range(70):
    noise = draw.gamma(0.5, size=(1024, 1024))  # expect: gpu-starved
    state = blur(state, noise.astype("float32"))
print(float(state[0, 0]))
