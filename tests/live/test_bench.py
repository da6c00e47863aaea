"""bench on the simulator, where an empty kernel takes 800 ns and a cold cache costs 500."""

import json
import sys

import pytest
import pythons
from live_harness import assert_refused, marked, place


def test_every_sample_gets_the_launchs_own_input_and_a_cold_cache(simulator):
    done = simulator.on("bench", "in_place")
    (result,) = done.results
    assert (result["kernel"], result["grid"], result["block"]) == ("bump", [625, 1, 1], [64, 1, 1])
    assert (result["median_ns"], result["net_ns"], result["ci_ns"]) == (6300, 5500, [6260, 6340])
    assert result["samples"] >= 15 and result["replayed"] and result["sampling_ns"] > 0
    assert place(result) == marked("replays", "launch")
    assert "6.300 µs" in done.stderr


def test_the_program_prints_once_and_every_run_has_its_usual_result(simulator):
    assert simulator.on("bench", "in_place").stdout == "sum 40000\n"
    assert len(simulator.runs) > 1 and set(simulator.runs) == {40000}


def test_a_first_launch_far_shorter_than_the_rest_is_not_the_one_replayed(simulator):
    done = simulator.on("bench", "short_first_launch")
    assert (done.results[0]["net_ns"], done.results[0]["launch"]) == (100_000, 2)
    assert "differ in length" in done.words


def test_a_tracker_gets_google_benchmarks_json_run_after_run(simulator):
    for flags, time in [([], 6300), (["--warm"], 5800)]:
        simulator.on("bench", "in_place", "--google-benchmark", "tracked.json", *flags)
        (row,) = json.loads((simulator.folder / "tracked.json").read_text())["benchmarks"]
        assert (row["name"], row["real_time"], row["time_unit"]) == ("bump/grid:625x1x1/block:64x1x1", time, "ns")


def test_warm_leaves_the_cache_alone(simulator):
    assert simulator.on("bench", "in_place", "--warm").results[0]["net_ns"] == 5000


@pytest.mark.parametrize(("scenario", "net"), [("through_a_pointer", 5500), ("wandering", 5000)])
def test_memory_is_restored_wherever_the_kernel_writes(simulator, scenario, net):
    (result,) = simulator.on("bench", scenario).results
    assert (result["net_ns"], result["ci_ns"][1]) == (net, pytest.approx(net + 800, abs=50))


def test_what_the_gpu_has_no_room_for_is_saved_on_the_host(simulator):
    simulator.environment["STAND_IN_MEMORY"] = "144"
    (result,) = simulator.on("bench", "much_memory").results
    assert 9e6 < result["spilled_bytes"] < 12e6 and result["net_ns"] == 5500
    assert set(simulator.runs) == {40000}


def test_too_little_memory_is_an_error_and_the_time_in_place_is_still_given(simulator):
    simulator.environment["STAND_IN_MEMORY"] = "13"
    done = simulator.on("bench", "much_memory", status=2)
    assert "kerntime: cannot replay bump: too little memory: the GPU does not have 3 MB free" in done.stderr
    assert (done.results[0]["median_ns"], done.results[0]["replayed"]) == (5800, False)


def test_a_result_is_one_kernel_in_one_range_and_minor_ones_are_left_out(simulator):
    done = simulator.on("bench", "several")
    assert [(result["range"], result["launches"], result["net_ns"]) for result in done.results] == [
        ("large", 2, 400_000)
    ]
    assert "Left out: 2 kernels" in done.words
    chosen = simulator.on("bench", "several", "--kernel", r"^st\w+\(").results
    assert [(result["range"], result["net_ns"]) for result in chosen] == [("small", 2000), ("large", 400_000)]


def test_a_kernel_too_long_for_the_budget_is_timed_in_place(simulator):
    done = simulator.on("bench", "long_kernel")
    (result,) = done.results
    assert (result["median_ns"], result["samples"], result["ci_ns"]) == (400_000_000_800, 1, None)
    assert "Give --budget 2201" in done.words


def test_reruns_get_the_first_runs_input(simulator):
    assert simulator.on("bench", "from_input", input="7000\n").results[0]["net_ns"] == 7000


