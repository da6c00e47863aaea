#!/usr/bin/env python3
"""Measure what --watch-memory adds to each iteration of a launch loop. Needs a GPU and nvcc.

Exits with status 1 if a program with no host-visible memory pays for it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import HERE, compiled, conclude
from turns import Way, added_costs

LOOPS = {
    "none": ("no host-visible memory", 3_000),
    "idle": ("idle pinned memory", 3_000),
    "round_trip": ("a pinned round trip each iteration", 300),
}
NOISE_NS = 150  # about a twentieth of a launch
RECORDED = '"gpu_records"'


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--copies", type=int, default=9, help="processes of each way (default: 9)")
    options = parser.parse_args()
    record = [options.kerntime, "run", "--json", "-"]
    extra: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        program = str(compiled(HERE / "watch_cost.cu", Path(scratch)))
        for memory, (title, iterations) in LOOPS.items():
            print(f"\n== {title}", flush=True)
            loop = [program, memory, str(iterations)]
            ways = {
                "untraced": Way(loop),
                "kerntime": Way([*record, "--", *loop], RECORDED),
                "kerntime --watch-memory": Way([*record, "--watch-memory", "--", *loop], RECORDED),
            }
            added = added_costs(ways, options.copies)
            extra[memory] = added["kerntime --watch-memory"] - added["kerntime"]
            print(f"watching adds {extra[memory]:.0f} ns")
    return conclude([(f"with no host-visible memory, watching adds at most {NOISE_NS} ns", extra["none"] <= NOISE_NS)])


if __name__ == "__main__":
    sys.exit(main())
