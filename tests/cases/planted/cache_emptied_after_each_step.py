# PyTorch is made to give its memory back after each batch, and must then allocate it again.
import torch

layers = [torch.nn.Sequential(torch.nn.Linear(512, 512), torch.nn.GELU()) for _ in range(4)]
model = torch.nn.Sequential(*layers).cuda().half()
batch = torch.randn(65536, 512, device="cuda", dtype=torch.half)
for _ in range(30):
    model(batch).sum().backward()
    print(model[0][0].weight.grad[0, 0].item())
    torch.cuda.empty_cache()  # expect: setup-in-loop
