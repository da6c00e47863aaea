# Updates a moving average one short row at a time, with a tiny kernel for each row.
import torch

torch.manual_seed(0)
samples = torch.rand(30000, 64, device="cuda")
average = torch.zeros(64, device="cuda")

for row in samples.unbind():
    average.lerp_(row, 0.01)  # expect: launch-bound

print("result:", round(average.mean().item(), 2))
