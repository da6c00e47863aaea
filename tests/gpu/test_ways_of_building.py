"""The same verdicts however a program reaches CUDA."""

import os
import subprocess

import programs
import pytest
from programs import ROOT, Program

LATE_WAIT = ROOT / "examples/q5_columns_late_wait.cu"
HERE = ROOT / "tests/gpu/programs"
VARIANTS = [
    Program("shared_runtime", LATE_WAIT, ("-g", "-cudart", "shared")),
    Program("per_thread_stream", LATE_WAIT, ("-g", "--default-stream", "per-thread")),
    Program("optimised", LATE_WAIT, ("-O3", "-arch=native")),
    Program("stripped", LATE_WAIT, ("-O2", "-Xlinker", "-s")),
    Program("static_cxx_no_pie", LATE_WAIT, ("-g", "-Xcompiler", "-static-libstdc++,-no-pie")),
    Program("separate_compilation", LATE_WAIT, ("-g", "-rdc=true", "-arch=native")),
    Program("device_debug", LATE_WAIT, ("-g", "-G")),
]
DRIVER_API = Program("driver_api", HERE / "driver_api.cu", ("-g", "-lcuda"))
PROGRAMS = [*VARIANTS, DRIVER_API]
BOTH = ["redundant-sync", "timer-misses-gpu-work"]


def rules_in(report):
    return sorted(finding["rule"] for finding in programs.faults_in(report))


@pytest.mark.parametrize("program", VARIANTS, ids=str)
def test_the_way_of_building_changes_no_verdict(run, built, program):
    done = run(built / program.name)
    assert rules_in(done.report) == ["debug-build"] * ("-G" in program.flags) + BOTH
    assert done.report["summary"]["complete"] and "last gap: 25" in done.stdout
    if "-g" in program.flags:
        assert sorted(finding["line"] for finding in programs.faults_in(done.report)) == [33] * (
            "-G" in program.flags
        ) + [34, 35]


def test_a_driver_api_program_is_judged_on_its_own_lines(run, built):
    programs.check_labels(DRIVER_API, run(built / DRIVER_API.name).report)


def test_without_cupti_the_order_rules_report_with_no_gpu_times(run, built):
    report = run(built / "shared_runtime", env={**os.environ, "KERNTIME_CUPTI": "none"}).report
    assert rules_in(report) == BOTH
    assert [finding["cost_ns"] for finding in report["findings"]] == [None, None]
    assert report["summary"]["kernel_ns"] is None and not report["summary"]["complete"]


def test_a_hidden_gpu_gives_one_line_and_status_2(kerntime, built):
    command = [kerntime, "run", "--", built / "shared_runtime"]
    done = subprocess.run(command, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and "no GPU was found" in done.stderr
