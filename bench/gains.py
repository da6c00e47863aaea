#!/usr/bin/env python3
"""Compare the time that kerntime predicts for a fixed program with that of the source really fixed.

Needs a GPU and nvcc. Exits with status 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import HERE, Target, conclude
from turns import ROUNDS, Way, play

SOURCES = sorted((HERE / "gains").glob("*.cu"))
RESULT = "result:"


@dataclass(frozen=True)
class Row:
    """Times are nanoseconds for one turn."""

    name: str
    original: float
    fixed: float
    predicted_gain: float | None
    predicted_reading: float | None
    rules: list[str]

    @property
    def predicted(self) -> float:
        return self.original - (self.predicted_gain or 0)

    @property
    def error(self) -> float:
        return self.predicted / self.fixed - 1

    @property
    def reading_error(self) -> float:
        """With no prediction, a user would expect no change."""
        return (self.predicted_reading or self.original) / self.fixed - 1

    def __str__(self) -> str:
        times = "".join(f"{time / 1e6:11.2f}" for time in (self.original, self.fixed, self.predicted))
        errors = f"{self.error:+9.1%}{self.reading_error:+15.1%}"
        return f"{self.name:30}{times}{errors}  {', '.join(self.rules) or 'no finding with a gain'}"


def build(sources: list[Path], scratch: Path) -> None:
    nvcc = ["nvcc", "-std=c++17", "-O2", "-g", "-arch=native"]
    commands = [
        [*nvcc, *flags, str(source), "-o", str(scratch / (source.stem + suffix))]
        for source in sources
        for suffix, flags in {"": [], "_fixed": ["-DFIXED"]}.items()
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, commands))


def median_of(values: list[Any]) -> float | None:
    return None if None in values else float(statistics.median(values))


def compare(kerntime: str, program: Path, copies: int, folder: Path) -> Row:
    """The original, the fixed source and the recorded original take turns, so that drift hits all three alike."""
    ways = {}
    files = [folder / f"{program.name}_{number}.json" for number in range(copies)]
    for number, file in enumerate(files):
        record = [kerntime, "run", "-o", str(file.with_suffix(".kt")), "--json", str(file), "--"]
        ways[f"original {number}"] = Way([str(program)], RESULT)
        ways[f"fixed {number}"] = Way([f"{program}_fixed"], RESULT)
        ways[f"recorded {number}"] = Way([*record, str(program)], RESULT)
    players = {name: player for name, (player,) in play(ways, copies=1).items()}
    if len({player.last_words for player in players.values()}) != 1:
        results = "".join(f"{name}: {player.last_words}" for name, player in players.items())
        sys.exit(f"the runs of {program.name} do not agree:\n{results}")
    (folder / f"{program.name}.times").write_text(json.dumps({name: p.figures for name, p in players.items()}))
    original, fixed = (
        statistics.median(players[f"{way} {number}"].mean() for number in range(copies))
        for way in ("original", "fixed")
    )

    reports = [json.loads(file.read_text()) for file in files]
    gain = median_of([report["predicted_gain_ns"] for report in reports])
    reading = median_of([report["timers"][0]["predicted_ns"] for report in reports])
    rules = sorted({finding["rule"] for finding in reports[0]["findings"] if finding["predicted_gain_ns"]})
    return Row(program.name, original, fixed, gain and gain / ROUNDS, reading, rules)


def accuracy(what: str, errors: list[float]) -> list[Target]:
    median, worst = statistics.median(errors), max(errors)
    return [
        (f"{what}, median error within 5%: {median:.1%}", median <= 0.05),
        (f"{what}, worst error within 15%: {worst:.1%}", worst <= 0.15),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--only", choices=[source.stem for source in SOURCES], action="append", help="run just this")
    parser.add_argument("--copies", type=int, default=5, help="processes of each way (default: 5)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the recordings, reports and times here")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    sources = [source for source in SOURCES if not options.only or source.stem in options.only]
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        build(sources, Path(scratch))
        print(f"{'milliseconds':30}{'original':>11}{'fixed':>11}{'predicted':>11}{'error':>9}{'timer error':>15}")
        for source in sources:
            program = Path(scratch, source.stem)
            rows.append(compare(options.kerntime, program, options.copies, options.keep or program.parent))
            print(rows[-1], flush=True)

    least = min(1 - row.fixed / row.original for row in rows)
    targets: list[Target] = [
        (f"every fix gains at least 5%: the least is {least:.1%}", least >= 0.05),
        ("every program has a prediction", all(row.predicted_gain is not None for row in rows)),
        *accuracy("original less gain", [abs(row.error) for row in rows]),
        *accuracy("the timer's predicted reading", [abs(row.reading_error) for row in rows]),
    ]
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
