"""Large loads stay small in memory and in the report. bench/growth.py times them."""

import json
import sys

import pytest
from live_harness import TIMEOUT

# A child's peak is at least its parent's size, so the parent is a bare interpreter.
PEAK_OF = "import os, sys; _, s, u = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); print(s, u[2])"


def shape(lab, name, size):
    return [*lab.command("shapes", name), str(size)]


def peak_memory(lab, command, name, size):
    limited = ["timeout", "--signal=KILL", str(TIMEOUT - 1), lab.executable]  # or it would outlive its parent
    done = lab.execute([sys.executable, "-S", "-c", PEAK_OF, *limited, command, "--", *shape(lab, name, size)])
    status, kilobytes = map(int, done.stdout.split()[-2:])
    assert status == 0, done.stderr
    return kilobytes


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("run", "streamchurn"),
        ("run", "streams"),
        ("run", "forkjoin"),
        ("bench", "nvtxleak"),
        ("bench", "nvtxleaknames"),
    ],
)
def test_three_times_the_load_takes_under_four_times_the_memory(lab, command, name):
    assert peak_memory(lab, command, name, 6000) < 4 * peak_memory(lab, command, name, 2000)


def test_numbered_ranges_are_one_row_of_kernels(lab):
    run = lab.record(*shape(lab, "nvtxnames", 100))
    assert {kernel["range"]: kernel["count"] for kernel in run.report["kernels"]} == {"step #": 100, None: 1}


def test_numbered_ranges_are_one_row_of_bench(lab):
    done = lab.kerntime("bench", "--kernel", ".", "--json", "-", "--", *shape(lab, "nvtxnames", 100))
    assert [(row["range"], row["launches"]) for row in json.loads(done.stderr)["results"]] == [
        ("step #", 100),
        (None, 1),
    ]


@pytest.mark.parametrize(("name", "last"), [("eventpool", 15), ("eventlast", 1)])
def test_timers_that_share_an_event_each_hold_their_own_launches(lab, name, last):
    run = lab.record(*shape(lab, name, 15))  # too few for launch-bound
    assert max(run.report["timers"], key=lambda timer: timer["count"])["kernels"] == last
    assert {timer["verdict"] for timer in run.report["timers"]} == {"right"}


def test_overlapping_ranges_never_overlap_on_a_track_of_perfetto(lab):
    lab.record(*shape(lab, "nvtxopen", 100), flags=["--perfetto", "trace.json"])
    events = json.loads((lab.folder / "trace.json").read_text())["traceEvents"]
    tracks = [event["tid"] for event in events if event.get("cat") == "range"]
    assert len(tracks) == len(set(tracks)) == 100
