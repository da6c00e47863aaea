#!/usr/bin/env python3
"""What samples of the host add to a step that is all host work, which is their worst case. Needs no GPU.

BUILD is a Release build with KERNTIME_TESTS on. The loops run on the tests' stand-in driver, with samples and with
--no-samples in turn. On one core, the sampler's own time comes out of the program's.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from harness import HERE, Command, Target, conclude, output_of

MOST_ADDED = 0.03

# As deep as a trainer's stack.
SCRIPT = """
import torch
def prepare(depth):
    return prepare(depth - 1) if depth else sum(i * i for i in range(400_000))
x = torch.Tensor(10)
for _ in range(60):
    prepare(40)
    x @ x
"""


def step_of(kerntime: Command, flags: Command, program: Command, report: Path) -> float:
    output_of(*kerntime, "run", *flags, "--json", report, "--", *program)
    found = json.loads(report.read_text())
    if bool(found["summary"]["host_samples"]) == bool(flags) or "no-samples" in str(found["notes"]):
        sys.exit("this system does not permit samples")
    return float(found["steps"]["median_ns"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    build = options.build.resolve()
    live = build / "tests/live"
    os.environ |= {
        "LD_LIBRARY_PATH": str(live / "driver"),
        "KERNTIME_CUPTI": str(live / "cupti/libcupti.so"),
        "PYTHONPATH": str(HERE.parent / "tests/live/python/site-packages"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "STAND_IN_TORCH": str(live / "site-packages/torch/lib/libtorch_cpu.so"),
    }
    pinned = {"a core to spare": [], "one core": ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]}
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as scratch:
        script, report = Path(scratch) / "loop.py", Path(scratch) / "report.json"
        script.write_text(SCRIPT)
        programs = {"C++": [str(live / "host_work_optimised"), "computes"], "Python": [sys.executable, str(script)]}
        for name, program in programs.items():
            for cores, pinning in pinned.items():
                kerntime = [*pinning, str(build / "bin/kerntime")]
                added = sorted(
                    step_of(kerntime, [], program, report) / step_of(kerntime, ["--no-samples"], program, report) - 1
                    for _ in range(options.rounds)
                )
                median = statistics.median(added)
                print(f"{name:8}{cores:18}{median:+8.1%}  ({added[0]:+.1%} to {added[-1]:+.1%})")
                targets.append((f"{name} with {cores}: {median:+.1%}, at most {MOST_ADDED:.0%}", median <= MOST_ADDED))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
