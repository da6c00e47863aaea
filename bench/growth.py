#!/usr/bin/env python3
"""How kerntime's time and memory grow with each shape of load in tests/live/programs/shapes.cpp. Needs no GPU.

BUILD is a Release build with KERNTIME_TESTS on. The loads run on the tests' stand-in driver, and GNU time gives the
peak memory. A figure is the best of three runs, but a large run that is within the limit is not repeated.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import Command, Target, conclude, output_of

FACTOR, LIMIT, TRIES = 10, 12, 3
STREAMS, STREAMS_SECONDS = 10_000, 1.0

# The smaller size of each shape.
SIZES = {
    "launches": 20_000,
    "waits": 5_000,
    "redundant": 10_000,
    "sincestart": 10_000,
    "sincestartwait": 5_000,
    "eventpairs": 5_000,
    "eventpool": 5_000,
    "eventpool2": 5_000,
    "eventlast": 5_000,
    "streams": 2_000,
    "forkjoin": 2_000,
    "forkjoinwait": 2_000,
    "streamchurn": 2_000,
    "streamchurn0": 2_000,
    "threads": 1_000,
    "clockthreads": 1_000,
    "children": 100,
    "nvtxnames": 5_000,
    "nvtxleak": 5_000,
    "nvtxleaknames": 5_000,
    "nvtxopen": 5_000,
    "grids": 5_000,
    "deep": 1_000,
    "malloclive": 5_000,
    "slices": 5_000,
    "pinned": 1_000,
    "poll2": 20_000,
}
STREAM_SHAPES = ["streams", "forkjoin", "forkjoinwait", "streamchurn", "streamchurn0"]
USES = ["run", "report", "outputs", "bench"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def best(self, other: "Cost") -> "Cost":
        return Cost(min(self.seconds, other.seconds), min(self.megabytes, other.megabytes))

    def is_within_limit_of(self, small: "Cost") -> bool:
        return self.seconds <= LIMIT * small.seconds and self.megabytes <= LIMIT * small.megabytes


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Meter:
    def __init__(self, build: Path, folder: Path, busy: bool) -> None:
        self.kerntime, self.live, self.folder = str(build / "bin/kerntime"), build / "tests/live", folder
        self.clock = processor_time if busy else time.perf_counter
        os.environ["LD_LIBRARY_PATH"] = str(self.live / "driver")
        os.environ["KERNTIME_CUPTI"] = str(self.live / "cupti/libcupti.so")

    def arguments(self, use: str, shape: str, size: int) -> Command:
        program, recording = ["--", str(self.live / "shapes"), shape, str(size)], str(self.folder / f"{size}.kt")
        files = [f"--{kind}={self.folder / kind}" for kind in ("json", "html", "sarif", "perfetto")]
        return {
            "run": ["run", "-o", recording, *program],
            "report": ["report", recording],
            "outputs": ["report", recording, *files],
            "bench": ["bench", *program],
        }[use]

    def cost(self, use: str, shape: str, size: int) -> Cost:
        peak, start = self.folder / "peak", self.clock()
        output_of("time", "-f", "%M", "-o", peak, self.kerntime, *self.arguments(use, shape, size))
        return Cost(self.clock() - start, int(peak.read_text()) / 1024)

    def grows_in_step(self, use: str, shape: str, size: int) -> bool:
        small = self.cost(use, shape, size)
        for _ in range(TRIES - 1):
            small = small.best(self.cost(use, shape, size))
        large = self.cost(use, shape, FACTOR * size)
        for _ in range(TRIES - 1):
            if not large.is_within_limit_of(small):
                large = large.best(self.cost(use, shape, FACTOR * size))
        print(
            f"{shape:15}{use:8}{size:7,}{small.seconds:8.3f}{large.seconds:8.3f}{large.seconds / small.seconds:6.1f}×"
            f"{small.megabytes:8.0f}{large.megabytes:8.0f}{large.megabytes / small.megabytes:6.1f}×",
            flush=True,
        )
        return large.is_within_limit_of(small)

    def streams_target(self, shape: str) -> Target:
        self.cost("run", shape, STREAMS)
        seconds = min(self.cost("report", shape, STREAMS).seconds for _ in range(TRIES))
        return f"{shape}: {STREAMS:,} streams are reported in {seconds:.2f} s, under 1 s", seconds < STREAMS_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", metavar="BUILD", type=Path)
    parser.add_argument("shapes", metavar="SHAPE", nargs="*", default=list(SIZES))
    parser.add_argument("--busy", action="store_true", help="count processor time, since the machine has other work")
    options = parser.parse_intermixed_args()
    if unknown := set(options.shapes) - set(SIZES):
        parser.error(f"there is no shape {min(unknown)}. These exist: {', '.join(SIZES)}")
    output_of("cmake", "--build", options.build, "--target", "kerntime", "live_shapes", "live_cupti")

    targets: list[Target] = []
    print(f"{'shape':15}{'use':8}{'size':>7}{'s':>8}{'at 10×':>8}{'MB':>15}{'at 10×':>8}")
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as folder:
            meter = Meter(options.build.resolve(), Path(folder), options.busy)
            steep = [use for use in USES if not meter.grows_in_step(use, shape, SIZES[shape])]
            name = f"{shape}: at most {LIMIT} times the time and memory at {FACTOR} times the size"
            targets.append((f"{name} (not so for {', '.join(steep)})" if steep else name, not steep))
            if shape in STREAM_SHAPES:
                targets.append(meter.streams_target(shape))
    return conclude(targets)


if __name__ == "__main__":
    sys.exit(main())
