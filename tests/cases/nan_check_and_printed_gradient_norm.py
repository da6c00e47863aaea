# Tests the loss for NaN and prints the gradient's norm, a GPU tensor, at every training step.
import sys

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Linear(4096, 4096).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
inputs = torch.randn(4096, 4096, device="cuda")

for step in range(15):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(inputs), inputs)
    if torch.isnan(loss):  # expect: hidden-sync
        sys.exit("the loss diverged")
    loss.backward()
    norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    print("step", step, "gradient norm", norm, file=sys.stderr)  # expect: hidden-sync
print("result:", round(loss.item(), 2))
