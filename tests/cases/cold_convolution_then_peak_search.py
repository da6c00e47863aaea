# Times the very first convolution, and then lists each frame's peaks with nonzero.
import time

import torch
from torch import nn

torch.manual_seed(0)
torch.set_grad_enabled(False)
detector = nn.Conv2d(64, 64, kernel_size=7, padding=3).cuda()
frames = torch.randn(6, 16, 64, 256, 256, device="cuda")
torch.cuda.synchronize()

start = time.perf_counter()  # expect: timer-includes-startup
detector(frames[0])
torch.cuda.synchronize()
print(f"time: one convolution takes {(time.perf_counter() - start) * 1e3:.2f} ms")

peaks = []
for frame in frames:
    strong = detector(frame).amax(dim=1) > 2.0
    peaks.append(torch.nonzero(strong))  # expect: hidden-sync
print("result:", len(peaks), round(sum(len(found) for found in peaks) / (6 * 16 * 256 * 256), 2))