def test_memory_that_another_thread_may_use_is_not_replayed(simulator):
    done = simulator.on("bench", "shared_with_a_thread")
    assert "bump (replays.cpp" in done.words and "timed in place: it is given memory that another thread" in done.words
    assert set(simulator.runs) == {40000}


def test_a_kernel_that_waits_for_the_host_is_timed_in_place_and_the_others_are_replayed(simulator):
    poll, bump = simulator.on("bench", "waits_for_the_host").results
    assert "waits for the host" in poll["in_place_because"] and poll["median_ns"] == 50_800
    assert bump["replayed"] and set(simulator.runs) == {40000}


def test_with_cupti_taken_it_uses_events_and_says_so(simulator):
    simulator.environment["STAND_IN_CUPTI_TAKEN"] = "1"
    done = simulator.on("bench", "in_place")
    (result,) = done.results
    assert (result["timer"], result["median_ns"], result["net_ns"]) == ("events", 8300, 5500)
    assert "These times are from events" in done.words and "Another profiler" in done.words


def test_where_counters_cannot_be_read_it_says_why_and_keeps_the_times(simulator):
    done = simulator.on("bench", "in_place", "--counters")
    assert (done.results[0]["counters"], done.results[0]["net_ns"]) == (None, 5500)
    assert "Counters were not read: the driver keeps them for administrators" in done.words
    assert "NVreg_RestrictProfilingToAdminUsers=0" in done.words and set(simulator.runs) == {40000}


def test_the_programs_own_status_comes_first(simulator):
    simulator.environment["STATUS"] = "7"
    assert simulator.on("bench", "in_place", status=7).results[0]["replayed"]


def test_a_program_with_no_cuda_runs_once_and_the_report_says_so(simulator):
    done = simulator.measure("bench", "--", "sh", "-c", "echo 1 >> runs")
    assert done.results == [] and "no CUDA call" in done.stderr and simulator.runs == [1]


@pytest.mark.parametrize("command", ["bench", "tune"])
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--kernel", "nothing"], "no kernel matches nothing. These ran: step, tiny"),
        (["--kernel", "step("], "--kernel step( is not a regular expression"),
        (["--kernel"], "--kernel needs a pattern after it"),
        (["--budget", "-3"], "-3 is not a number"),
        (["--budget", "nan"], "nan is not a number"),
        (["--json", "/nowhere/out.json"], "cannot write /nowhere/out.json"),
    ],
)
def test_bad_input_gets_one_line(simulator, command, flags, words):
    assert_refused(simulator.kerntime(command, *flags, "--", *simulator.command("replays", "several")), words)


def test_a_driver_that_cannot_replay_still_gives_times_in_place(lab):
    done = lab.kerntime("bench", "--", *lab.command("accepted", "both_mistakes"))
    assert done.returncode == 0 and "timed in place: the NVIDIA driver is too old" in " ".join(done.stderr.split())


def test_the_table_is_sorted_by_share_and_tells_long_templates_apart(simulator):
    done = simulator.measure("bench", "--", *simulator.command("changes", "long_templates"))
    rows = [line.split() for line in done.stderr.splitlines() if "elementwise" in line]
    assert [(row[0], *row[2:4]) for row in rows] == [
        ("elementwise<…MulFunctor…>", "75.0%", "3"),
        ("elementwise<…AddFunctor…>", "25.0%", "1"),
    ]
    assert [(each["share"], each["total_ns"]) for each in done.results] == [(0.25, 10_000), (0.75, 30_000)]


def test_a_backward_kernel_has_the_place_of_its_backward_call(lab):
    pythons.add_packages(lab).kerntime(
        "bench", "--json", "out.json", "--kernel", ".", "--", sys.executable, pythons.SCRIPTS / "backward.py"
    )
    results = json.loads((lab.folder / "out.json").read_text())["results"]
    longest = sorted(results, key=lambda each: -each["total_ns"])[:2]
    assert sorted(each["line"] for each in longest) == [7, 10] and all(each["operator"] for each in longest)
