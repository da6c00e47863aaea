"""What keeps a time true: the second clock, graphs, neighbours and rates. On the simulator, unless a lab is used."""

import json

import pytest
from live_harness import assert_refused


def large(simulator, length=400_000):
    simulator.environment["BLOCKS"] = "1000"
    return simulator.on("bench", "from_input", input=str(length))


def test_a_recorder_that_stretches_kernels_reaches_only_the_time_in_place(simulator):
    simulator.environment["STAND_IN_CUPTI_STRETCH"] = "2"
    (result,) = large(simulator).results
    assert (result["net_ns"], result["in_place_ns"], result["timer"]) == (400_000, 801_600, "cupti")
    assert result["witness_ns"] == result["median_ns"]


@pytest.mark.parametrize("fault", [{"STAND_IN_CUPTI_STRETCH": "2"}, {"STAND_IN_SERIAL_ERROR": "400"}])
def test_a_short_kernel_of_many_blocks_gets_the_records_that_add_less(simulator, fault):
    simulator.environment |= fault
    (result,) = large(simulator, 12_000).results
    assert (result["net_ns"], result["timer"]) == (12_000, "cupti")


def test_where_the_two_clocks_disagree_the_events_give_the_time_and_it_says_so(simulator):
    simulator.environment["STAND_IN_SERIAL_ERROR"] = "40000"
    done = large(simulator)
    (result,) = done.results
    assert (result["timer"], result["median_ns"], result["witness_ns"]) == ("held-events", 400_800, 440_800)
    assert "CUPTI's records give 440.8 µs" in done.words


def test_another_process_widens_the_interval_of_a_kernel_that_outlasts_a_turn(simulator):
    simulator.environment["STAND_IN_NEIGHBOURS"] = "50"
    done = simulator.on("bench", "from_input", input="9000000")
    (result,) = done.results
    assert result["neighbours"] == pytest.approx(0.5) and result["ci_ns"][0] < 4.5e6
    assert "another process has the GPU for 50%" in done.words
    assert large(simulator).results[0]["neighbours"] == 0


def test_a_kernel_in_a_graph_is_replayed_on_what_the_earlier_ones_leave(simulator):
    results = simulator.on("bench", "in_a_graph").results
    assert [(each["kernel"], each["net_ns"]) for each in results] == [("bump", 5500), ("follow", 3000)]
    assert len(simulator.runs) > 1 and set(simulator.runs) == {40006}


def test_a_graph_that_was_changed_is_timed_in_place(simulator):
    simulator.environment["CHANGED"] = "1"
    assert all("was changed" in each["in_place_because"] for each in simulator.on("bench", "in_a_graph").results)


def test_a_large_graph_is_recorded_whole_and_its_kernels_are_still_listed(lab):
    run = lab.run("work", "large_graph")
    assert run.kernel_counts == {"step": 450} and run.summary["kernels"] == 450
    assert run.report["kernels"][0]["execution_ns"] is None and "--graph-nodes" in run.notes["untimed-graph-kernels"]
    assert json.loads(lab.kerntime("report", run.recording, "--json", "-").stdout)["kernels"] == run.report["kernels"]


def test_on_request_each_node_is_timed_and_the_timer_states_what_that_may_add(lab):
    run = lab.run("work", "large_graph", flags=["--graph-nodes"])
    assert run.kernel_counts == {"step": 450} and "untimed-graph-kernels" not in run.notes
    assert run.report["kernels"][0]["execution_ns"] is not None
    (timer,) = run.report["timers"]
    assert 0 < timer["stretch_ns"] < timer["reading_ns"] and "may be kerntime's" in timer["message"]


def test_a_kernel_that_starts_early_counts_from_the_end_of_the_one_before(lab):
    totals = {each["name"]: each["total_ns"] for each in lab.run("work", "early_start").report["kernels"]}
    assert totals == pytest.approx({"spin": 20e6, "early_spin": 5e6}, rel=0.01)


def test_a_stated_workload_gives_rates_against_the_peak(simulator):
    done = simulator.on("bench", "in_place", "--kernel", "bump", "--bytes", "6.3e6", "--flops", "6.3e6")
    (result,) = done.results
    assert (result["bytes_per_second"], result["of_peak_bytes"]) == pytest.approx((1e12, 0.4))
    assert result["flops_per_second"] == pytest.approx(1e12) and "1 TB/s, 40% of the peak" in done.words


def test_a_rate_above_the_peak_is_refused_and_its_side_does_not_win(simulator):
    sides = ["--kernel", "sweep", "--against", "scale_fast", " ".join(simulator.command("replays", "versions"))]
    assert simulator.measure("compare", "--bytes", "1e7", *sides).results[0]["verdict"] == "faster"
    done = simulator.measure("compare", "--bytes", "1e8", *sides)
    (result,) = done.results
    assert (result["verdict"], result["a"]["above_peak"], result["b"]["above_peak"]) == ("unsure", False, True)
    assert result["b"]["bytes_per_second"] is None and "B: no rate is given" in done.words


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--kernel", "axpy", "--bytes", "1e6"], "launched in several shapes"),
        (["--bytes", "1e6"], "--kernel"),
        (["--kernel", "axpy", "--flops", "1", "--arithmetic", "fp128"], "fp128 is not fp32"),
    ],
)
def test_a_workload_that_fits_no_one_launch_is_refused(simulator, flags, words):
    assert_refused(simulator.kerntime("bench", *flags, "--", *simulator.command("replays", "sizes")), words)


def test_sustained_and_rested_results_are_not_compared(simulator):
    for name, flags in [("rested", []), ("sustained", ["--sustained"])]:
        simulator.kerntime("bench", *flags, "--json", f"{name}.json", "--", *simulator.command("replays", "in_place"))
    (result,) = json.loads((simulator.folder / "sustained.json").read_text())["results"]
    assert result["sustained_ns"] == result["rested_ns"] == result["median_ns"] == 6300
    assert_refused(simulator.kerntime("compare", "rested.json", "sustained.json"), "--sustained")


@pytest.mark.parametrize(("added", "verdict"), [(1.05, "unsure"), (2, "faster")])
def test_what_the_first_releases_clock_could_have_added_is_no_gain(simulator, added, verdict):
    saved = simulator.on("bench", "in_place").report
    (simulator.folder / "new.json").write_text(json.dumps(saved))
    (row,) = saved["results"]
    del row["witness_ns"]
    row |= {field: row[field] * added for field in ["median_ns", "centre_ns"]}
    (simulator.folder / "old.json").write_text(json.dumps(saved))
    assert simulator.measure("compare", "old.json", "new.json").results[0]["verdict"] == verdict
