# Captures a model in a CUDA graph, and times its replays with one wait at the end.
# expect: clean
import time

import torch
from torch import nn

torch.manual_seed(0)
torch.set_grad_enabled(False)
model = nn.Sequential(nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 2048), nn.Tanh()).cuda()
static_input = torch.zeros(4096, 2048, device="cuda")
requests = torch.randn(20, 4096, 2048, device="cuda")

side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        model(static_input)
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    static_output = model(static_input)
static_input.copy_(requests[0])
graph.replay()
torch.cuda.synchronize()

start = time.monotonic()
for request in requests:
    static_input.copy_(request)
    graph.replay()
torch.cuda.synchronize()
print(f"time: {len(requests) / (time.monotonic() - start):.0f} batches/s")
print("result:", round(static_output.std().item(), 2))
