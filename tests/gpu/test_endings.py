"""On a real driver, the report comes whatever becomes of the program, or of kerntime."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import programs
import pytest
from programs import ROOT, Program

ENDINGS = Program("endings", ROOT / "tests/gpu/programs/endings.cu", ("-g", "-arch=native"))
PROGRAMS = [ENDINGS]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("abort", 128 + signal.SIGABRT),
        ("kill", 128 + signal.SIGKILL),
        ("_exit", 7),
        ("throw", 0),
        ("fork", 0),
        ("exec", 0),
    ],
)
def test_a_program_gets_its_report_however_it_ends(run, built, ending, status):
    done = run(built / "endings", ending)
    assert done.returncode == status
    programs.check_labels(ENDINGS, done.report)
    assert done.report["summary"]["kernels"] == (4 if ending == "exec" else 2)
    assert done.report["summary"]["kernel_ns"] > 0


def test_a_kernels_crash_is_named(run, built):
    report = run(built / "endings", "fault").report
    assert any("illegal address" in note["message"] for note in report["notes"])
    crash, wait = programs.faults_in(report)
    assert (crash["rule"], wait["rule"]) == ("kernel-crashed", "redundant-sync")
    assert "nullptr" in crash["source"]


@contextmanager
def awaiting(kerntime, built, logs):
    """kerntime, in a group of its own with a program that has made all its calls."""
    command = [kerntime, "run", "--json", "-", "--", built / "endings", "await"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(logs)}, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interrupted_run_gets_its_report_and_leaves_no_log(kerntime, built, tmp_path, number):
    with awaiting(kerntime, built, tmp_path) as process:
        os.killpg(process.pid, number)
        report = json.loads(process.communicate(timeout=60)[1])
    assert process.returncode == 128 + number
    programs.check_labels(ENDINGS, report)
    assert report["summary"]["kernel_ns"] > 0 and list(tmp_path.iterdir()) == []


def test_the_logs_of_a_killed_kerntime_are_recovered_with_their_gpu_times(kerntime, built, tmp_path):
    with awaiting(kerntime, built, tmp_path):
        pass
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    report = json.loads(subprocess.check_output([kerntime, "report", "--json", "-"], cwd=tmp_path, env=variables))
    programs.check_labels(ENDINGS, report)
    assert report["summary"]["kernels"] == 2 and report["summary"]["kernel_ns"] > 0
