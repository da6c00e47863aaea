import time

import torch


def batches():
    released = torch.cuda.Event()
    for _ in range(16):
        time.sleep(0.08)  # expect: gpu-starved
        released.record()  # as PyTorch does when the last pinned batch is dropped
        yield torch.Tensor(20_000)


for batch in batches():
    inputs = batch.cuda()
    (inputs @ inputs).item()  # expect: hidden-sync
