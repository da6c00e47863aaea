# The loss is read in mid-step, so a lap inherits as much work as it leaves behind. Every fourth batch is late.
import time

import torch

a = torch.Tensor(10_000)
laps = []
last = time.time()
for step in range(16):
    if step % 4 == 3:
        time.sleep(0.1)
    (a @ a).item()  # expect: hidden-sync
    a @ a @ a
    laps.append(time.time() - last)
    last = time.time()
print("time:", sum(laps) / len(laps))
