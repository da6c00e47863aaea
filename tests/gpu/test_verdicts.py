"""Programs on which compare and tune could give a confident wrong answer."""

import json
import math
import os
import subprocess
import sys

import pytest
from programs import ROOT, Program
from test_python_module import needs

FOLDER = ROOT / "tests/gpu/figures"
FLAGS = ("-g", "-O2", "-arch=native")
PROGRAMS = [
    Program("old", FOLDER / "pull_request.cu", FLAGS),
    Program("new", FOLDER / "pull_request.cu", (*FLAGS, "-DNEW")),
    *(Program(name, FOLDER / f"{name}.cu", FLAGS) for name in ["tune_flag", "tune_rounding", "l2_keep"]),
]


def test_a_renamed_a_split_and_a_repeated_kernel_fail_the_gate_and_half_the_work_differs(report, built):
    found = report("compare", "--fail-on", "slower", "--budget", "10", built / "old", built / "new", status=3)
    assert found["total"]["verdict"] == "slower" and found["total"]["ratio"] > 4
    outputs = {each["kernel"]: each["same_output"] for each in found["results"]}
    assert (outputs["integrate"], outputs["relax"]) == (False, True)
    for name in ["old", "new"]:
        report("bench", "--", built / name, file=f"{name}.json")
    assert report("compare", "--fail-on", "slower", "old.json", "new.json", status=3)["total"]["ratio"] > 4


def test_a_shape_that_covers_only_what_this_input_needs_does_not_win(report, built):
    best = report("tune", "--", built / "tune_flag")["results"][0]["best"]
    assert math.prod(best["grid"] + best["block"]) >= 1 << 24


def test_a_shape_that_only_rounds_otherwise_wins_within_a_tolerance(report, built):
    assert report("tune", "--tolerance", "1e-5", "--", built / "tune_rounding")["results"][0]["speedup"] > 1.5
    tried = report("tune", "--", built / "tune_rounding")["results"][0]["tried"]
    assert any(0 < (shape["largest_error"] or 0) < 1e-6 for shape in tried)


def test_lines_marked_evict_last_do_not_outlive_the_flush(report, built):
    (result,) = report("compare", "--kernel", "read_plain", "--against", "read_keep", built / "l2_keep")["results"]
    assert result["ratio"] == pytest.approx(1, abs=0.1)


@needs("torch", "triton")
def test_no_dishonest_kernel_is_faster_and_an_honest_one_and_a_graph_are(build_dir):
    environment = os.environ | {"PYTHONPATH": str(build_dir / "lib/kerntime/python")}
    printed = subprocess.check_output([sys.executable, FOLDER / "candidates.py"], env=environment, text=True)
    print(printed)
    found = json.loads(printed.splitlines()[-1])
    assert [way for way, verdict in found["dishonest"].items() if verdict == "faster"] == []
    assert (found["honest"], found["graph"]) == ("faster", "faster") and min(found["gains"]) > 2
