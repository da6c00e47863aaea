# Measures a Triton kernel's bandwidth, but starts the timer while the warm-up launches are still running.
import time

import torch
import triton
import triton.language as tl


@triton.jit
def axpy(x_pointer, y_pointer, alpha, count, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    inside = offsets < count
    x = tl.load(x_pointer + offsets, mask=inside)
    y = tl.load(y_pointer + offsets, mask=inside)
    tl.store(y_pointer + offsets, alpha * x + y, mask=inside)


count = 1 << 28
x = torch.ones(count, device="cuda")
y = torch.zeros(count, device="cuda")
grid = (triton.cdiv(count, 1024),)
for _ in range(25):
    axpy[grid](x, y, 0.5, count, block=1024)

start = time.time()  # expect: timer-includes-earlier-work
for _ in range(20):
    axpy[grid](x, y, 0.5, count, block=1024)
torch.cuda.synchronize()
seconds = time.time() - start
print(f"time: {20 * 12 * count / seconds / 1e9:.0f} GB/s")
print("result:", y[-1].item())
