#!/usr/bin/env python3
"""Whether `compare` of recordings finds a step that is 3% slower, and leaves equal runs alone. Needs a GPU and PyTorch.

Each slowed run is compared with the plain run before it, and so is each plain run but the first.
"""

import argparse
import json
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import WORKLOADS, conclude, output_of

PROGRAM = WORKLOADS / "encoder_steps.py"
PLANTED_LINE = "spread = history.std()"
SLOW_DOWN = 0.03
SLOWED, UNCHANGED = 10, 20
PILOT_SIZE = 1 << 28
AT_ONCE = 3  # all but one are importing


def record(kerntime: str, recording: Path, watched: int) -> Path:
    if not recording.exists():
        lock = recording.with_name("turn")
        output_of(kerntime, "run", "-o", recording, "--", sys.executable, PROGRAM, str(watched), lock)
    return recording


def json_of(kerntime: str, command: str, *recordings: Path) -> dict[str, Any]:
    return dict(json.loads(output_of(kerntime, command, "--json", "-", *recordings)))


def planted_share(report: dict[str, Any], line: int) -> float:
    """The planted line's GPU time, over that of the rest of a step."""
    (planted,) = (each for each in report["lines"] if each["line"] == line and each["mine"])
    return float(planted["gpu_ns"] / (report["summary"]["kernel_ns"] - planted["gpu_ns"]))


def alarms_in(changes: dict[str, Any]) -> list[dict[str, Any]]:
    rows = [changes["total"], *changes["causes"], *changes["lines"]]
    return [row for row in rows if row["verdict"] in ("slower", "faster")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime")
    parser.add_argument("--recordings", type=Path, help="keep them in this folder, and use those that are there")
    options = parser.parse_args()
    kerntime = options.kerntime
    line = [text.strip() for text in PROGRAM.read_text().splitlines()].index(PLANTED_LINE) + 1
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        folder = options.recordings or Path(scratch)
        pilot = json_of(kerntime, "report", record(kerntime, folder / "pilot.kt", PILOT_SIZE))
        size = round(PILOT_SIZE * SLOW_DOWN / planted_share(pilot, line))
        plain, slowed = [], []
        for number in range(UNCHANGED + 1):
            plain.append(pool.submit(record, kerntime, folder / f"plain{number}.kt", 0))
            if number < SLOWED:
                slowed.append(pool.submit(record, kerntime, folder / f"slowed{number}.kt", size))
        planted = [json_of(kerntime, "compare", a.result(), b.result()) for a, b in zip(plain, slowed, strict=False)]
        equal = [json_of(kerntime, "compare", a.result(), b.result()) for a, b in zip(plain, plain[1:], strict=False)]
    for name, pairs in {"slowed": planted, "unchanged": equal}.items():
        ratios = sorted(pair["total"]["ratio"] - 1 for pair in pairs)
        print(f"{name:10}{statistics.median(ratios):+7.1%}  ({ratios[0]:+.1%} to {ratios[-1]:+.1%})")
    found = sum(
        pair["total"]["verdict"] == "slower"
        and any((row.get("b") or {}).get("line") == line for row in alarms_in(pair))
        for pair in planted
    )
    false = sum(bool(alarms_in(pair)) for pair in equal)
    return conclude(
        [
            (f"the step and its line are slower in {found} of {SLOWED} pairs, at least 9", found >= 9),
            (f"{false} of {UNCHANGED} unchanged pairs raise any alarm, at most 1", false <= 1),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
