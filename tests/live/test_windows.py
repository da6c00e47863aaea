"""Recording a part of a run: by time, by the profiler's calls, by an NVTX range, or up to a size."""

import json
import subprocess

import pytest
from live_harness import TIMEOUT, assert_refused, marked

PROFILER = ["--profiler-calls"]


def test_the_profilers_calls_bound_the_first_window(lab):
    run = lab.run_unharmed("long_job", "profiled", flags=PROFILER)
    assert run.kernel_counts == {"inside": 5}
    assert not run.summary["complete"]
    assert "only a part of the run" in run.notes["window"]


def test_the_profilers_calls_change_nothing_unless_asked(lab):
    run = lab.run("long_job", "profiled")
    assert run.kernel_counts == {"before": 3, "inside": 5, "second_time": 5}
    assert "window" not in run.notes


@pytest.mark.parametrize(
    ("name", "kernels"),
    [
        ("forward", {"forward": 2}),
        ("step", {"forward": 2, "backward": 4}),
        ("started", {"forward": 2, "backward": 4, "between": 1}),
    ],
)
def test_a_range_is_a_window_whatever_is_nested_in_it(lab, name, kernels):
    assert lab.run("long_job", "ranges", flags=["--range", name]).kernel_counts == kernels


@pytest.mark.parametrize("flags", [["--range", "ste"], PROFILER, ["--range", "step", "--delay", "1000"]])
def test_a_window_that_never_opens_is_reported_as_such(lab, flags):
    run = lab.run("long_job", "ranges", flags=flags)
    assert run.kernel_counts == {}
    assert "never opened" in run.notes["window"]


def test_a_window_after_the_programs_end_is_empty(lab):
    assert "no work in this part of the run" in lab.run("long_job", "ranges", flags=["--delay", "1000"]).notes["window"]


@pytest.mark.parametrize(
    ("scenario", "flags", "kernels"),
    [
        ("profiled_then_goes_on", PROFILER, {"inside"}),
        ("goes_on", ["--delay", "2", "--duration", "0.5"], {"later"}),
    ],
)
def test_the_report_comes_when_the_window_closes_and_the_program_goes_on(lab, scenario, flags, kernels):
    command = [lab.executable, "run", *flags, "-o", "run.kt", "--json", "run.json", "--"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        command + lab.command("long_job", scenario), cwd=lab.folder, env=lab.environment, **pipes
    ) as job:
        assert any("the program goes on" in line for line in job.stderr)
        report = json.loads((lab.folder / "run.json").read_text())
        again = json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)
        (lab.folder / "stop").touch()
        assert job.communicate(timeout=TIMEOUT) == ("told to stop\n", "")
    assert job.returncode == 0
    assert {kernel["name"] for kernel in report["kernels"]} == kernels
    assert "lost-gpu-records" not in {note["kind"] for note in report["notes"]}
    assert again["kernels"] == report["kernels"] and again["notes"] == report["notes"]
    assert list(lab.logs.iterdir()) == []


@pytest.mark.parametrize("opening", range(10, 20))
def test_wherever_a_window_opens_right_timers_draw_no_error_and_a_wrong_one_does(lab, opening):
    lab.environment["OPENING"] = str(opening)
    right = lab.run("long_job", "right_timers", flags=PROFILER)
    assert right.findings == []
    assert {timer["verdict"] for timer in right.report["timers"]} == {"right"}

    wrong = lab.run("long_job", "wrong_timer", flags=PROFILER)
    assert [(finding["rule"], finding["confidence"]) for finding in wrong.findings] == [
        ("timer-misses-gpu-work", "likely")
    ]
    assert wrong.places("timer-misses-gpu-work") == [marked("long_job", "stop")]


def test_a_wait_that_may_be_for_earlier_work_is_not_judged(lab):
    run = lab.run("long_job", "waits_for_earlier_work", flags=PROFILER)
    assert run.findings == []
    assert "before the window" in run.wait_at(marked("long_job", "for_earlier_work"))["message"]


def test_kernels_left_over_from_before_a_window_are_not_its_own(lab):
    run = lab.run("long_job", "opens_behind_a_backlog", flags=PROFILER)
    assert (run.kernel_counts, run.summary["kernels"]) == ({"inside": 1}, 1)


def test_a_loops_wait_is_judged_by_its_other_runs(lab):
    run = lab.run("long_job", "waits_in_a_loop", flags=PROFILER)
    assert run.places("redundant-sync") == [marked("long_job", "in_loop")]
    assert run.findings[0]["fix"].startswith("move it after the loop")


def test_the_size_limit_stops_the_recording_and_not_the_program(lab):
    run = lab.run_unharmed("long_job", "many_launches", flags=["--max-size", "2"])
    assert 1000 < run.summary["kernels"] < 200_000
    assert "--max-size" in run.notes["recording-stopped"]
    assert run.recording.stat().st_size < 2_000_000


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--delay", "-1"], "--delay"),
        (["--duration", "0"], "--duration"),
        (["--duration", "soon"], "--duration"),
        (["--max-size", "0"], "--max-size"),
        (["--range", "step", *PROFILER], "--range"),
        (["--delay", "1", "--watch-memory"], "--watch-memory"),
        ([*PROFILER, "--try-fixes"], "--try-fixes"),
    ],
)
def test_a_window_that_makes_no_sense_is_refused_before_the_program_runs(lab, flags, words):
    done = lab.kerntime("run", *flags, "--", *lab.command("long_job", "many_launches"))
    assert_refused(done, words)
    assert done.stdout == ""
