# expect: clean
# The function is compiled once, for any length, before the timer.
import time

import torch

step = torch.compile(lambda x: (x.sin() * 2).sum(), dynamic=True)
total = torch.zeros((), device="cuda")
total += step(torch.ones(999, device="cuda"))
torch.cuda.synchronize()
start = time.perf_counter()
for length in range(1000, 1007):
    total += step(torch.ones(length, device="cuda"))
torch.cuda.synchronize()
print(f"time: {time.perf_counter() - start:.2f} s")
print("result:", round(total.item()))
