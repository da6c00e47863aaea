#!/usr/bin/env python3
"""Whether the first screen of a report names a planted loss and its line. Needs a GPU, nvcc and the scripts' packages.

A trailing `expect: RULE` comment marks the line. A comment `arguments: ...` gives the program's arguments.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import compiled, conclude, output_of

SCREEN = 24  # lines


def record(kerntime: str, source: Path, recording: Path) -> None:
    arguments = shlex.split(" ".join(re.findall(r"# arguments: (.*)", source.read_text())))
    with tempfile.TemporaryDirectory() as scratch:
        program = [sys.executable, source] if source.suffix == ".py" else [compiled(source, Path(scratch))]
        command = [kerntime, "run", "-o", recording, "--", *program, *arguments]
        done = subprocess.run(list(map(str, command)), cwd=scratch, capture_output=True, text=True, check=False)
    if not recording.exists():  # its status says nothing, since a planted fault may end it
        sys.exit(f"{source} left no recording:\n{done.stderr}")


def is_on_first_screen(source: Path, report: str) -> bool:
    ((number, rule),) = (
        (number, rule)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for rule in re.findall(r"expect: ([\w-]+)", line)
    )
    heading = re.compile(rf"(.*/)?{re.escape(source.name)}:{number}: .*\[{rule}\]")
    return any(heading.fullmatch(line) for line in report.splitlines()[:SCREEN])


def named_share(report: str) -> float | None:
    """Of a step, the part that has any cost but "other". None without steps."""
    steps = json.loads(report)["steps"]
    return 1 - steps["account"]["other_ns"] / sum(steps["account"].values()) if steps else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--recordings", type=Path, help="keep them in this folder, and use those that are there")
    options = parser.parse_args()
    kerntime = str(options.kerntime.resolve())
    found: list[bool] = []
    shares: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        for source in options.programs:
            recording = (options.recordings or Path(scratch)).resolve() / f"{source.name}.kt"
            if not recording.exists():
                record(kerntime, source.resolve(), recording)
            found.append(is_on_first_screen(source, output_of(kerntime, "report", recording)))
            share = named_share(output_of(kerntime, "report", "--json", "-", recording))
            shares += [] if share is None else [share]
            named = "no steps" if share is None else f"{share:.1%} of a step named"
            print(f"{source.name:42}{'found' if found[-1] else 'MISSED':8}{named}", flush=True)
    least = min(shares, default=0)
    return conclude(
        [
            (f"{sum(found)} of {len(found)} on the first screen, at least 9 in 10", sum(found) >= 0.9 * len(found)),
            (f"{least:.1%} or more of each step is named, at least 95%", least >= 0.95),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
