#!/usr/bin/env python3
"""Time kernels of known length with kerntime bench, Triton's do_bench and NVBench, in one run.

Needs a GPU, nvcc, and the Python packages cupy, triton, torch and cuda-bench.
Exits with status 1 if a target is missed.
"""

import argparse
import importlib
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from harness import HERE, Target, compiled, conclude, output_of, results_of

SOURCE = HERE / "known_lengths.cu"
LENGTHS = [1, 2, 5, 10, 100, 1000]  # microseconds

Reading = tuple[float, float]  # a time, and the time taken to get it, in nanoseconds


def peer_kernels() -> dict[int, Any]:
    names = {length: f"count<{length}>" for length in LENGTHS}
    module = importlib.import_module("cupy").RawModule(code=SOURCE.read_text(), name_expressions=list(names.values()))
    return {length: module.get_function(name) for length, name in names.items()}


def by_triton() -> list[Reading]:
    do_bench = importlib.import_module("triton.testing").do_bench
    readings = []
    for kernel in [peer_kernels()[1], *peer_kernels().values()]:  # the first call starts Triton, and is left out
        start = time.perf_counter_ns()
        milliseconds = do_bench(partial(kernel, (1,), (1,), ()), return_mode="median")
        readings.append((milliseconds * 1e6, float(time.perf_counter_ns() - start)))
    return readings[1:]


def run_nvbench(path: str) -> None:
    cupy, nvbench, kernels = importlib.import_module("cupy"), importlib.import_module("cuda.bench"), peer_kernels()

    def count(state: Any) -> None:
        kernel = kernels[state.get_int64("microseconds")]
        with cupy.cuda.ExternalStream(state.get_stream().addressof()):
            state.exec(lambda _: kernel((1,), (1,), ()), batched=False)

    nvbench.register(count).add_int64_axis("microseconds", LENGTHS)
    nvbench.run_all_benchmarks(["nvbench", "--json", path])


def by_nvbench(folder: Path) -> list[Reading]:
    """Its cold measurement with its default settings, in a process of its own."""
    output_of(sys.executable, __file__, "--as-nvbench", folder / "nvbench.json")
    readings = []
    for state in json.loads((folder / "nvbench.json").read_text())["benchmarks"][0]["states"]:
        seconds = {each["tag"]: each["data"][0]["value"] for each in state["summaries"] if each.get("data")}
        readings.append((float(seconds["nv/cold/time/gpu/mean"]) * 1e9, float(seconds["nv/cold/walltime"]) * 1e9))
    return readings


def main() -> int:
    if sys.argv[1:2] == ["--as-nvbench"]:
        run_nvbench(sys.argv[2])
        return 0
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--no-peers", action="store_true", help="measure kerntime alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        program = compiled(SOURCE, folder)
        results = results_of(options.kerntime, "bench", folder / "out.json", "--kernel", ".", "--", program)
        ways = {"kerntime": [(each["net_ns"], each["sampling_ns"]) for each in results[: len(LENGTHS)]]}
        if not options.no_peers:
            ways |= {"NVBench": by_nvbench(folder), "Triton": by_triton()}

    print("Error in µs, and milliseconds to a result")
    print(f"{'µs':>6}" + "".join(f"{name:>20}" for name in ways))
    for row, length in enumerate(LENGTHS):
        cells = (f"{way[row][0] / 1e3 - length:+11.3f}{way[row][1] / 1e6:9.1f}" for way in ways.values())
        print(f"{length:6}" + "".join(cells))

    targets: list[Target] = []
    for length, (net, _) in zip(LENGTHS, ways["kerntime"], strict=True):
        error = abs(net - length * 1000)
        targets.append((f"{length} µs within 0.1 µs: off by {error} ns", error <= 100))
    for each in results:
        if each["net_ns"] < 10_500:
            found = f"{each['median_ns']} ns, {each['ci_ns']}, {each['sampling_ns'] / 1e6:.1f} ms"
            met = each["settled"] and each["sampling_ns"] <= 20e6
            targets.append((f"{each['kernel']} settles within 20 ms: {found}", met))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
