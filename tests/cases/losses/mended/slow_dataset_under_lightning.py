# expect: clean
# Workers read the data set.
import time

import lightning
import torch


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 480

    def __getitem__(self, index):
        time.sleep(0.005)
        return torch.full((256,), index / 480)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(256, 256)

    def training_step(self, batch, _):
        return self.layer(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


trainer = lightning.Trainer(max_epochs=1, logger=False, enable_checkpointing=False, enable_progress_bar=False,
                            enable_model_summary=False)  # fmt: skip
trainer.fit(Model(), torch.utils.data.DataLoader(Slow(), batch_size=8, num_workers=12))
print("result:", trainer.global_step)
