# Times mixed-precision training with a GradScaler and a fused optimizer, so that no step has to wait.
# expect: clean
import time

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 4096)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
scaler = torch.amp.GradScaler("cuda")
inputs = torch.randn(16384, 4096, device="cuda")
targets = torch.randn(16384, 4096, device="cuda")


def train(steps):
    for _ in range(steps):
        optimizer.zero_grad(set_to_none=True)
        with torch.autocast("cuda", dtype=torch.float16):
            loss = nn.functional.mse_loss(model(inputs), targets)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    return loss.detach()


train(3)
torch.cuda.synchronize()
start = time.time()
final_loss = train(30).item()
print(f"time: {(time.time() - start) / 30 * 1e3:.2f} ms a step")
print("result:", round(final_loss, 1))
