# The script's own work comes just before a kernel is loaded from a cache.
# expect: clean
import time

import torch
import triton

double = triton.Kernel(compiles=False)
start = time.perf_counter()
time.sleep(0.3)
double(100)
torch.cuda.synchronize()
print("time:", time.perf_counter() - start)
