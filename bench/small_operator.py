"""Takes turns at a small PyTorch operator, 12 Python frames down. With `profiled`, PyTorch's profiler records it."""

import contextlib
import importlib
import os
import sys
import time

torch = importlib.import_module("torch")  # so that checking this file needs no PyTorch

COUNT = 3_000
x = torch.zeros(32, device="cuda")


def nanoseconds_each(depth: int) -> float:
    if depth > 0:
        return nanoseconds_each(depth - 1)
    torch.cuda.synchronize()
    start = time.perf_counter_ns()
    for _ in range(COUNT):
        x.add_(1)
    torch.cuda.synchronize()
    return (time.perf_counter_ns() - start) / COUNT


with torch.profiler.profile(with_stack=True) if "profiled" in sys.argv else contextlib.nullcontext():
    nanoseconds_each(10)
    print("ready:", os.getpid(), flush=True)
    for _ in sys.stdin:
        print("figures:", nanoseconds_each(10), flush=True)
    if "profiled" in sys.argv:
        os._exit(0)  # what the profiler then does with its events is no part of the figure
