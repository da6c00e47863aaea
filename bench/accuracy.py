#!/usr/bin/env python3
"""Time real kernels with kerntime and its peers, and set each against the same work's time with nothing recording.

Then repeat kerntime in fresh processes, to see whether its intervals hold. Kernels go through bench --warm, and whole
graphs through the Python module. Needs a GPU, nvcc, and the Python packages torch, triton and cuda-bench.
Exits with status 1 if a target is missed.
"""

import argparse
import ctypes
import importlib
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import HERE, Target, compiled, conclude, output_of, results_of

Times = dict[str, float]  # nanoseconds, by the work's name
Rows = dict[str, list[dict[str, Any]]]  # kerntime's results, by the work's name
Run = Callable[[int], None]  # on a stream
REST = 0.15  # seconds, in which the clock recovers from the power limit


@dataclass
class Work:
    name: str
    kernels: int  # 0 for a graph
    in_a_row: float

    def net(self, times: Times, in_a_row: Times) -> float:
        """Without what this timer gives for as many empty launches, unless its host could not keep up with those."""
        empty = "empty" if self.kernels else "graph: empty"
        return times[self.name] - max(self.kernels, 1) * min(times[empty], in_a_row[empty])


def by_triton(runs: dict[str, Run], _: Path) -> Times:
    """do_bench_cudagraph, since do_bench always empties the cache."""
    torch, testing = importlib.import_module("torch"), importlib.import_module("triton.testing")

    def timed(run: Run) -> float:
        time.sleep(REST)
        call = lambda: run(torch.cuda.current_stream().cuda_stream)  # noqa: E731
        return float(testing.do_bench_cudagraph(call, return_mode="median") * 1e6)

    return {name: timed(run) for name, run in runs.items()}


def by_concurrent_records(runs: dict[str, Run], _: Path) -> Times:
    """CUPTI's, through PyTorch's profiler. A graph counts from its first start to its last end."""
    torch = importlib.import_module("torch")
    calls, times = 5, {}
    for name, run in runs.items():
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            for _call in range(calls + 1):
                run(0)
                torch.cuda.synchronize()
        events = [each for each in profile.profiler.kineto_results.events() if each.device_type().name == "CUDA"]
        spans = sorted((each.start_ns(), each.end_ns()) for each in events)
        size = len(spans) // (calls + 1)
        groups = [spans[start : start + size] for start in range(size, len(spans), size)]
        lengths = [each[-1][1] - each[0][0] if "graph" in name else sum(b - a for a, b in each) for each in groups]
        times[name] = statistics.median(lengths)
    return times


def by_nvbench(runs: dict[str, Run], folder: Path) -> Times:
    """Its batch measurement, which is the warm one. The cold one that comes first is cut short."""
    nvbench, path = importlib.import_module("cuda.bench"), folder / "nvbench.json"

    def measure(state: Any) -> None:
        time.sleep(REST)
        run = list(runs.values())[state.get_int64("work")]
        state.exec(lambda launch: run(launch.get_stream().addressof()))

    nvbench.register(measure).add_int64_axis("work", list(range(len(runs))))
    nvbench.run_all_benchmarks(["nvbench", "--json", str(path), "--timeout", "0.25"])
    times = {}
    for name, state in zip(runs, json.loads(path.read_text())["benchmarks"][0]["states"], strict=True):
        seconds = {each["tag"]: each["data"][0]["value"] for each in state["summaries"] if each.get("data")}
        times[name] = float(seconds["nv/batch/time/gpu/mean"]) * 1e9
    return times


def graphs_by_kerntime(runs: dict[str, Run], _: Path) -> Rows:
    bench = importlib.import_module("kerntime").bench
    results = {name: bench(partial(run, 0), warm=True) for name, run in runs.items() if "graph" in name}
    return {name: [vars(result)] for name, result in results.items()}


def by_the_module(runs: dict[str, Run], _: Path) -> Times:
    """Unlike the command, it restores no memory between samples, and so leaves the cache as a loop does."""
    bench = importlib.import_module("kerntime").bench
    return {name: bench(partial(run, 0), warm=True, budget_seconds=0.3).median_ns for name, run in runs.items()}


PEERS = {"module": by_the_module, "NVBench": by_nvbench, "Triton": by_triton, "concurrent": by_concurrent_records}
WAYS: dict[str, Callable[[dict[str, Run], Path], Any]] = {**PEERS, "graphs": graphs_by_kerntime}


def measure_here(way: str, folder: Path, names: list[str]) -> None:
    library = ctypes.CDLL(str(folder / "real_kernels.so"))
    if library.set_up() != len(names):
        sys.exit("the kernels could not be set up")

    def run(which: int, stream: int) -> None:
        library.run(which, ctypes.c_void_p(stream))

    found = WAYS[way]({name: partial(run, which) for which, name in enumerate(names)}, folder)
    (folder / "found.json").write_text(json.dumps(found))


