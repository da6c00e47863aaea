"""bench, tune, compare and the library on a real GPU."""

import json
import os
import subprocess
import sys

import pytest
from programs import ROOT, Program

FOLDER = ROOT / "tests/gpu/programs"
FLAGS = ("-g", "-O2", "-arch=native", "-lcuda")
PROGRAMS = [
    Program("replayed", FOLDER / "replayed.cu", FLAGS),
    Program("poor_shapes", ROOT / "bench/poor_shapes.cu", FLAGS),
    Program("before", FOLDER / "two_versions.cu", FLAGS),
    Program("after", FOLDER / "two_versions.cu", (*FLAGS, "-DCHANGED")),
]
ON_ITS_OWN_INPUT = 100_000  # nanoseconds; on any other, a kernel that bumps takes twice this
ELEMENTS = 1_000_000


@pytest.fixture
def measure(kerntime, tmp_path):
    def results_of(*arguments, **variables):
        command = [kerntime, arguments[0], "--json", "out.json", *arguments[1:]]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, timeout=120
        )
        print(done.stderr)
        assert done.returncode == 0, done.stdout
        report = json.loads((tmp_path / "out.json").read_text())
        assert "rerun-differs" not in [note["kind"] for note in report["notes"]]
        return {result["kernel"]: result for result in report["results"]}

    return results_of


def test_every_kind_of_memory_and_launch_is_replayed_on_its_own_input(measure, built, tmp_path):
    results = measure("bench", "--kernel", ".", "--", built / "replayed", "every_memory")
    assert len(results) == 11 and all(result["replayed"] for result in results.values())
    assert max(result["ci_ns"][1] for result in results.values()) < ON_ITS_OWN_INPUT
    assert (tmp_path / "runs").read_text() == "right\n" * 2


def test_without_cupti_events_give_much_the_same(measure, built):
    command = ("bench", "--kernel", "in_device", "--", built / "replayed", "every_memory")
    exact, rough = measure(*command)["in_device"], measure(*command, KERNTIME_CUPTI="none")["in_device"]
    assert rough["timer"] == "events" and rough["net_ns"] == pytest.approx(exact["net_ns"], abs=1000)


def test_unsafe_launches_are_timed_in_place_with_the_reason(measure, built):
    results = measure("bench", "--kernel", ".", "--", built / "replayed", "unsafe")
    assert results.pop("in_device")["replayed"] and results.pop("in_graph")["replayed"]
    reasons = {
        "polls_volatile": "waits for the host",
        "polls_unannounced": "waits for the host",
        "in_thread": "another thread",
        "uses_heap": "uses malloc",
        "after_heap": "earlier kernel's malloc",
    }
    assert results.keys() == reasons.keys()
    for name, result in results.items():
        assert reasons[name] in result["in_place_because"] and result["median_ns"] > 0


def test_another_threads_work_is_held_and_not_lost(measure, built):
    assert measure("bench", "--kernel", "in_device", "--", built / "replayed", "busy_neighbour")["in_device"][
        "replayed"
    ]


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it needs all of the GPU's memory")
def test_a_nearly_full_gpu_spills_to_the_host(measure, built):
    result = measure("bench", "--kernel", "number", "--", built / "replayed", "nearly_full")["number"]
    assert result["replayed"] and result["spilled_bytes"] > 100e6


def test_tune_accepts_only_shapes_that_do_the_same_work(measure, built):
    results = measure("tune", "--kernel", ".", "--", built / "replayed", "tunable")

    def accepted(name):
        return {shape["grid"][0] * shape["block"][0] for shape in results[name]["tried"] if shape["same_output"]}

    assert min(accepted("fill")) >= ELEMENTS and results["fill"]["speedup"] > 1.2
    assert accepted("unguarded") <= {ELEMENTS}
    assert accepted("unguarded_managed") <= {ELEMENTS}
    assert "changes no byte" in results["idle"]["refused"]
    assert "varies from run to run" in results["total"]["refused"]
    failed = {shape["block"][0]: shape["outcome"] for shape in results["fragile"]["tried"] if not shape["samples"]}
    assert failed == {192: "faulted", 384: "timed-out"} and results["fragile"]["speedup"] > 1.2


