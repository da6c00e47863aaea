# Iterates the logistic map with a Numba kernel, and waits after every launch although only the end is read.
import numpy as np
from numba import cuda

np.row_stack = np.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 dropped


@cuda.jit
def iterate(population, rate):
    at = cuda.grid(1)
    if at < population.size:
        value = population[at]
        for _ in range(2000):
            value = rate * value * (1.0 - value)
        population[at] = value


population = cuda.to_device(np.linspace(0.1, 0.9, 1 << 23))
blocks = (population.size + 255) // 256
for step in range(30):
    iterate[blocks, 256](population, 2.0 + step * 0.02)
    cuda.synchronize()  # expect: redundant-sync
final = population.copy_to_host()
print("result:", round(float(final.mean()), 4))
