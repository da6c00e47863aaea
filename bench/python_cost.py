#!/usr/bin/env python3
"""What kerntime adds to a small PyTorch operator, beside PyTorch's profiler with stacks. Needs a GPU and PyTorch."""

import argparse
import sys

from harness import HERE, added_costs, conclude


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    script = [sys.executable, str(HERE / "small_operator.py")]
    ours, theirs = "kerntime, with Python lines", "torch.profiler, with stacks"
    added = added_costs(
        {
            "plain": (script, ""),
            ours: ([options.kerntime, "run", "--", *script], "small_operator.py:"),
            theirs: ([*script, "profiled"], ""),
        },
        options.rounds,
    )
    return conclude([("at most a third of the profiler's cost", added[ours] * 3 <= added[theirs])])


if __name__ == "__main__":
    sys.exit(main())
