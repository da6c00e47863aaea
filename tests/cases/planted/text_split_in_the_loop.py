# The training loop splits its own text into words.
import re

import torch

PAGES = [" ".join(f"word{(page * 31 + n) % 997}," for n in range(4000)) for page in range(32)]


def encode(page):
    words = re.findall(r"(\w+?)(\d+)\b", page)  # expect: gpu-starved
    return [int(number) for _, number in words[:128]]


model = torch.nn.Sequential(torch.nn.Embedding(997, 512), torch.nn.Linear(512, 997)).cuda()
optimizer = torch.optim.Adam(model.parameters())
for _ in range(50):
    tokens = torch.tensor([encode(page) for page in PAGES]).cuda()
    loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
