#!/usr/bin/env python3
"""Measure whole runs under --watch-memory, rerun included, against the program alone. Needs a GPU, nvcc and PyTorch.

Exits with status 1 if a target is missed, or if a race is reported on a line that has no such label.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import HERE, WORKLOADS, Command, conclude, output_of

CASES = HERE.parent / "tests/cases"


@dataclass(frozen=True)
class Cost:
    ratio: float
    was_rerun: bool
    false_races: int


def timed(command: Command, folder: Path) -> tuple[float, str]:
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return time.monotonic() - start, done.stderr


def cost_of(kerntime: str, source: Path, command: Command, folder: Path) -> Cost:
    report = folder / f"{source.stem}.json"
    alone, _ = timed(command, folder)
    watched, said = timed([kerntime, "run", "--watch-memory", "--json", str(report), "--", *command], folder)
    lines = source.read_text().splitlines()
    races = [each for each in json.loads(report.read_text())["findings"] if each["rule"] == "missing-sync"]
    false = [each for each in races if "missing-sync" not in lines[each["line"] - 1]]
    for each in false:
        print(f"{source.name}:{each['line']}: {each['message']}. {each['detail']}")
    return Cost(watched / alone, "running the program again" in said, len(false))


def build(source: Path, folder: Path) -> Command:
    flags = " ".join(re.findall(r"// flags: (.*)", source.read_text())).split()
    output_of(
        "nvcc",
        "-std=c++17",
        "-O2",
        "-g",
        "-arch=native",
        "-Xcompiler",
        "-fopenmp",
        source,
        *flags,
        "-o",
        folder / source.stem,
    )
    return [str(folder / source.stem)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--jobs", type=int, default=1, help="programs to measure at once (default: 1)")
    options = parser.parse_args()
    kerntime = str(Path(options.kerntime).resolve())
    sources = sorted([*CASES.glob("*.cu"), *CASES.glob("races/*.cu")])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ThreadPoolExecutor() as pool:
            commands = list(pool.map(lambda source: build(source, folder), sources))
        with ThreadPoolExecutor(options.jobs) as pool:
            costs = list(
                pool.map(lambda source, command: cost_of(kerntime, source, command, folder), sources, commands)
            )
        script = WORKLOADS / "encoder_steps.py"
        timed([sys.executable, "-c", "import torch"], folder)  # into the page cache
        training = cost_of(kerntime, script, [sys.executable, str(script), "0", "turn"], folder)
    rerun = [cost.ratio for cost in costs if cost.was_rerun]
    median = statistics.median(cost.ratio for cost in costs)
    print(f"{len(rerun)} of {len(costs)} were rerun: {statistics.median(rerun):.2f} times, {max(rerun):.2f} at most")
    return conclude(
        [
            (f"the labelled programs, at most 3 times at the median: {median:.2f}", median <= 3),
            (f"a training loop in one stream, at most 1.5 times: {training.ratio:.2f}", training.ratio <= 1.5),
            ("no false race", not any(cost.false_races for cost in [*costs, training])),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
