# Each timer holds the first call of a kernel, and so its compilation.
import time

import jax
import torch
import triton

double = triton.Kernel()
start = time.perf_counter()  # expect: timer-includes-startup
for _ in range(10):
    double(100)
torch.cuda.synchronize()
print("time:", time.perf_counter() - start)


@jax.jit
def step():
    for _ in range(30):
        time.sleep(0.01)
    return 1000


start = time.perf_counter()  # expect: timer-includes-startup
step()
torch.cuda.synchronize()
print("time:", time.perf_counter() - start)
