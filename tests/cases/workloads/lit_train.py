# A Lightning run whose data set is slow, and is read in the main process.
import sys
import time

import lightning as L
import numpy as np
import torch
import torchvision
from torch.utils.data import DataLoader, Dataset


class Pictures(Dataset):
    def __len__(self):
        return 64 * 30

    def __getitem__(self, index):
        pixels = np.random.default_rng(index).normal(size=(3, 160, 160))  # expect: gpu-starved
        return torch.from_numpy(pixels).float(), index % 10


class Net(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torchvision.models.resnet18(num_classes=10)

    def training_step(self, batch, index):
        loss = torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


L.seed_everything(0)
workers = int(sys.argv[1]) if sys.argv[1:] else 0
loader = DataLoader(Pictures(), batch_size=64, num_workers=workers, pin_memory=workers > 0)
trainer = L.Trainer(
    max_epochs=1, accelerator="gpu", devices=1, logger=False, enable_checkpointing=False, deterministic=True
)
start = time.time()
trainer.fit(Net(), loader)
print(f"time: {time.time() - start:.2f} s")
print("result:", round(float(trainer.callback_metrics["loss"]), 3))
