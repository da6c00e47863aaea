"""bench --why and compare --why. bench/causes.py scores the causes of many more kernels."""

import sys

import pytest
from programs import ROOT, Program

SLOW = ROOT / "tests/cases/figures/slow_kernels.cu"
PROGRAMS = [
    Program("without_lines", SLOW, ("-arch=native",)),
    Program("q4_abort_flag", ROOT / "examples/q4_abort_flag.cu", ("-g", "-lineinfo")),
]


def test_the_fourth_questions_pair_differs_by_the_read_of_the_flag(report, built):
    kernels = ("--kernel", "count_unless_aborted", "--against", "count")
    (pair,) = report("compare", "--why", *kernels, built / "q4_abort_flag")["results"]
    print(pair["because"])
    assert pair["verdict"] == "faster" and pair["a"]["why"][0]["cause"] == "host-memory"
    assert "host's memory at q4_abort_flag.cu:" in pair["because"] and "costs each block" in pair["because"]


def test_without_line_tables_it_gives_the_cause_and_says_how_to_get_lines(report, built):
    document = report("bench", "--why", "--no-counters", "--kernel", "tile_rows", "--", built / "without_lines")
    (first, *_), notes = document["results"][0]["why"], [note["message"] for note in document["notes"]]
    assert (first["cause"], first["line"]) == ("bank-conflicts", None)
    assert any("-lineinfo" in note for note in notes)


def test_tritons_kernels_have_lines(report):
    pytest.importorskip("triton")
    script = ROOT / "tests/gpu/programs/triton_kernels.py"
    lines = script.read_text().splitlines()
    results = report(
        "bench", "--why", "--no-counters", "--kernel", "read_columns|add_one", "--", sys.executable, script
    )
    firsts = [each["why"][0] for each in results["results"]]
    assert len(firsts) == 2 and all(f"cause: {each['cause']}" in lines[each["line"] - 1] for each in firsts)
