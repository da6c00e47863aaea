# A batch is put together on the GPU, from samples that each have an upload of their own.
import torch

model = torch.nn.Sequential(torch.nn.Linear(512, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 10)).cuda()
samples = list(torch.rand(512, 512))
scores = torch.zeros(10, device="cuda")
with torch.no_grad():
    for _ in range(60):
        on_gpu = [sample.cuda() for sample in samples]  # expect: many-small-copies
        scores += model(torch.stack(on_gpu)).sum(0)
print(scores.argmax().item())
