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

from run import HERE, Target, figures_in

SOURCES = sorted((HERE / "gains").glob("*.cu"))


@dataclass(frozen=True)
class Row:
    """Times are nanoseconds."""

    name: str
    original: float
    fixed: float
    predicted_gain: float | None
    rules: list[str]

    @property
    def predicted(self) -> float:
        return self.original - (self.predicted_gain or 0)

    @property
    def error(self) -> float:
        return self.predicted / self.fixed - 1

    def __str__(self) -> str:
        times = "".join(f"{time / 1e6:11.2f}" for time in (self.original, self.fixed, self.predicted))
        return f"{self.name:30}{times}{self.error:+9.1%}  {', '.join(self.rules) or 'no finding with a gain'}"


def build(sources: list[Path], scratch: Path) -> None:
    nvcc = ["nvcc", "-std=c++17", "-O2", "-g", "-arch=native"]
    commands = [
        [*nvcc, *flags, str(source), "-o", str(scratch / (source.stem + suffix))]
        for source in sources
        for suffix, flags in {"": [], "_fixed": ["-DFIXED"]}.items()
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, commands))


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def compare(kerntime: str, program: Path, rounds: int, keep: Path | None) -> Row:
    outputs = [output_of(f"{program}{suffix}") for _ in range(rounds) for suffix in ("", "_fixed")]
    if len({output.partition("result:")[2] for output in outputs}) != 1:
        sys.exit(f"the fix changes the result of {program.name}:\n{''.join(outputs)}")
    times = [figures_in(output)[0] for output in outputs]

    path = (keep or program.parent) / f"{program.name}.json"
    recording = ["-o", str(path.with_suffix(".kt"))] if keep else []
    output_of(kerntime, "run", *recording, "--json", path, "--", program)
    report = json.loads(path.read_text())
    rules = sorted({finding["rule"] for finding in report["findings"] if finding["predicted_gain_ns"]})
    original, fixed = statistics.median(times[::2]), statistics.median(times[1::2])
    return Row(program.name, original, fixed, report["predicted_gain_ns"], rules)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("--only", choices=[source.stem for source in SOURCES], action="append", help="run just this")
    parser.add_argument("--rounds", type=int, default=3, help="untraced runs of each version (default: 3)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the recordings and reports here")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    sources = [source for source in SOURCES if not options.only or source.stem in options.only]
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        build(sources, Path(scratch))
        print(f"{'milliseconds':30}{'original':>11}{'fixed':>11}{'predicted':>11}{'error':>9}")
        for source in sources:
            rows.append(compare(options.kerntime, Path(scratch, source.stem), options.rounds, options.keep))
            print(rows[-1], flush=True)

    errors = [abs(row.error) for row in rows]
    median, worst = statistics.median(errors), max(errors)
    least = min(1 - row.fixed / row.original for row in rows)
    targets: list[Target] = [
        (f"every fix gains at least 5%: the least is {least:.1%}", least >= 0.05),
        ("every program has a prediction", all(row.predicted_gain is not None for row in rows)),
        (f"median error within 5%: {median:.1%}", median <= 0.05),
        (f"worst error within 15%: {worst:.1%}", worst <= 0.15),
    ]
    print()
    for name, met in targets:
        print("met   " if met else "MISSED", name)
    return 0 if all(met for _, met in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
