#!/usr/bin/env python3
"""What kerntime adds to a small PyTorch operator, beside bare CUPTI and its profiler. Needs a GPU, nvcc and PyTorch."""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import HERE, added_costs, conclude, under_bare_cupti


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    script = [sys.executable, str(HERE / "small_operator.py")]
    ours, theirs = "kerntime, with Python lines", "torch.profiler, with stacks"
    with tempfile.TemporaryDirectory() as scratch:
        ways = {
            "plain": (script, ""),
            "bare CUPTI kernel records": ([*under_bare_cupti(Path(scratch)), *script], "kernel records:"),
            ours: ([options.kerntime, "run", "--", *script], "small_operator.py:"),
            theirs: ([*script, "profiled"], ""),
        }
        added = added_costs(ways, options.rounds)
    return conclude([("at most a third of the profiler's cost", added[ours] * 3 <= added[theirs])])


if __name__ == "__main__":
    sys.exit(main())
