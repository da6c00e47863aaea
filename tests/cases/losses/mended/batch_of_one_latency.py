# expect: clean
# The model runs as a graph.
import torch
import torchvision

model = torchvision.models.resnet18().cuda().eval()
x = torch.ones(1, 3, 224, 224, device="cuda")
begin, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
readings = []
with torch.no_grad():
    model(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = model(x)
    graph.replay()
    for _ in range(500):
        begin.record()
        graph.replay()
        end.record()
        end.synchronize()
        readings.append(begin.elapsed_time(end))
print(f"time: {sorted(readings)[250]:.3f} ms")
print("result:", tuple(y.shape))
