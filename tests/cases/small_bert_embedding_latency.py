# Times a small BERT built from a config, where the copy of the embeddings to the host ends each timer.
# expect: clean
import time

import torch
from transformers import BertConfig, BertModel

torch.manual_seed(0)
config = BertConfig(vocab_size=1000, hidden_size=512, num_hidden_layers=2, num_attention_heads=8)
model = BertModel(config).cuda().eval()
tokens = torch.randint(0, 1000, (64, 256), device="cuda")

with torch.no_grad():
    model(input_ids=tokens).last_hidden_state.mean(dim=1).cpu()
    for _ in range(5):
        start = time.perf_counter_ns()
        embeddings = model(input_ids=tokens).last_hidden_state.mean(dim=1).cpu()
        stop = time.perf_counter_ns()
        print(f"time: {(stop - start) / 1e6:.2f} ms")
print("result:", tuple(embeddings.shape), round(embeddings.std().item(), 2))
