"""kerntime leaves CUPTI before each graph and comes back after it. PyTorch and its profiler must not notice."""

import json

import kerntime
import torch

total = torch.zeros(1, device="cuda", dtype=torch.int64)
calls = 0


def eager():
    global calls
    for _ in range(20):
        total.add_(1)
    calls += 20


def replay():
    global calls
    graph.replay()
    calls += 20


eager()
with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
    eager()
calls -= 20
found = {
    "verdicts": [kerntime.compare(eager, replay, budget_seconds=0.1, check_output=False).verdict for _ in range(6)]
}
found |= {"sum": total.item(), "calls": calls}

x = torch.ones(1 << 20, device="cuda")
compiled = torch.compile(lambda x: (x + 1).relu(), backend="cudagraphs")
found["compiled"] = vars(kerntime.bench(lambda: compiled(x)))

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    eager()
    torch.cuda.synchronize()
found["profiled_kernels"] = sum(event.device_type.name == "CUDA" for event in profile.events())
print(json.dumps(found))
