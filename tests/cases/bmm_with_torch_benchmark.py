# Compares two spellings of a batched product with torch.utils.benchmark, and times the whole comparison.
# expect: clean
import time

import torch
from torch.utils import benchmark

left = torch.full((32, 1024, 1024), 0.5, device="cuda")
right = torch.full((32, 1024, 1024), 0.25, device="cuda")
torch.bmm(left, right)
torch.einsum("bij,bjk->bik", left, right)
torch.cuda.synchronize()

began = time.time()
for statement in ("torch.bmm(left, right)", "torch.einsum('bij,bjk->bik', left, right)"):
    timer = benchmark.Timer(stmt=statement, globals={"torch": torch, "left": left, "right": right})
    measurement = timer.timeit(100)
    print(f"time: {statement} {measurement.median * 1e3:.3f} ms")
print(f"time: the comparison took {time.time() - began:.2f} s")
print("result:", torch.bmm(left, right)[0, 0, 0].item())
