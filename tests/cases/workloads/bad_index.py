# An index out of range makes a kernel fault. The error surfaces two lines later.
import torch

table = torch.nn.Embedding(100, 64).cuda()
ids = torch.tensor([3, 100], device="cuda")
a = torch.ones(4096, 4096, device="cuda")
(a @ a).sum().item()
table(ids[:1]).relu().sum().item()
b = a @ a
rows = table(ids)  # expect: kernel-crashed
rows = rows.relu()
print(rows.sum().item())
