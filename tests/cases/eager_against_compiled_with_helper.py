# Compares an eager and a compiled activation with a helper that waits before and after each repetition.
# expect: clean
import time

import torch


def gated(x):
    return torch.sigmoid(x) * x + 1


def best_of(function, argument, repetitions=8):
    for _ in range(2):
        function(argument)
    best = float("inf")
    for _ in range(repetitions):
        torch.cuda.synchronize()
        begin = time.perf_counter()
        function(argument)
        torch.cuda.synchronize()
        best = min(best, time.perf_counter() - begin)
    return best


values = torch.full((1 << 27,), 2.0, device="cuda")
compiled = torch.compile(gated)
for name, variant in (("eager", gated), ("compiled", compiled)):
    print(f"time: {name} {best_of(variant, values) * 1e3:.3f} ms")
print("result:", round(compiled(values)[0].item(), 3))
