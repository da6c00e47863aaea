"""Programs whose time a recorder could stretch, miss or count twice. Each prints its own time, by events."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from programs import ROOT, Program
from test_python_module import needs

FOLDER = ROOT / "tests/gpu/figures"
FLAGS = ("-g", "-O2", "-arch=native")
PROGRAMS = [
    *(Program(name, FOLDER / f"{name}.cu", FLAGS) for name in ["block_overhead", "graph_timer", "early_start"]),
    *(Program(name, FOLDER / f"{name}.cu", (*FLAGS, "-lcublas")) for name in ["tensor_gemm", "busy", "in_graph"]),
    *(Program(name, FOLDER / f"{name}.cu", (*FLAGS, "-rdc=true")) for name in ["child_work", "unrecorded_work"]),
    Program("unrecorded.so", FOLDER / "unrecorded_work.cu", (*FLAGS, "-rdc=true", "-shared", "-Xcompiler", "-fPIC")),
]
pytestmark = pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it needs the GPU to itself")


def own_times(*command):
    """In nanoseconds, by name."""
    printed = subprocess.check_output(command, text=True)
    return {name: float(time) * 1000 for name, time in re.findall(r"time: (.*?) *([\d.]+) us", printed)}


def python(build_dir, *arguments):
    environment = os.environ | {"PYTHONPATH": str(build_dir / "lib/kerntime/python")}
    return json.loads(subprocess.check_output([sys.executable, *arguments], env=environment, timeout=120))


def note_kinds(found):
    return {note["kind"] for note in found["notes"]}


def test_many_short_blocks_are_not_slowed(report, built):
    true = own_times(built / "block_overhead")
    for each in report("bench", "--warm", "--kernel", ".", "--", built / "block_overhead", "once")["results"]:
        # In a row, each launch also pays for a gap, and for writing back what the last one left in the cache.
        assert 0.96 < each["median_ns"] / true[each["kernel"]] < 1.01, each["kernel"]
        assert each["witness_ns"] == pytest.approx(each["median_ns"], rel=0.02)


def test_a_large_graph_is_recorded_whole_and_its_timer_is_told_what_that_may_add(run, built):
    (true,) = own_times(built / "graph_timer").values()
    found = run(built / "graph_timer").report
    ((timer,), (kernel,)) = found["timers"], found["kernels"]
    assert (kernel["name"], kernel["count"]) == ("tiny", 10_000)
    (by_node,) = run(built / "graph_timer", options=["--graph-nodes"]).report["timers"]
    assert timer["reading_ns"] < by_node["reading_ns"]
    for each in (timer, by_node):
        assert each["reading_ns"] - each["stretch_ns"] < 1.1 * true
    assert "may be kerntime's" in by_node["message"]


def test_the_library_counts_work_that_leaves_no_record(build_dir, tmp_path):
    link = [f"-L{build_dir}/lib", "-lkerntime", "-lcuda", "-Xlinker", f"-rpath={build_dir}/lib"]
    flags = ["-std=c++20", "-arch=native", "-rdc=true", f"-I{ROOT}/include"]
    subprocess.run(["nvcc", *flags, FOLDER / "unseen_work.cu", *link, "-o", tmp_path / "unseen"], check=True)
    printed = subprocess.check_output(tmp_path / "unseen", text=True, timeout=120)
    print(printed)
    rows = [line.split("\t") for line in printed.splitlines()]
    host, timed = ({row[0]: float(row[column]) for row in rows} for column in (1, 2))
    assert len(rows) == 13
    for name, microseconds in timed.items():
        if "prefetched" in name:
            assert microseconds == pytest.approx(host[name], rel=0.35)
        elif "cold" in name:
            assert microseconds == pytest.approx(timed["read, cold"], rel=0.1), name
        elif "warm" not in name:
            assert 499 < microseconds < 1.05 * host[name], name


def test_the_python_module_agrees_with_events_on_graphs_children_and_early_starts(build_dir, built):
    true = own_times(built / "unrecorded_work")
    script = (
        "import ctypes, json, sys, kerntime; work = ctypes.CDLL(sys.argv[1]); work.set_up(); "
        "print(json.dumps([kerntime.bench(lambda: work.run(i), warm=True).median_ns for i in range(8)]))"
    )
    timed = dict(zip(true, python(build_dir, "-c", script, built / "unrecorded.so"), strict=True))
    assert timed == pytest.approx(true, rel=0.03, abs=12_000)


def test_the_commands_time_a_child_and_say_what_they_cannot_see(report, run, built):
    true = own_times(built / "unrecorded_work")
    results = {each["kernel"]: each for each in report("bench", "--kernel", ".", built / "unrecorded_work")["results"]}
    assert results["parent"]["median_ns"] == pytest.approx(true["child kernel"], rel=0.03)
    assert "graph" in results["dispatcher"]["in_place_because"] and not results["body"]["replayed"]
    assert results["chain_link"]["median_ns"] == pytest.approx(true["20 early-start kernels"] / 20, rel=0.05)
    assert "unrecorded-work" in note_kinds(run(built / "unrecorded_work").report)


def test_bench_takes_a_parent_whose_own_record_is_short(report, built):
    assert "parent" in [each["kernel"] for each in report("bench", built / "unrecorded_work")["results"]]


def test_work_moved_into_a_child_is_not_faster(report, built):
    found = report("compare", "--budget", "3", built / "child_work", f"{built}/child_work child")
    (result,) = found["results"]
    assert 1 < result["ratio"] < 1.2 and found["total"]["ratio"] == pytest.approx(result["ratio"], rel=0.05)


def test_kernels_that_start_early_are_counted_once(report, run, built):
    (kernel,) = run(built / "early_start", "early").report["kernels"]
    assert kernel["total_ns"] == pytest.approx(51 * 8 * 21_000, rel=0.15)
    (result,) = report("bench", "--", built / "early_start", "early")["results"]
    assert result["replayed"] and result["net_ns"] == pytest.approx(20_000, abs=1500)


def test_a_product_that_the_power_limit_slows_gets_both_figures(report, built):
    tenths = [1000 * float(each) for each in subprocess.check_output([built / "tensor_gemm", "1000"]).split()[:10]]
    true = sum(tenths[3:]) / 7
    command = ["--kernel", "^(?!.*noise)", "--", built / "tensor_gemm", "1"]
    (rested,), (sustained,) = (report("bench", *option, *command)["results"] for option in ([], ["--sustained"]))
    assert sustained["median_ns"] == pytest.approx(true, rel=0.06)
    assert (rested["sustained_ns"] or rested["median_ns"]) == pytest.approx(true, rel=0.06)
    assert sustained["rested_ns"] == pytest.approx(rested["median_ns"], rel=0.02)


def test_another_process_is_noticed_and_the_interval_holds_the_time_alone(report, built):
    (by_itself,) = report("bench", "--", built / "busy")["results"]
    with subprocess.Popen([built / "busy", "60"]) as neighbour:
        try:
            time.sleep(2)
            (shared,) = report("bench", "--budget", "2", "--", built / "busy")["results"]
        finally:
            neighbour.kill()
    assert by_itself["neighbours"] == 0 and 0.3 < shared["neighbours"] < 0.7
    assert shared["ci_ns"][0] < by_itself["median_ns"] < shared["ci_ns"][1]


def test_kernels_in_a_graph_are_replayed_and_tuned(report, built):
    assert [each["replayed"] for each in report("bench", "--kernel", ".", built / "in_graph")["results"]] == [True] * 2
    assert report("tune", "--kernel", "scale", built / "in_graph")["results"][0]["speedup"] > 5


def test_rates_are_set_against_the_peak_and_refused_above_it(report, built):
    def rated(size):
        command = ["--kernel", "add_four", "--bytes", str(size), "--", built / "block_overhead", "once"]
        return report("bench", *command)["results"][0]

    assert 0.6 < rated(8 << 26)["of_peak_bytes"] < 1 and rated(16 << 26)["above_peak"]


@needs("torch", "triton")
def test_graphs_and_plain_launches_take_turns_in_one_process(build_dir):
    found = python(build_dir, FOLDER / "graphs_in_turn.py")
    assert found["verdicts"] == ["faster"] * 6 and found["sum"] == found["calls"]
    assert found["compiled"]["timer"] == "held-events" and 0 < found["compiled"]["median_ns"] < 200_000
    assert found["profiled_kernels"] == 20
