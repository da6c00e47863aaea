# Times the launch of a Numba kernel.
import time

import numpy as np
from numba import cuda

np.row_stack = np.vstack  # numba-cuda 0.30 needs this name, which NumPy 2.5 dropped


@cuda.jit
def add_one(values):
    at = cuda.grid(1)
    if at < values.size:
        values[at] += 1


values = cuda.to_device(np.zeros(1 << 28, dtype=np.float32))
blocks = values.size // 256
add_one[blocks, 256](values)
cuda.synchronize()

start = time.time()
add_one[blocks, 256](values)
print("time:", time.time() - start)  # expect: timer-misses-gpu-work
print("result:", values[:1].copy_to_host()[0])
