# Reads one value, and then waits for the device after every step of a loop that needs no wait.
import torch

layer = torch.nn.Linear(4096, 4096).cuda()
state = torch.zeros(2048, 4096, device="cuda")
print("result:", state.sum().item())
with torch.no_grad():
    for _ in range(30):
        state = torch.tanh(layer(state))
        torch.cuda.synchronize()  # expect: redundant-sync
print("result:", state.isfinite().all().item())
