"""A real GPU in an awkward machine: no toolkit, or a driver or CUPTI of another version."""

import os
import shutil
import subprocess
from pathlib import Path

import programs
import pytest
from mounts import with_an_empty_disk_at
from programs import ROOT, Program

LATE_WAIT = Program("late_wait", ROOT / "examples/q5_columns_late_wait.cu", ("-g", "-arch=native"))
PROGRAMS = [LATE_WAIT]
# scripts/test fetches some into build/cuda, and Nsight's tools bring more.
CUPTIS = sorted({*ROOT.glob("build/cuda/*/**/libcupti.so.*"), *Path("/opt/nvidia").glob("**/*-x64/libcupti.so.*")})
DRIVERS = sorted(ROOT.glob("build/cuda/*/**/libcuda.so.1"))


def check_findings(done):
    assert done.returncode == 0 and "last gap: 25" in done.stdout
    assert sorted((fault["rule"], fault["line"]) for fault in programs.faults_in(done.report)) == [
        ("redundant-sync", 35),
        ("timer-misses-gpu-work", 34),
    ]


def why_no_times(done):
    (message,) = (note["message"] for note in done.report["notes"] if note["kind"] == "no-gpu-times")
    return message


def check_times_are_right_or_their_absence_explained(done, usual):
    measured = done.report["summary"]["kernel_ns"]
    if measured is None:
        assert "cupti" in why_no_times(done).lower()
    else:
        assert measured == pytest.approx(usual.report["summary"]["kernel_ns"], rel=0.5)


def test_with_only_the_driver_the_mistakes_are_found_and_cupti_is_asked_for(run, built):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    if toolkit == Path("/usr") or not any(toolkit.rglob("libcupti.so*")):
        pytest.skip("needs a toolkit that has a folder to itself")
    done = run(built / LATE_WAIT.name, before=with_an_empty_disk_at(toolkit))
    check_findings(done)
    assert done.report["summary"]["kernel_ns"] is None and "KERNTIME_CUPTI" in why_no_times(done)


@pytest.mark.parametrize("cupti", CUPTIS, ids=[path.name for path in CUPTIS])
def test_another_cupti_changes_no_finding(run, built, cupti):
    done = run(built / LATE_WAIT.name, env=os.environ | {"KERNTIME_CUPTI": str(cupti)})
    check_findings(done)
    check_times_are_right_or_their_absence_explained(done, run(built / LATE_WAIT.name))


@pytest.mark.parametrize("driver", DRIVERS, ids=[path.resolve().name for path in DRIVERS])
def test_another_driver_changes_no_finding(run, built, driver):
    variables = os.environ | {"LD_LIBRARY_PATH": str(driver.parent)}
    if "last gap: 25" not in subprocess.run(built / LATE_WAIT.name, env=variables, capture_output=True).stdout.decode():
        pytest.skip("this driver cannot run the program here, even without kerntime")
    done = run(built / LATE_WAIT.name, env=variables)
    check_findings(done)
    check_times_are_right_or_their_absence_explained(done, run(built / LATE_WAIT.name))
