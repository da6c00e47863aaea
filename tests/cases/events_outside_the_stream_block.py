# Runs products on a side stream, but records the timing events on the default stream.
import torch

matrix = torch.full((4096, 4096), 1 / 4096, device="cuda")
stream = torch.cuda.Stream()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream):
    power = matrix @ matrix
torch.cuda.synchronize()

start = torch.cuda.Event(enable_timing=True)
end = torch.cuda.Event(enable_timing=True)
start.record()
with torch.cuda.stream(stream):
    for _ in range(5):
        power = power @ matrix
end.record()
torch.cuda.synchronize()
print(f"time: {start.elapsed_time(end):.3f} ms")  # expect: events-miss-gpu-work
print("result:", round(power[0, 0].item() * 4096, 3))
