#!/usr/bin/env python3
"""Score the first cause and line that bench --why gives, with counters and without. Needs a GPU and nvcc.

A kernel is right if the line that is named has a `cause:` comment with that cause. Exits with status 1 if a target is
missed.
"""

import argparse
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import HERE, Target, conclude, output_of, results_of

FIGURES = HERE.parent / "tests/cases/figures"
ALL_RIGHT = [FIGURES / "slow_kernels.cu", FIGURES / "bounds.cu"]
UNLABELLED = re.compile(r"count_plain|flip<1>|scramble")
WAYS = {"with counters": ["--counters"], "without": ["--no-counters"]}


def built(source: Path, folder: Path) -> Path:
    output_of("nvcc", "-std=c++17", "-O2", "-g", "-lineinfo", "-arch=native", source, "-o", folder / source.stem)
    return folder / source.stem


def is_right(first: dict[str, Any]) -> bool:
    line = Path(first["file"]).read_text().splitlines()[first["line"] - 1] if first["line"] else ""
    return f"cause: {first['cause']}" in line


def score(kerntime: str, program: Path, flags: list[str]) -> list[bool]:
    results = results_of(
        kerntime, "bench", program.with_suffix(".json"), "--why", *flags, "--kernel", ".", "--", program
    )
    scores = []
    for kernel in results:
        if UNLABELLED.search(kernel["kernel"]):
            continue
        first = (kernel["why"] or [{"cause": "none", "line": None, "share": 0}])[0]
        scores.append(is_right(first))
        verdict = "right" if scores[-1] else "WRONG"
        print(f"  {verdict}  {kernel['kernel'][:44]:44} {first['share']:4.0%} {first['cause']}, line {first['line']}")
    return scores


def seconds_of(*command: str | Path) -> float:
    start = time.monotonic()
    output_of(*command)
    return time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntime", help="the kerntime command to measure")
    parser.add_argument("sources", type=Path, nargs="*", help="further labelled programs")
    options = parser.parse_args()
    sources = [*ALL_RIGHT, HERE / "causes.cu", *(path.resolve() for path in options.sources)]
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        programs = list(pool.map(lambda source: built(source, Path(scratch)), sources))
        for way, flags in WAYS.items():
            print(way)
            scores = [score(options.kerntime, program, flags) for program in programs]
            first, others = sum(scores[: len(ALL_RIGHT)], []), sum(scores[len(ALL_RIGHT) :], [])
            targets += [
                (f"{way}, the figures' kernels: {sum(first)} of {len(first)}", all(first)),
                (f"{way}, 90% of the others: {sum(others)} of {len(others)}", sum(others) >= 0.9 * len(others)),
            ]
        eight = "one_field|few_bins|shared_word|literals|polynomials|eighth|from_the_host|in_fours"
        own = seconds_of(options.kerntime, "bench", "--why", "--kernel", eight, "--", programs[len(ALL_RIGHT)])
        targets.append((f"eight kernels in under 10 s: {own:.1f} s", own < 10))
        if shutil.which("ncu"):
            peer = seconds_of("ncu", "--set", "full", "--kernel-name", f"regex:{eight}", programs[len(ALL_RIGHT)])
            print(f"ncu --set full on the same eight: {peer:.1f} s")
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
