# Trains a linear layer under a progress bar, and reads the loss only at every 50th step.
# expect: clean
import torch
from torch import nn
from tqdm import tqdm

torch.manual_seed(0)
model = nn.Linear(2048, 2048).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
inputs = torch.randn(8192, 2048, device="cuda")
targets = inputs * 0.5

progress = tqdm(range(1, 141))
for step in progress:
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(inputs), targets)
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        progress.set_postfix(loss=loss.item())
print("result:", round(loss.item(), 2))
