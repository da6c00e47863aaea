# Times each forward pass with its own pair of CUDA events, and reads them all after one wait.
# expect: clean
import statistics

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4096, 4096), nn.GELU(), nn.Linear(4096, 4096)).cuda().eval()
batch = torch.randn(4096, 4096, device="cuda")
starts = [torch.cuda.Event(enable_timing=True) for _ in range(15)]
ends = [torch.cuda.Event(enable_timing=True) for _ in range(15)]

with torch.inference_mode():
    for _ in range(3):
        model(batch)
    torch.cuda.synchronize()
    for start, end in zip(starts, ends, strict=True):
        start.record()
        output = model(batch)
        end.record()
torch.cuda.synchronize()

times = [start.elapsed_time(end) for start, end in zip(starts, ends, strict=True)]
print(f"time: median {statistics.median(times):.3f} ms")
print("result:", round(output.std().item(), 2))
