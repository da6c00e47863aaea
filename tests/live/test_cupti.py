"""GPU records where CUPTI is free, and every rule that needs only order where it is not."""

import platform
from pathlib import Path

import pytest
from live_harness import marked

CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
COUNTS_CYCLES = platform.machine() == "x86_64" and CLOCK_SOURCE.exists() and CLOCK_SOURCE.read_text() == "tsc\n"
WITHOUT_CUPTI = {
    "switched_off": ({"KERNTIME_CUPTI": "none"}, "KERNTIME_CUPTI"),
    "absent": ({"KERNTIME_CUPTI": "missing/libcupti.so"}, "missing/libcupti.so"),
    "another_library": ({"KERNTIME_CUPTI": "libm.so.6"}, "cuptiGetVersion"),
    "older": ({"STAND_IN_CUPTI_VERSION": "16"}, "has version 16"),
    "newer": ({"STAND_IN_CUPTI_VERSION": "140000"}, "has version 140000"),
    "refused": ({"STAND_IN_CUPTI_TAKEN": "1"}, "MULTIPLE_SUBSCRIBERS"),
}


@pytest.fixture(params=WITHOUT_CUPTI)
def why_no_cupti(request, lab):
    variables, why = WITHOUT_CUPTI[request.param]
    lab.environment.update(variables)
    return why


def test_a_gpu_record_has_its_launchs_name_and_shape(lab):
    shapes = "SELECT name, grid_x, grid_y, grid_z, block_x, block_y, block_z FROM kernel_list"
    assert lab.run("timed", "right").query(shapes) == [("scale", 64, 2, 1, 256, 1, 1)]


def test_gpu_times_are_put_on_the_hosts_clock(lab):
    times = "SELECT c.enter_ns, k.start_ns, c.exit_ns FROM kernel_list k JOIN call_list c ON c.id = k.call"
    ((enter, start, leave),) = lab.run("timed", "right").query(times)
    tolerance = 10_000_000
    assert enter - tolerance < start < leave + tolerance


def ways_back(lab):
    """For each sampled launch: the time before its return path, that path's length, and the time after it."""
    return lab.run("work", "many_threads").query(
        """SELECT a.start_ns - c.enter_ns, a.end_ns - a.start_ns, c.exit_ns - a.end_ns
           FROM activities a JOIN call_list c ON c.id = a.call
           JOIN enumerations k ON (k.field, k.value) = ('activities.kind', a.kind) WHERE k.name = 'probe_cost'"""
    )


@pytest.mark.skipif(not COUNTS_CYCLES, reason="cycles are not counted")
def test_a_sample_of_launches_is_timed_from_cuptis_last_callback_to_the_return(lab):
    lab.environment["STAND_IN_CUPTI_DELAY"] = "20000"
    samples = ways_back(lab)
    assert 0 < len(samples) <= 8000 / 31
    for before, length, after in samples:
        assert min(before, length) > 19_000
        assert after == 0


def test_without_cupti_no_return_path_is_timed(lab):
    lab.environment["KERNTIME_CUPTI"] = "none"
    assert ways_back(lab) == []


def test_without_cupti_a_wrong_timer_is_still_found(lab, why_no_cupti):
    run = lab.run("timed", "timer_without_wait")
    assert run.places("timer-misses-gpu-work") == [marked("timed", "early_stop")]
    assert run.findings[0]["cost_ns"] is None


def test_without_cupti_a_needless_wait_is_still_found(lab, why_no_cupti):
    assert lab.run("timed", "needless_wait").places("redundant-sync") == [marked("timed", "needless_wait")]


def test_without_cupti_gpu_times_are_null_and_the_report_says_why(lab, why_no_cupti):
    run = lab.run("timed", "right")
    (kernel,) = run.report["kernels"]
    (timer,) = run.report["timers"]
    assert (kernel["name"], kernel["count"]) == ("scale", 1)
    assert [run.summary["kernel_ns"], kernel["execution_ns"], kernel["queue_ns"], timer["gpu_ns"]] == [None] * 4
    assert why_no_cupti in run.notes["no-gpu-times"]
    assert "no problems" not in run.text


@pytest.mark.parametrize("when", ["from_the_start", "midway"])
def test_the_programs_own_profiler_gets_cupti_and_order_is_still_checked(lab, when):
    run = lab.run_unharmed("profiler", when)
    assert run.stdout == "kernels profiled: 1\n"
    assert run.places("timer-misses-gpu-work") == [marked("profiler", "early_stop")]
    assert "own profiler" in run.notes["no-gpu-times"]
    assert not run.summary["complete"]


def test_gpu_times_from_before_the_program_took_cupti_are_kept(lab):
    kernels = lab.run("profiler", "midway").report["kernels"]
    assert {kernel["name"]: kernel["execution_ns"] is not None for kernel in kernels} == {
        "earlier": True,
        "profiled": False,
    }
