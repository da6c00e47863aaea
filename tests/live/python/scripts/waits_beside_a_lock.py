# CPython may read the clock to take a lock, which is no reason to keep a wait.
import threading

import torch

lock, small = threading.RLock(), torch.Tensor(1000)
for _ in range(5):
    with lock:
        small += small
    torch.cuda.synchronize()  # expect: redundant-sync
print("result:", small.item())
