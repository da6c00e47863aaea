# expect: clean
# The sum is read once.
import time

import torch

a = torch.full((4096, 4096), 0.5, device="cuda")
((a @ a).mean() + 0.0 + a[0, 0]).item()
start = time.perf_counter()
total = 0.0
for _ in range(40):
    time.sleep(0.0025)
    loss = (a @ a).mean()
    total = total + loss
total = float(total)
print(f"time: {(time.perf_counter() - start) * 1e3:.1f} ms")
print("result:", round(total))
