# The norm of the gradients is summed on the host, one parameter at a time.
import torch

layers = [module for _ in range(24) for module in (torch.nn.Linear(2048, 2048), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda().bfloat16()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batch = torch.randn(8192, 2048, device="cuda", dtype=torch.bfloat16)
for _ in range(50):
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    norm = sum(each.grad.norm().item() ** 2 for each in model.parameters())  # expect: hidden-sync
    optimizer.step()
print(norm)
