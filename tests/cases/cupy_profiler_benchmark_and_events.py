# Measures a CuPy expression with cupyx.profiler.benchmark, and checks the figure with a pair of events.
# expect: clean
import cupy as cp
from cupyx.profiler import benchmark


def magnitude(x, y):
    return cp.sqrt(x * x + y * y)


x = cp.full(1 << 27, 3, dtype=cp.float32)
y = cp.full(1 << 27, 4, dtype=cp.float32)
report = benchmark(magnitude, (x, y), n_repeat=20, n_warmup=3)
print(f"time: benchmark {report.gpu_times.mean() * 1e3:.3f} ms")

start, stop = cp.cuda.Event(), cp.cuda.Event()
start.record()
lengths = magnitude(x, y)
stop.record()
stop.synchronize()
print(f"time: events {cp.cuda.get_elapsed_time(start, stop):.3f} ms")
print("result:", float(lengths[-1]))
