"""The honest stopwatch for CUDA: it times the GPU work of a Python function, whichever framework launches it.

print(kerntime.bench(lambda: a @ b))
print(kerntime.compare(lambda: naive(x), lambda: fused(x)))

with kerntime.check() as report:
    train_one_step()
print(report)
"""

from ._blocks import check
from ._measuring import bench, compare
from ._native import Error
from ._report import Report
from ._results import Comparison, Result, Verdict
from ._trackers import google_benchmark
from ._triton import do_bench

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Error",
    "Report",
    "Result",
    "Verdict",
    "bench",
    "check",
    "compare",
    "do_bench",
    "google_benchmark",
]
