# The GPU idles inside backward(), as when gloo exchanges the gradients. The script's own code takes no time.
# expect: clean
import torch

loss = torch.Tensor(5000)
for _ in range(16):
    (loss @ loss).backward(pause=80_000)
