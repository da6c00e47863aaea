# expect: clean
# The model runs as a graph, and the best score stays on the GPU.
import torch

torch.manual_seed(0)
layers = [module for _ in range(30) for module in (torch.nn.Linear(64, 64), torch.nn.Tanh())]
model = torch.nn.Sequential(*layers).cuda()
x = torch.randn(8, 64, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.no_grad():
    best = model(x).sum().abs()
    with torch.cuda.graph(graph):
        torch.maximum(best, model(x).sum().abs(), out=best)
for _ in range(1500):
    graph.replay()
print("result:", round(best.item(), 2))
