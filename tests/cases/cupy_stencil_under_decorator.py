# Times a CuPy diffusion stencil with a decorator that reads time.monotonic and never waits.
import functools
import time

import cupy as cp


def report_time(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        before = time.monotonic()
        value = function(*args, **kwargs)
        after = time.monotonic()  # expect: timer-misses-gpu-work
        print(f"time: {function.__name__} {after - before:.6f} s")
        return value

    return wrapper


def diffuse(grid):
    grid[1:-1, 1:-1] = 0.25 * (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:])


@report_time
def simulate(grid, steps):
    for _ in range(steps):
        diffuse(grid)


plate = cp.zeros((8192, 8192), dtype=cp.float64)
plate[0] = 100
diffuse(plate)
cp.cuda.Stream.null.synchronize()
simulate(plate, 10)
print("result:", round(float(plate[1, 4096]), 3))
