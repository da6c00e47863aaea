# Each batch of pictures is uploaded from ordinary memory.
import torch
import torchvision

model = torchvision.models.resnet18().cuda().eval()
batches = [torch.rand(256, 3, 224, 224) for _ in range(2)]
votes = torch.zeros(1000, device="cuda")
with torch.no_grad():
    for step in range(30):
        pictures = batches[step % 2].cuda()  # expect: pageable-copy
        votes += model(pictures).sum(0)
print(votes.argmax().item())
