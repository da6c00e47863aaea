# Greedy decoding with a random-weight Llama of about 1B parameters.
import sys
import time

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

mode = sys.argv[1] if len(sys.argv) > 1 else "eager"
torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=32000,
    hidden_size=2048,
    intermediate_size=8192,
    num_hidden_layers=16,
    num_attention_heads=32,
    num_key_value_heads=8,
)
with torch.device("cuda"):
    model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
prompt = torch.randint(3, 32000, (1, 64), device="cuda")
options = dict(
    max_new_tokens=48, min_new_tokens=48, do_sample=False, pad_token_id=0, attention_mask=torch.ones_like(prompt)
)
if mode == "static":
    options["cache_implementation"] = "static"
    model.generate(prompt, **options)
model.generate(prompt, **options)
torch.cuda.synchronize()
for _ in range(2):
    start = time.perf_counter()
    out = model.generate(prompt, **options)  # expect: launch-bound
    torch.cuda.synchronize()
    print(f"time: {(time.perf_counter() - start) / 48 * 1e3:.2f} ms/token")
print("result:", out[0, -8:].tolist())
