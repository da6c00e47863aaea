# expect: clean
# The sum is read once.
import torch

a = torch.full((4096, 4096), 0.5, device="cuda")
total = torch.zeros((), device="cuda")
for _ in range(40):
    total += (a @ a).mean()
print("result:", round(total.item()))
