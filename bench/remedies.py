#!/usr/bin/env python3
"""Compare the gain that --try-fixes measures with that of the same fix made by hand. Needs a GPU and nvcc.

Exits with status 1 if a target is missed.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from pathlib import Path

from harness import HERE, Command, compiled, conclude, output_of

LOSSES = HERE.parent / "tests/cases/figures/losses.cu"


def time_and_result(command: Command) -> tuple[float, str]:
    """In nanoseconds, of all its timers together."""
    printed = output_of(*command)
    return 1e6 * sum(map(float, re.findall(r"([\d.]+) ms", printed))), printed.splitlines()[-1]


def compare(kerntime: str, plain: Command, by_hand: Command, turns: int, report: Path) -> tuple[float, int, bool]:
    """The error of the measured gain, the number of runs that the trial took, and whether all outputs agree.

    The two sources take turns before the trial and after it, so that drift hits all three alike.
    """
    pairs = [(time_and_result(plain), time_and_result(by_hand)) for _ in range(turns)]
    output_of(kerntime, "run", "--try-fixes", "--json", report, "--", *plain)
    pairs += [(time_and_result(plain), time_and_result(by_hand)) for _ in range(turns)]
    gain = statistics.median(before[0] - after[0] for before, after in pairs)
    document = json.loads(report.read_text())
    trial = document["trial"]
    measured = trial["gain_ns"] or 0
    is_same = trial["same_output"] is True and len({run[1] for pair in pairs for run in pair}) == 1
    rules = [finding["rule"] for finding in document["findings"] if finding["measured_gain_ns"]]
    runs = 1 + trial["plain_runs"] + trial["rounds"]
    name = Path(plain[-1]).name
    print(f"{name:32}{gain / 1e6:9.1f}{measured / 1e6:10.1f}{measured / gain - 1:+8.1%}{runs:6}  {', '.join(rules)}")
    return abs(measured / gain - 1), runs, is_same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--turns", type=int, default=2, help="pairs of runs on each side of a trial (default: 2)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the reports here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        several, losses, mended = compiled(HERE / "remedies.cu", scratch), compiled(LOSSES, scratch), scratch / "mended"
        output_of("nvcc", "-O2", "-g", "-arch=native", "-DFIXED", LOSSES, "-o", mended)
        commands = [([str(several), each], [str(several), each, "fixed"]) for each in output_of(several).split()]
        print(f"{'milliseconds gained':32}{'by hand':>9}{'measured':>10}{'error':>8}{'runs':>6}")
        rows = [
            compare(
                options.kerntime,
                plain,
                fixed,
                options.turns,
                (options.keep or scratch) / f"{Path(plain[-1]).name}.json",
            )
            for plain, fixed in [*commands, ([str(losses)], [str(mended)])]
        ]
    errors = [error for error, _, _ in rows]
    runs = max(count for _, count, _ in rows[:-1])
    return conclude(
        [
            (f"median error within 10%: {statistics.median(errors):.1%}", statistics.median(errors) <= 0.1),
            (f"worst error within 25%: {max(errors):.1%}", max(errors) <= 0.25),
            ("every output is the same", all(is_same for _, _, is_same in rows)),
            (f"one gain takes at most six runs: {runs}", runs <= 6),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
