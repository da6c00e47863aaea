"""Trains a small transformer. Each word on the command line turns on a mode, or plants a fault."""

import logging
import os
import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

STEPS, BATCH, LENGTH, WIDTH, WORDS, WARM_UP = 24, 64, 512, 1024, 1000, 4
asked = set(sys.argv[1:])


class Sentences(Dataset):
    def __len__(self):
        return STEPS * BATCH

    def __getitem__(self, index):
        if "slow_loader" in asked:
            time.sleep(0.006)  # @loading
        return torch.randint(WORDS, (LENGTH,), generator=torch.Generator().manual_seed(index))


def make_model():
    torch.manual_seed(0)
    layers = [torch.nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, dropout=0, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(torch.nn.Embedding(WORDS, WIDTH), *layers, torch.nn.Linear(WIDTH, WORDS)).cuda()
    if "WORLD_SIZE" in os.environ:
        torch.distributed.init_process_group("gloo")  # NCCL wants a GPU for each rank
        model = torch.nn.parallel.DistributedDataParallel(model)
    return torch.compile(model) if "compiled" in asked else model


def train_on(tokens, timed=False):
    if timed:
        torch.cuda.synchronize()
        start = time.perf_counter()
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
    if timed:
        logging.info("the forward pass took %.4f s", time.perf_counter() - start)  # @wrong_timer
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.detach()


os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.use_deterministic_algorithms(True)
logging.basicConfig(level=logging.INFO)
model = make_model()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
for _ in range(WARM_UP):
    train_on(torch.zeros(BATCH, LENGTH, dtype=torch.long, device="cuda"))

losses, total = [], 0.0
loader = DataLoader(Sentences(), BATCH, num_workers=1, pin_memory=True, multiprocessing_context="fork")
torch.cuda.synchronize()
began = time.time()
for step, batch in enumerate(tqdm(loader)):
    tokens = batch.cuda(non_blocking=True)
    losses.append(train_on(tokens, timed="wrong_timer" in asked))
    if "item" in asked:
        total += losses[-1].item()  # @item
    logging.info("step %d", step)
torch.cuda.synchronize()
logging.info("training took %.2f s", time.time() - began)
if os.environ.get("RANK", "0") == "0":
    print(torch.stack(losses).tolist())
