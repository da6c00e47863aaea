#!/usr/bin/env python3
"""What kerntime adds to a training step and to a generated token, beside PyTorch's profiler.

Needs a GPU with 40 GB for each copy, PyTorch and transformers.
"""

import argparse
import os
import statistics
import sys
import tempfile

from harness import HERE, Target, conclude
from turns import Way, play

OURS, UNSAMPLED = "kerntime", "kerntime --no-samples"


def added_shares(kerntime: str, workload: str, copies: int, with_unsampled: bool) -> dict[str, float]:
    script = [sys.executable, str(HERE / "workload_turns.py"), workload]
    ways = {"untraced": Way(script), "torch.profiler": Way([*script, "profiled"])}
    for name in [OURS, UNSAMPLED] if with_unsampled else [OURS]:
        ways[name] = Way([kerntime, "run", *name.split()[1:], "--", *script], "Where the time went")
    teams = play(ways, copies)
    times = {name: sorted(statistics.median(player.figures) / 1e6 for player in team) for name, team in teams.items()}
    added = {name: statistics.median(each) / statistics.median(times["untraced"]) - 1 for name, each in times.items()}
    print(f"\n{workload:24}{'median ms':>10}{'added':>9}  range")
    for name, each in times.items():
        print(f"{name:24}{statistics.median(each):10.2f}{added[name]:+9.1%}  {each[0]:.2f} to {each[-1]:.2f}")
    return added


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", type=os.path.abspath)
    parser.add_argument(
        "--copies", type=int, default=2, help="trainers of each way, and half the generators (default: 2)"
    )
    parser.add_argument("--only", choices=["hf_trainer", "hf_generate"])
    options = parser.parse_args()
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # the trainer makes a folder
        if options.only != "hf_generate":
            added = added_shares(options.kerntime, "hf_trainer", options.copies, with_unsampled=False)
            targets.append(("at most 3% on a GPU-bound step", added[OURS] <= 0.03))
        if options.only != "hf_trainer":
            added = added_shares(options.kerntime, "hf_generate", 2 * options.copies, with_unsampled=True)
            targets.append(("samples add at most 3 points to a token", added[OURS] - added[UNSAMPLED] <= 0.03))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
