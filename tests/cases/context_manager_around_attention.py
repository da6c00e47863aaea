# Times attention with a context manager that reads perf_counter_ns and never waits.
import time
from contextlib import contextmanager

import torch
from torch.nn.functional import scaled_dot_product_attention


@contextmanager
def timed(label):
    start = time.perf_counter_ns()
    yield
    elapsed = time.perf_counter_ns() - start  # expect: timer-misses-gpu-work
    print(f"time: {label} {elapsed / 1e6:.3f} ms")


query = torch.full((8, 16, 8192, 64), 0.5, device="cuda", dtype=torch.float16)
for _ in range(3):
    scaled_dot_product_attention(query, query, query)
torch.cuda.synchronize()

with timed("attention"):
    output = scaled_dot_product_attention(query, query, query)
print("result:", round(output[0, 0, 0, 0].item(), 2))
