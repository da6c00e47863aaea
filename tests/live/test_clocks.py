"""The program's own clock reads make timers. A library's do not."""

import shutil
import time

import pytest
from live_harness import marked

CLOCKS = ["clock_gettime", "gettimeofday", "clock", "timespec_get", "steady_clock", "system_clock", "omp_get_wtime"]


@pytest.mark.parametrize("clock", CLOCKS)
def test_each_clock_makes_a_timer_that_reads_what_the_program_read(lab, clock):
    run = lab.run("clocks", clock)
    start, stop = map(int, run.stdout.split())
    (timer,) = run.report["timers"]
    assert timer["reading_ns"] == stop - start
    assert run.count_calls("clock_read") == 2
    assert run.places("timer-misses-gpu-work") == [marked("clocks", clock)]


@pytest.mark.parametrize(
    ("clock", "now"),
    [
        ("clock_gettime", time.monotonic_ns),
        ("steady_clock", time.monotonic_ns),
        ("gettimeofday", time.time_ns),
        ("timespec_get", time.time_ns),
        ("system_clock", time.time_ns),
    ],
)
def test_the_program_still_gets_the_true_time(lab, clock, now):
    before = now()
    start, stop = map(int, lab.run("clocks", clock).stdout.split())
    assert before <= start <= stop <= now()


def test_reads_in_the_programs_own_library_count_and_the_caller_heads_the_finding(lab):
    run = lab.run("clocks", "own_library")
    assert run.places("timer-misses-gpu-work") == [marked("clocks", "second_read")]


@pytest.mark.parametrize(
    ("path", "timers"), [("secondary/lib/libown.so", 1), ("miniforge3/lib/libown.so", 0), ("apps/libmpi.so.40", 0)]
)
def test_a_librarys_path_decides_whose_it_is(lab, path, timers):
    (lab.folder / path).parent.mkdir(parents=True)
    lab.environment["OWN_PLUGIN"] = str(shutil.copy(lab.environment["OWN_PLUGIN"], lab.folder / path))
    assert len(lab.run("clocks", "own_library").report["timers"]) == timers


def test_reads_in_an_installed_library_do_not_count(lab):
    run = lab.run("clocks", "installed_library")
    assert run.count_calls("launch") == 1
    assert run.count_calls("clock_read") == 0
    assert run.report["timers"] == []
    assert run.findings == []


@pytest.mark.parametrize(("use", "timers"), [("seeds", 0), ("dates", 0), ("timer", 1)])
def test_without_source_a_seed_or_a_date_is_still_no_timer(lab, use, timers):
    run = lab.run("stamps", use)
    assert run.count_calls("clock_read") == 2
    assert len(run.report["timers"]) == timers
    assert [finding["rule"] for finding in run.findings] == ["timer-misses-gpu-work"] * timers
