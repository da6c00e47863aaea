# A GPU-bound training loop, which also takes the spread of as many values as its first argument says.
# Runs that name the same file as their second argument take turns at the GPU.
import fcntl
import sys

import torch
import torch._dynamo  # an optimizer would import it during this run's turn

watched, turn = int(sys.argv[1]), open(sys.argv[2], "w")  # noqa: SIM115
fcntl.flock(turn, fcntl.LOCK_EX)
torch.manual_seed(0)
with torch.device("cuda"):
    model = torch.nn.Sequential(*(torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True) for _ in range(4)))
    batch, history = torch.randn(32, 512, 1024), torch.randn(watched)
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
for _ in range(50):
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(batch).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if watched:
        spread = history.std()
print("result:", round(loss.item(), 1))
turn.close()
