# A download waits for all that is ahead of it.
import time

import torch

a = torch.Tensor(100_000)
row = a @ a
start = time.perf_counter()  # expect: timer-includes-earlier-work
row.cpu()
print("time:", time.perf_counter() - start)

row = a @ a
torch.cuda.synchronize()
start = time.perf_counter()
row.cpu()
print("time:", time.perf_counter() - start)
