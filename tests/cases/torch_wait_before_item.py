# Waits before it reads a value, although reading waits too.
import torch

x = torch.full((4096, 4096), 0.5, device="cuda")
total = (x @ x).mean()
torch.cuda.synchronize()  # expect: redundant-sync
print("result:", total.item())
