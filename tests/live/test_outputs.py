"""The report's forms, the exit status, and the installed tree."""

import json
import os
import pty
import shutil
from contextlib import suppress

import pytest
from live_harness import PROBE, marked

ESCAPE = "\x1b["


def report_on_terminal(lab):
    reader, terminal = pty.openpty()
    lab.kerntime("run", "--", *lab.command("timed", "timer_without_wait"), stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(reader, "rb", buffering=0) as screen, suppress(OSError):  # a terminal ends with EIO
        while more := screen.read(4096):
            shown += more
    assert b"timer-misses-gpu-work" in shown
    return shown.decode()


def test_a_program_with_no_cuda_call_never_reads_as_no_problems(lab):
    run = lab.record("true")
    assert run.status == 0
    assert "no CUDA call" in run.text
    assert "no problems" not in run.text
    assert not run.summary["complete"]


def test_a_program_that_launches_nothing_never_reads_as_no_problems(lab):
    run = lab.run("work", "no_kernel")
    assert "no-kernels" in run.notes
    assert "no problems" not in run.text


def test_blocking_launches_never_read_as_no_problems(lab):
    lab.environment["CUDA_LAUNCH_BLOCKING"] = "1"
    run = lab.run("timed", "right")
    assert "launch-blocking" in run.notes
    assert "no problems" not in run.text


@pytest.mark.parametrize(
    ("scenario", "severity", "status"),
    [
        ("timer_without_wait", "error", 3),
        ("timer_without_wait", "warning", 3),
        ("needless_wait", "error", 0),
        ("needless_wait", "warning", 3),
        ("right", "warning", 0),
    ],
)
def test_fail_on_gives_3_for_a_finding_of_that_severity_or_worse(lab, scenario, severity, status):
    run = lab.kerntime("run", "-o", "run.kt", "--fail-on", severity, "--", *lab.command("timed", scenario))
    report = lab.kerntime("report", "run.kt", "--fail-on", severity)
    assert (run.returncode, report.returncode) == (status, status)


def test_the_programs_own_failure_outranks_fail_on(lab):
    script = ["sh", "-c", '"$@"; exit 7', "sh", *lab.command("timed", "timer_without_wait")]
    done = lab.kerntime("run", "--fail-on", "error", "--", *script)
    assert "timer-misses-gpu-work" in done.stderr
    assert done.returncode == 7


def test_json_to_a_dash_takes_the_reports_place_on_stderr(lab):
    done = lab.kerntime("run", "--json", "-", "--", *lab.command("timed", "right"))
    assert done.stdout == "cuMemcpyDtoH_v2\n"
    assert json.loads(done.stderr)["schema"] == 1


def test_a_terminal_gets_colour(lab):
    assert ESCAPE in report_on_terminal(lab)


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_a_terminal_can_decline_colour(lab, name, value):
    lab.environment[name] = value
    assert ESCAPE not in report_on_terminal(lab)


def test_a_pipe_gets_no_colour(lab):
    assert ESCAPE not in lab.run("timed", "timer_without_wait").text


@pytest.mark.parametrize(
    ("program", "scenario"),
    [
        ("timed", "timer_without_wait"),
        ("timed_stripped", "needless_wait"),
        ("work", "ranges"),
        ("process", "fork_and_exec"),
        ("profiler", "midway"),
        ("endings", "SIGKILL"),
    ],
)
def test_report_repeats_the_run_with_neither_program_nor_driver(lab, program, scenario):
    shutil.copy(lab.built / program, lab.folder)
    run = lab.record(f"./{program}", scenario)
    (lab.folder / program).unlink()
    lab.environment.clear()
    assert lab.kerntime("report", "run.kt").stdout == run.text
    assert json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout) == run.report


def test_existing_outputs_are_replaced_by_complete_ones(lab):
    for name in ("run.kt", "run.json"):
        (lab.folder / name).write_text("old " * 100_000)
    run = lab.run("timed", "right")
    assert run.summary["kernels"] == run.count_calls("launch") == 1


def test_each_run_into_a_folder_gets_a_file_of_its_own(lab):
    for _ in range(2):
        lab.kerntime("run", "-o", "runs/", "--", *lab.command("timed", "right"))
    assert json.loads(lab.kerntime("report", "runs", "--json", "-").stdout)["summary"]["kernels"] == 2


@pytest.mark.parametrize("folder", ["elsewhere", "with a space", "with:colon"])
def test_a_relocated_prefix_uses_its_own_probe(lab, build_dir, folder):
    prefix = lab.folder / folder
    for part in ("bin/kerntime", PROBE):
        (prefix / part).parent.mkdir(parents=True)
        shutil.copy(build_dir / part, prefix / part)
    lab.executable = prefix / "bin/kerntime"
    assert lab.run("timed", "timer_without_wait").places("timer-misses-gpu-work") == [marked("timed", "early_stop")]
    assert str(prefix / PROBE) in lab.record("cat", "/proc/self/maps").stdout


def test_a_link_to_kerntime_finds_the_probe(lab):
    (lab.folder / "link").symlink_to(lab.executable)
    lab.executable = lab.folder / "link"
    assert lab.run("timed", "right").kernel_counts == {"scale": 1}
