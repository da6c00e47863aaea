"""Times a small PyTorch operator, called from 12 Python frames down. With `profiled`, PyTorch's profiler records it."""

import contextlib
import importlib
import os
import statistics
import sys
import time

torch = importlib.import_module("torch")  # so that checking this file needs no PyTorch

COUNT, REPEATS = 4_000, 15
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


nanoseconds_each(0)
with torch.profiler.profile(with_stack=True) if "profiled" in sys.argv else contextlib.nullcontext():
    print("figures:", statistics.median(nanoseconds_each(10) for _ in range(REPEATS)), flush=True)
    if "profiled" in sys.argv:
        os._exit(0)  # what the profiler then does with its events is no part of the figure
