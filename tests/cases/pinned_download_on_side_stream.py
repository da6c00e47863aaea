# Downloads each frame to pinned memory on a side stream, and waits for the copy before NumPy reads it.
# expect: clean
import torch

mix = torch.eye(4096, device="cuda") * 2
frame = torch.ones(4096, 4096, device="cuda")
staging = torch.empty(4096, 4096, pin_memory=True)
view = staging.numpy()
copier = torch.cuda.Stream()

corners = []
for _ in range(10):
    copier.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(copier):
        staging.copy_(frame, non_blocking=True)
    following = frame @ mix
    copier.synchronize()
    corners.append(float(view[-1, -1]))
    frame = following
print("result:", corners, frame[0, 0].item())
