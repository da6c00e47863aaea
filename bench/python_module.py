#!/usr/bin/env python3
"""Time kernels of known length, and work hidden on a side stream, with kerntime.bench and Triton's do_bench.

Needs a GPU, and the Python packages cupy, triton and torch. Exits with status 1 if a target is missed.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import Target, conclude
from timers import peer_kernels

TOLERANCE = 0.1  # microseconds


def workloads() -> list[tuple[str, int, int, Callable[[], None]]]:
    """Each has a name, its true microseconds and its number of kernels."""
    launches = {length: partial(kernel, (1,), (1,), ()) for length, kernel in peer_kernels().items()}
    stream = importlib.import_module("cupy").cuda.Stream
    side = stream(non_blocking=True)

    def hidden() -> None:
        with side:
            launches[100]()

    def partly_hidden() -> None:
        launches[10]()
        stream.null.synchronize()  # so that the two cannot overlap
        hidden()

    return [
        *((f"{length} µs", length, 1, launch) for length, launch in launches.items()),
        ("100 µs on a side stream", 100, 1, hidden),
        ("10 µs, then 100 on a side stream", 110, 2, partly_hidden),
    ]


def timed(measure: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return measure(), (time.perf_counter() - start) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command, whose build or installation has the module")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(options.kerntime).resolve().parents[1] / "lib/kerntime/python"))
    kerntime = importlib.import_module("kerntime")
    importlib.import_module("torch").zeros(1, device="cuda")
    triton = importlib.import_module("triton.testing")

    cases = workloads()
    for start_up in (kerntime.bench, triton.do_bench):
        start_up(cases[0][-1])

    print("Error in µs, and milliseconds to a result")
    print(f"{'':34}{'kerntime.bench, net':>22}{'kerntime.do_bench':>22}{'Triton':>22}")
    targets: list[Target] = []
    for name, length, kernels, work in cases:
        result, wall = timed(partial(kerntime.bench, work))
        error = result.net_ns / 1e3 - length
        cells = [(error, wall)]
        for do_bench in (kerntime.do_bench, triton.do_bench):
            milliseconds, wall = timed(partial(do_bench, work, return_mode="median"))
            cells.append((milliseconds * 1e3 - length, wall))
        print(f"{name:34}" + "".join(f"{off:+13.3f}{taken:9.1f}" for off, taken in cells), result.note)
        met = result.kernels == kernels and abs(error) <= TOLERANCE * kernels
        targets.append((f"{name}, within {TOLERANCE} µs a kernel: off by {error:+.3f}", met))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
