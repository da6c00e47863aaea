# A library reads a clock straight before the timer, which must not hide the compiler's one sign of life.
import time

import torch
import triton

for compiles in (False, True):
    kernel = triton.Kernel(compiles)
    time.sleep(0)
    start = time.perf_counter()  # expect: timer-includes-startup
    kernel(100)
    torch.cuda.synchronize()
    print("time:", time.perf_counter() - start)
