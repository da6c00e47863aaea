# An index is out of range. The error surfaces two lines later, and the script swallows it.
import torch

table = torch.nn.Embedding(100, 64).cuda()
ids = torch.tensor([3, 100], device="cuda")
a = torch.ones(4096, 4096, device="cuda")
print(table(ids[:1]).relu().sum().item() >= 0, (a @ a).sum().item() > 0)
try:
    b = a @ a
    rows = table(ids)  # expect: kernel-crashed
    rows = rows.relu()
    print(rows.sum().item())
except RuntimeError:
    print("skipped a batch")
