# GPT-2 small through the transformers Trainer, with its defaults: fp32 and no TF32.
import sys

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

torch.manual_seed(0)
with torch.device("cuda"):
    model = GPT2LMHeadModel(GPT2Config())
tokens = torch.randint(0, 50257, (400, 512))
data = [{"input_ids": row, "labels": row} for row in tokens]
arguments = TrainingArguments(
    "trainer_output",
    per_device_train_batch_size=8,
    max_steps=20,
    logging_steps=10,
    report_to=[],
    save_strategy="no",
    bf16="bf16" in sys.argv,
)
trainer = Trainer(model=model, args=arguments, train_dataset=data)
outcome = trainer.train()  # expect: tensor-cores-unused
print("time:", outcome.metrics["train_runtime"])
print("result:", round(outcome.training_loss, 3))