class Bench:
    def __init__(self, kerntime: str, folder: Path) -> None:
        self.kerntime, self.folder, self.program = kerntime, folder, folder / "real_kernels"
        library = folder / "real_kernels.so"
        flags = ["-O2", "-arch=native", "-shared", "-Xcompiler", "-fPIC", "-lcublas"]
        output_of("nvcc", *flags, HERE / "real_kernels.cu", "-o", library)
        output_of("g++", library, "-o", self.program)
        lines = [line.split("\t") for line in output_of(self.program, "in a row").splitlines()]
        self.works = [Work(name, int(kernels), float(each)) for name, kernels, each in lines]

    def in_a_process(self, way: str) -> Any:
        path = f"PYTHONPATH={Path(self.kerntime).resolve().parents[1]}/lib/kerntime/python"
        names = [work.name for work in self.works]
        output_of(
            *(["env", path] if way in ("graphs", "module") else []),
            sys.executable,
            __file__,
            "--as",
            way,
            self.folder,
            *names,
        )
        return json.loads((self.folder / "found.json").read_text())

    def by_kerntime(self) -> Rows:
        rows = defaultdict(list, self.in_a_process("graphs"))
        arguments = ["--warm", "--kernel", "^(?!.*noise)", "--", str(self.program)]
        for row in results_of(self.kerntime, "bench", self.folder / "bench.json", *arguments):
            rows[row["range"]].append(row)
        return rows


def accuracy(works: list[Work], ways: dict[str, Times]) -> list[Target]:
    in_a_row = {work.name: work.in_a_row for work in works}
    real = [work for work in works if "empty" not in work.name]
    print(f"{'error, %':32}{'true µs':>10}" + "".join(f"{way:>12}" for way in ways))
    true = [work.net(in_a_row, in_a_row) for work in real]
    errors = {
        way: [work.net(times, in_a_row) - length for work, length in zip(real, true, strict=True)]
        for way, times in ways.items()
    }
    for row, work in enumerate(real):
        cells = "".join(f"{each[row] / true[row]:+12.2%}" for each in errors.values())
        print(f"{work.name:32}{true[row] / 1e3:10.2f}{cells}")
    close = {}
    for way, each in errors.items():
        shares = [abs(error) / length for error, length in zip(each, true, strict=True)]
        close[way] = sum(share <= 0.01 or abs(error) <= 200 for share, error in zip(shares, each, strict=True))
        print(f"{way}: {close[way]} close, median {statistics.median(shares):.2%}, worst {max(shares):.2%}")
    return [(f"all within 1% or 0.2 µs: {close['kerntime']} of {len(real)}", close["kerntime"] == len(real))]


def repeatability(runs: list[Rows]) -> list[Target]:
    held, widths = [], []
    for name in [name for name in runs[0] if "empty" not in name]:
        for results in zip(*(run[name] for run in runs), strict=True):
            middle = statistics.median(each["median_ns"] for each in results)
            held += [each["ci_ns"][0] <= middle <= each["ci_ns"][1] for each in results]
            widths += [(each["ci_ns"][1] - each["ci_ns"][0]) / middle for each in results]
    found = f"{statistics.mean(held):.1%} of {len(held)}, with a median width of {statistics.median(widths):.2%}"
    return [(f"90% of intervals hold the median of {len(runs)} processes: {found}", statistics.mean(held) >= 0.9)]


def graph_under_run(kerntime: str, folder: Path) -> list[Target]:
    program = compiled(HERE.parent / "tests/gpu/figures/graph_timer.cu", folder)
    ways = [[], [kerntime, "run", "--"], [kerntime, "run", "--graph-nodes", "--"]]
    rounds = [[float(output_of(*way, program).split()[1]) for way in ways] for _ in range(3)]
    alone, whole, nodes = (statistics.median(each) for each in zip(*rounds, strict=True))
    found = f"{whole:.0f} µs against {alone:.0f}, and {nodes:.0f} with --graph-nodes"
    return [(f"a graph of 1,000 kernels within 10% under run: {found}", whole <= 1.1 * alone)]


def main() -> int:
    if sys.argv[1:2] == ["--as"]:
        measure_here(sys.argv[2], Path(sys.argv[3]), sys.argv[4:])
        return 0
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--processes", type=int, default=20, help="how often to repeat kerntime")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS), help="the other timers")
    parser.add_argument("--keep", type=Path, help="a file for all of kerntime's results, as JSON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.kerntime, Path(scratch))
        runs = [bench.by_kerntime() for _ in range(options.processes)]
        if options.keep:
            options.keep.write_text(json.dumps({"works": [vars(work) for work in bench.works], "runs": runs}))
        ways = {"kerntime": {name: sum(row["median_ns"] for row in rows) for name, rows in runs[0].items()}}
        ways |= {way: bench.in_a_process(way) for way in options.peers}
        targets = accuracy(bench.works, ways) + repeatability(runs) + graph_under_run(options.kerntime, Path(scratch))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
