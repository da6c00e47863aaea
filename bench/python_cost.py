#!/usr/bin/env python3
"""What kerntime adds to a small PyTorch operator, beside bare CUPTI and its profiler. Needs a GPU, nvcc and PyTorch."""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import HERE, conclude, under_bare_cupti
from turns import Way, added_costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime")
    parser.add_argument("--copies", type=int, default=7, help="processes of each way (default: 7)")
    options = parser.parse_args()

    script = [sys.executable, str(HERE / "small_operator.py")]
    ours, theirs = "kerntime, with Python lines", "torch.profiler, with stacks"
    with tempfile.TemporaryDirectory() as scratch:
        ways = {
            "plain": Way(script),
            "bare CUPTI kernel records": Way([*under_bare_cupti(Path(scratch)), *script], "kernel records:"),
            ours: Way([options.kerntime, "run", "--", *script], "small_operator.py:"),
            theirs: Way([*script, "profiled"]),
        }
        added = added_costs(ways, options.copies)
    return conclude([("at most a third of the profiler's cost", added[ours] * 3 <= added[theirs])])


if __name__ == "__main__":
    sys.exit(main())
