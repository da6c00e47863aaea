"""doctor, on the simulator, where the kernel of known length takes 800 ns more than it spins."""

import json

import pytest

EVERY_CHECK = ["kerntime", "system", "logs", "environment", "driver", "gpu", "recording", "cupti", "timing"]


def examine(lab, **variables):
    lab.environment.update(variables)
    done = lab.kerntime("doctor", "--json", "doctor.json")
    report = json.loads((lab.folder / "doctor.json").read_text())
    assert done.returncode == (0 if report["passed"] else 3), done.stderr
    assert all(check["message"] in done.stdout for check in report["checks"])
    return {check["name"]: (check["state"], check["message"]) for check in report["checks"]}


def failures(checks):
    return {name: message for name, (state, message) in checks.items() if state == "failed"}


def test_a_sound_machine_passes_and_nothing_is_left_behind(simulator):
    checks = examine(simulator)
    assert list(checks) == EVERY_CHECK and failures(checks) == {}
    assert checks["timing"][1].endswith("took 1.0008 ms")
    assert checks["cupti"][1] == simulator.environment["KERNTIME_CUPTI"]
    assert checks["gpu"][1].startswith("Simulator") and checks["recording"][1].startswith("9 launches")
    assert list(simulator.logs.iterdir()) == []


@pytest.mark.parametrize(
    ("variable", "value", "check", "words"),
    [
        ("STAND_IN_CUDA_VERSION", "11080", "driver", "for CUDA 11.8. kerntime needs one for CUDA 12.0"),
        ("STAND_IN_CUDA_VERSION", "0", "driver", "stub"),
        ("KERNTIME_CUPTI", "missing/libcupti.so", "cupti", "missing/libcupti.so could not be loaded"),
        ("STAND_IN_CUPTI_TAKEN", "1", "cupti", "Another profiler is using it"),
        ("STAND_IN_CUPTI_VERSION", "16", "cupti", "has version 16"),
        ("STAND_IN_CUPTI_VERSION", "140000", "cupti", "has version 140000"),
        ("STAND_IN_CUPTI_STRETCH", "2", "timing", "took 2.0016 ms"),
        ("TMPDIR", "/no/such/folder", "logs", "Set TMPDIR"),
    ],
)
def test_each_fault_fails_its_own_check_and_is_named(simulator, variable, value, check, words):
    failed = failures(examine(simulator, **{variable: value}))
    assert list(failed) == [check] and words in failed[check]


@pytest.mark.parametrize(
    ("variable", "value", "check", "words"),
    [
        ("STAND_IN_CUDA_VERSION", "12020", "driver", "bench, tune and compare need one for CUDA 12.4"),
        ("STAND_IN_CUDA_VERSION", "14000", "driver", "for CUDA 14.0"),
        ("CUDA_LAUNCH_BLOCKING", "1", "environment", "hides wrong timers"),
    ],
)
def test_what_only_limits_kerntime_is_a_warning(simulator, variable, value, check, words):
    checks = examine(simulator, **{variable: value})
    assert checks[check][0] == "warning" and words in checks[check][1] and failures(checks) == {}


def test_a_driver_too_old_for_kerntimes_own_kernels_is_named(simulator):
    checks = examine(simulator, STAND_IN_REFUSES_CODE="1")
    assert "cuModuleLoadData failed" in failures(checks)["gpu"]
    if "CUDA 12." in checks["driver"][1]:
        pytest.skip("no supported driver is older than this toolkit")
    assert "build kerntime with CUDA 12" in failures(examine(simulator, STAND_IN_CUDA_VERSION="12080"))["gpu"]


def test_a_driver_that_finds_no_gpu_is_named(lab):
    assert "no GPU was found" in failures(examine(lab, STAND_IN_NO_DEVICE="1"))["gpu"]
