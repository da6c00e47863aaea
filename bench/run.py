#!/usr/bin/env python3
"""Measure what kerntime costs, beside its peers, in one run. Needs a GPU and nvcc.

Exits with status 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import HERE, Target, compiled, conclude, first_existing, under_bare_cupti
from turns import ROUNDS, Way, added_costs

LAUNCHES = 6_000  # in a turn
WARM_UP = 2_000


def build_launch_loop(scratch: Path) -> str:
    program = scratch / "launch_loop"
    return str(program if program.exists() else compiled(HERE / "launch_loop.cu", scratch))


def launch_cost(kerntime: str, scratch: Path, copies: int) -> list[Target]:
    loop = [build_launch_loop(scratch), str(LAUNCHES)]
    bundled = sorted(Path("/opt/nvidia").glob("nsight-*/*/**/target-linux-x64/nsys"))
    nsys = shutil.which("nsys") or str(first_existing("nsys", bundled))
    profile = [nsys, "profile", "-t", "cuda", "-f", "true", "-o", str(scratch / "nsys_%p")]
    kernels = ROUNDS * LAUNCHES + WARM_UP
    added = added_costs(
        {
            "untraced": Way(loop),
            "bare CUPTI kernel records": Way([*under_bare_cupti(scratch), *loop], f"kernel records: {kernels}"),
            "kerntime, with stacks": Way(
                [kerntime, "run", "--json", "-", "--", *loop], f'"gpu_records": {kernels + 2}'
            ),
            "Nsight Systems": Way([*profile, "-s", "none", "--cpuctxsw=none", *loop], "Generat"),
            "Nsight Systems, with stacks": Way([*profile, "--cudabacktrace=kernel:0", *loop], "Generat"),
        },
        copies,
    )
    ours = added["kerntime, with stacks"]
    return [
        ("at most 300 ns above bare CUPTI", ours <= added["bare CUPTI kernel records"] + 300),
        ("at most a third of Nsight Systems with stacks", ours <= added["Nsight Systems, with stacks"] / 3),
        ("below Nsight Systems without stacks", ours < added["Nsight Systems"]),
    ]


def clock_cost(kerntime: str, scratch: Path, copies: int) -> list[Target]:
    library, program = scratch / "site-packages/libreader.so", str(scratch / "reader")
    library.parent.mkdir()
    subprocess.run(["g++", "-O2", "-shared", "-fPIC", HERE / "library_clock.cpp", "-o", library], check=True)
    subprocess.run(["g++", library, "-o", program], check=True)
    ways = {"untraced": Way([program]), "kerntime": Way([kerntime, "run", "--", program], "no CUDA call")}
    return [("a library's clock read adds at most 30 ns", added_costs(ways, copies)["kerntime"] <= 30)]


def thread_cost(kerntime: str, scratch: Path, copies: int) -> list[Target]:
    program = str(scratch / "short_threads")
    subprocess.run(["g++", "-O2", "-pthread", HERE / "short_threads.cpp", "-o", program], check=True)
    ways = {"untraced": Way([program]), "kerntime": Way([kerntime, "run", "--", program], "no CUDA call")}
    return [("a short thread takes at most 10 µs longer", added_costs(ways, copies)["kerntime"] <= 10_000)]


def report_cost(kerntime: str, scratch: Path, launches: int) -> tuple[float, float]:
    """Seconds from the end of the program's main to the end of kerntime, and the peak megabytes of either."""
    report, recording = scratch / "large.json", scratch / "large.kt"
    command = [kerntime, "run", "-o", str(recording), "--json", str(report), "--", build_launch_loop(scratch)]
    (scratch / "one_turn").write_text("\n")
    with (scratch / "one_turn").open() as one_turn, (scratch / "large.txt").open("w+") as output:
        child = subprocess.Popen([*command, str(launches)], stdin=one_turn, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        ended = time.monotonic()
        output.seek(0)
        text = output.read()
    if status != 0 or json.loads(report.read_text())["summary"]["gpu_records"] != launches + WARM_UP + 2:
        sys.exit(f"the run of {launches} launches failed or lost records:\n{text}")
    seconds, megabytes = ended - float(text.partition("left main:")[2].split()[0]), usage.ru_maxrss * 1024 / 1e6
    print(
        f"{launches:>10} launches: {seconds:6.2f} s, {megabytes:5.0f} MB, file {recording.stat().st_size / 1e6:.0f} MB"
    )
    recording.unlink()
    return seconds, megabytes


def large_runs(kerntime: str, scratch: Path, _copies: int) -> list[Target]:
    seconds, megabytes = sorted(report_cost(kerntime, scratch, 1_000_000) for _ in range(3))[1]
    more_seconds, more_megabytes = report_cost(kerntime, scratch, 10_000_000)
    return [
        ("a million launches: within 2 s and under 500 MB", seconds <= 2 and megabytes < 500),
        ("ten million: at most eleven times that", more_seconds <= 11 * seconds and more_megabytes <= 11 * megabytes),
    ]


PARTS: dict[str, Callable[[str, Path, int], list[Target]]] = {
    "launch": launch_cost,
    "clock": clock_cost,
    "threads": thread_cost,
    "large": large_runs,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    parser.add_argument("--copies", type=int, default=9, help="processes of each way (default: 9)")
    options = parser.parse_args()
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.only or PARTS:
            print(f"\n== {part}", flush=True)
            targets += PARTS[part](options.kerntime, Path(scratch), options.copies)
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
