"""Timers that only a whole run shows: clocks of CPU time, MPI's, the cycle counter, compilers and notebooks."""

import sys

import pytest
import pythons
from live_harness import PROBE, WATCH, exported_symbols, marked, place

CYCLE_READERS = [f"cycles_by_{way}_{level}" for way in ["intrinsic", "assembly"] for level in ["O0", "O2"]]


@pytest.fixture
def lab(lab):
    lab.environment["LD_LIBRARY_PATH"] += f":{lab.built / 'mpi'}"
    return pythons.add_packages(lab)


def rules(run):
    return [finding["rule"] for finding in run.findings]


def verdicts(run):
    return [timer["verdict"] for timer in run.report["timers"]]


@pytest.mark.parametrize("flags", [[], WATCH])
@pytest.mark.parametrize("clock", ["clock", "thread_clock", "getrusage"])
def test_a_clock_of_cpu_time_round_a_wait_that_sleeps_is_wrong(lab, clock, flags):
    run = lab.run("timers", clock, flags=flags)
    assert [(each["rule"], place(each)) for each in run.findings] == [
        ("timer-counts-cpu-time", marked("timers", clock))
    ]
    assert verdicts(run) == ["wrong"]


def test_a_wait_that_spins_is_no_fault(lab):
    lab.environment["STAND_IN_SPINS"] = "1"
    run = lab.run("timers", "clock")
    assert run.findings == []
    assert verdicts(run) in (["right"], ["unjudged"])  # a busy host takes the thread off its core


def test_memory_that_getrusage_measures_is_no_timer(lab):
    run = lab.run("timers", "memory")
    assert (run.findings, run.report["timers"]) == ([], [])


def test_a_library_may_have_a_variable_called_times(build_dir):
    assert "times" not in exported_symbols(build_dir / PROBE)


def test_each_use_of_one_stopwatch_struct_is_a_timer(lab):
    run = lab.run("timers", "struct")
    assert verdicts(run) == ["right", "wrong"]
    assert marked("timers", "second_use") in map(place, run.findings[0]["stack"])


def test_mpis_clock_makes_a_timer_and_keeps_its_origin(lab):
    run = lab.run("timers", "mpi")
    assert rules(run) == ["timer-misses-gpu-work"]
    assert place(run.findings[0]) == marked("timers", "mpi")
    assert 0 < float(run.stdout.split()[1]) < 30


def test_mpis_clock_is_found_in_a_library_that_a_script_opened(lab):
    (lab.folder / "rank.py").write_text(
        "import torch\nfrom mpi4py import MPI\nstart = MPI.Wtime()\ntorch.Tensor(60_000) @ 1\n"
        "print(MPI.Wtime() - start, start)\n"
    )
    run = lab.record(sys.executable, "rank.py")
    assert 0 < float(run.stdout.split()[1]) < 30
    assert run.places("timer-misses-gpu-work") == [("rank.py", 5)]


@pytest.mark.parametrize("program", ["cycles", *CYCLE_READERS])
def test_a_program_that_reads_the_cycle_counter_keeps_its_waits(lab, program):
    run = lab.run(program, "")
    assert run.wait_at(marked("cycles", "wait"))["verdict"] == ("unjudged" if program in CYCLE_READERS else "redundant")
    assert ("cycle counter" in " ".join(run.notes.values())) == (program in CYCLE_READERS)


def test_a_compilers_time_before_its_code_is_loaded_is_start_up(lab):
    run = lab.run("timers", "compiles")
    assert run.places("timer-includes-startup") == [marked("timers", "loading")]
    assert run.findings[0]["cost_ns"] >= 290e6
    assert "compiling" in run.text


@pytest.mark.parametrize("scenario", ["works_first", "built_in"])
def test_the_programs_own_time_before_a_load_is_not(lab, scenario):
    run = lab.run("timers", scenario)
    assert run.findings == []
    assert "no measure of the kernels" in run.report["timers"][0]["message"]


def test_host_time_that_may_be_compilation_leaves_a_timer_unjudged(lab):
    run = lab.record(sys.executable, pythons.SCRIPTS / "work_before_first_use.py")
    assert verdicts(run) == ["unjudged"]
    assert "may be compilation" in run.report["timers"][0]["message"]


NOTEBOOK = """
import linecache, sys, time
CELL = '''import time, torch
a = torch.Tensor(60_000)  # größe
start = time.perf_counter()
b = a @ a
print("time:", time.perf_counter() - start)'''
linecache.cache["lazy"] = (lambda: None,)
linecache.cache[sys.argv[1]] = (len(CELL), None, CELL.splitlines(True), sys.argv[1])
exec(compile(CELL, sys.argv[1], "exec"), {})
"""


@pytest.mark.parametrize("python", pythons.ALL)
@pytest.mark.parametrize("name", ["/no/ipykernel_77/2718281828.py", "<ipython-input-3-5f2a>"])
def test_a_notebooks_cell_is_quoted_from_linecache(lab, python, name):
    (lab.folder / "kernel.py").write_text(NOTEBOOK, encoding="utf-8")
    run = lab.record(pythons.ALL[python], "kernel.py", name)
    assert [(each["rule"], each["file"], each["line"]) for each in run.findings] == [("timer-misses-gpu-work", name, 5)]
    assert '5 | print("time:", time.perf_counter() - start)' in run.text
