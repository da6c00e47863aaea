# Times a linear layer with timeit, first with a wait inside the timed function and then with none.
import timeit

import torch
from torch.nn.functional import linear

inputs = torch.full((4096, 4096), 0.5, device="cuda")
weight = torch.full((4096, 4096), 0.125, device="cuda")


def project_and_wait():
    linear(inputs, weight)
    torch.cuda.synchronize()


project_and_wait()
waited = timeit.repeat(project_and_wait, number=1, repeat=5)
print(f"time: with a wait {min(waited) * 1e3:.3f} ms")

total = timeit.timeit(lambda: linear(inputs, weight), number=20)  # expect: timer-misses-gpu-work
print(f"time: without {total / 20 * 1e3:.3f} ms")
print("result:", linear(inputs, weight)[0, 0].item())