def test_a_tolerance_lets_atomic_sums_be_tuned(measure, built):
    result = measure("tune", "--kernel", "total", "--tolerance", "1e-3", "--", built / "replayed", "tunable")["total"]
    assert result["original_varies"] and {shape["same_output"] for shape in result["tried"]} == {True, False}


def test_compare_names_what_differs(measure, built):
    result = measure("compare", "--budget", "5", built / "before", built / "after")["gather"]
    assert result["verdict"] == "slower"
    kinds = {reason.split(":")[0] for reason in result["reasons"]}
    assert kinds >= {"shared memory", "spills and other local memory", "mapped host memory", "machine code differs"}


def test_counters_give_the_traffic_and_what_bounds_each_kernel(measure, built):
    results = measure("bench", "--counters", "--", built / "poor_shapes")
    if results["add_one"]["counters"] is None:
        pytest.skip("counters cannot be read here")
    counters = results["add_one"]["counters"]
    assert counters["dram_read_bytes"] == pytest.approx(40e6, rel=0.05) and counters["l2_bytes"] >= 80e6
    assert counters["sectors_per_request"] == pytest.approx(4) and 0 < counters["achieved_occupancy"] <= 1
    assert counters["instructions"] % (10_000_000 // 32) == 0
    assert "too few threads" in results["swap_value"]["bound"] and "uncoalesced" in results["column_gap"]["bound"]
    reasons = measure("compare", "--counters", built / "before", built / "after")["gather"]["reasons"]
    assert {reason[:10] for reason in reasons} >= {"instructio", "A is bound", "B is bound"}


def test_pytorchs_kernels_are_replayed_and_its_result_holds(measure):
    pytest.importorskip("torch")
    script = "import torch; x = torch.ones(2048, 2048, device='cuda'); x.add_(1); assert (x @ x).max().item() == 8192"
    results = measure("bench", "--kernel", ".", "--", sys.executable, "-c", script)
    assert len(results) >= 3 and all(result["replayed"] for result in results.values())


TRAINING = """
import torch
model = torch.compile(lambda x: (x + 1).relu())
for (batch,) in torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(8, 4096)), 4, num_workers=1):
    result = model(batch.cuda())
torch.save(result, "result.pt")
print("done", file=open("log", "a"))
"""


def test_empty_caches_and_loader_workers_stop_no_rerun_and_the_files_are_one_runs(measure, tmp_path):
    pytest.importorskip("triton")
    caches = {"HOME": str(tmp_path / "home"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor")}
    (tmp_path / "home").mkdir()
    results = measure("bench", "--kernel", "triton", "--", sys.executable, "-c", TRAINING, **caches)
    assert results and not any("cannot be rerun" in (result["in_place_because"] or "") for result in results.values())
    assert (tmp_path / "log").read_text() == "done\n"


def test_a_reruns_failed_calls_do_not_reach_the_drivers_log(measure, built, tmp_path):
    logs = [tmp_path / "recorded.log", tmp_path / "tuned.log"]
    measure("tune", "--kernel", ".", "--budget", "0.001", "--", built / "poor_shapes", CUDA_LOG_FILE=str(logs[0]))
    measure("tune", "--kernel", ".", "--budget", "5", "--", built / "poor_shapes", CUDA_LOG_FILE=str(logs[1]))
    without_rerun, with_rerun = (len(log.read_text().splitlines()) if log.exists() else 0 for log in logs)
    assert with_rerun == without_rerun


def test_the_library_sees_all_streams_and_leaves_out_waits_and_set_up(build_dir, tmp_path):
    link = [f"-L{build_dir}/lib", "-lkerntime", "-Xlinker", f"-rpath={build_dir}/lib"]
    source = FOLDER / "library_user.cu"
    subprocess.run(["nvcc", "-arch=native", f"-I{ROOT}/include", source, *link, "-o", tmp_path / "user"], check=True)
    results = {each["name"]: each for each in json.loads(subprocess.check_output(tmp_path / "user"))["results"]}
    for name, time in {"first call": 10_000, "side stream": 50_000, "waits inside": 50_000}.items():
        assert results[name]["net_ns"] == pytest.approx(time, abs=2000)
    assert results["waits inside"]["span_ns"] > results["waits inside"]["median_ns"]
    assert results["sort"]["kernels"] > 1 and 0.5 < results["copy"]["of_copy_ceiling"] < 1.1
