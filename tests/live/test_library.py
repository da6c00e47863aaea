"""The public library on the simulator, where an empty kernel takes 800 ns and a cold cache costs 500."""

import csv
import json
import subprocess

import pytest
from live_harness import PROBE_SOURCES, exported_symbols


def printed(simulator, scenario):
    done = simulator.execute(simulator.command("library_user", scenario))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_sweeps_nest_and_rates_are_set_against_the_copy_ceiling(simulator):
    results = json.loads(printed(simulator, "json"))["results"]
    assert [(each["parameters"]["size"], each["median_ns"]) for each in results[::2]] == [
        ("1000", 1000),
        ("2000", 2000),
    ]
    assert results[1]["kernel"] == 'copy size=1000 kind=a "b", c'
    assert (results[0]["bytes_per_second"], results[0]["items_per_second"]) == pytest.approx((1e12, 5e8))
    assert results[0]["of_copy_ceiling"] == pytest.approx(0.5, rel=0.01)


def test_no_csv_cell_is_a_formula_and_a_negative_number_stays_one(simulator):
    text = printed(simulator, "awkward_cells")
    cells = ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'\t=1", "' =1", '\'=T("a",1)', "a;=1", "a\nb", "-1.5e3"]
    rows = list(csv.reader(text.splitlines(keepends=True)))
    assert [row[:2] for row in rows] == [["name", "'=x"]] + [[cell, cell] for cell in cells]
    assert '"a;=1"' in text


def test_a_tracker_gets_a_named_row_for_each_result(simulator):
    rows = json.loads(printed(simulator, "tracked"))["benchmarks"]
    assert [(row["name"], row["real_time"], row["time_unit"]) for row in rows[::2]] == [
        ("copy/size:1000/kind:plain", 1000, "ns"),
        ("copy/size:2000/kind:plain", 2000, "ns"),
    ]
    assert rows[0]["bytes_per_second"] == pytest.approx(1e12) and rows[0]["cpu_time"] >= 1000


def test_csv_and_the_table_hold_the_same(simulator):
    rows = list(csv.DictReader(printed(simulator, "csv").splitlines()))
    assert [(row["size"], row["kind"], row["net_ns"]) for row in rows[1::2]] == [
        ("1000", 'a "b", c', "200"),
        ("2000", 'a "b", c', "1200"),
    ]
    assert 1000 < int(rows[0]["ci_high_ns"]) < 1100
    line = printed(simulator, "table").splitlines()[1]
    assert "1.000 µs" in line and "1 TB/s" in line and "50%" in line and "500 M/s" in line


def test_all_kernels_of_a_call_count_and_the_set_up_does_not(simulator):
    (result,) = json.loads(printed(simulator, "several_kernels"))["results"]
    assert (result["kernels"], result["median_ns"], result["net_ns"]) == (3, 8900, 6500)


def test_a_graph_is_timed_by_events_with_cupti_out_of_the_driver(simulator):
    (result,) = json.loads(printed(simulator, "graph"))["results"]
    assert (result["timer"], result["median_ns"], result["kernels"]) == ("held-events", 31_600, None)


def test_a_short_and_a_long_graph_in_a_stream_are_both_timed_whole(simulator):
    short, long = json.loads(printed(simulator, "graphs_in_a_stream"))["results"]
    assert (short["net_ns"], long["net_ns"]) == pytest.approx((30_000, 500_000), rel=0.01)


def test_work_that_turns_into_a_graph_is_timed_as_one(simulator):
    (result,) = json.loads(printed(simulator, "graph_later"))["results"]
    assert result["timer"] == "held-events" and result["median_ns"] >= 31_600
    assert "first samples ran other kernels" in result["note"]


def test_work_that_leaves_no_record_is_counted_and_the_note_gives_both_clocks(simulator):
    (result,) = json.loads(printed(simulator, "unrecorded"))["results"]
    assert (result["timer"], result["median_ns"], result["witness_ns"]) == ("held-events", 502_800, 2800)
    assert "may leave no record" in result["note"]


def test_with_cupti_taken_it_uses_events_and_says_so(simulator):
    simulator.environment["STAND_IN_CUPTI_TAKEN"] = "1"
    result = json.loads(printed(simulator, "json"))["results"][0]
    assert (result["timer"], result["net_ns"]) == ("events", 200) and "Another profiler" in result["note"]


def test_compare_finds_two_percent(simulator):
    text = printed(simulator, "compare")
    assert "B against A: slower, +2.0%" in text and "output not compared" in text


def test_compare_looks_at_the_outputs_that_it_is_given(simulator):
    lines = [line for line in printed(simulator, "outputs").splitlines() if line.startswith(("B against", "error"))]
    assert lines[0].startswith("B against A: faster") and lines[0].endswith("same output")
    assert float(lines[1].split()[1]) == pytest.approx(1e-12, rel=0.01)
    assert lines[2].startswith("B against A: differs") and lines[3] == "error 3"


def test_each_mistake_throws_its_cause_and_the_next_measurement_works(simulator):
    *errors, last = printed(simulator, "mistakes").splitlines()
    causes = ["gave the GPU no work", "callable is empty", "budget_seconds", "inside another", "its own"]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert last == "1500"


def test_the_command_compares_what_the_library_saved(simulator):
    (simulator.folder / "saved.json").write_text(printed(simulator, "json"))
    assert [each["verdict"] for each in simulator.measure("compare", "saved.json", "saved.json").results] == [
        "same"
    ] * 4


def test_it_exports_only_its_interface(build_dir):
    symbols = exported_symbols(build_dir / "lib/libkerntime.so")
    assert symbols and all(symbol.startswith("_ZN8kerntime2v2") for symbol in symbols)


def test_a_project_can_fetch_it_and_keeps_its_own_settings(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\ninclude(FetchContent)\n"
        f'FetchContent_Declare(kerntime SOURCE_DIR "{PROBE_SOURCES.parents[1]}")\n'
        "FetchContent_MakeAvailable(kerntime)\nadd_executable(user user.cpp)\n"
        "target_link_libraries(user kerntime::kerntime)\n"
    )
    (tmp_path / "user.cpp").write_text("int main() {}\n")
    subprocess.run(["cmake", "-S", ".", "-B", "b", "-G", "Ninja"], cwd=tmp_path, check=True, capture_output=True)
    steps = subprocess.check_output(["ninja", "-C", tmp_path / "b", "-t", "commands", "user"], text=True).splitlines()
    (own,) = (step for step in steps if step.endswith("/user.cpp"))
    assert "/include" in own and "-O" not in own and "-Wall" not in own
    assert "libkerntime.so" in steps[-1] and not (tmp_path / "b/CPackConfig.cmake").exists()
    assert all("-O" in step for step in steps if step.endswith("/sampling/stopwatch.cpp"))


def test_an_installed_copy_is_found_by_cmake_and_names_a_missing_driver(build_dir, tmp_path):
    subprocess.run(["cmake", "--install", build_dir, "--prefix", tmp_path / "first"], check=True, capture_output=True)
    (tmp_path / "first").rename(tmp_path / "moved")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\nset(CMAKE_CXX_STANDARD 17)\n"
        "find_package(kerntime 0.1 REQUIRED)\nadd_executable(user user.cpp)\n"
        "target_link_libraries(user kerntime::kerntime)\n"
    )
    (tmp_path / "user.cpp").write_text(
        "#include <iostream>\n#include <kerntime/kerntime.hpp>\nint main() try { kerntime::time([] {}); }\n"
        "catch (const std::runtime_error& error) { std::cout << error.what(); }\n"
    )
    configure = ["cmake", "-S", ".", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path / 'moved'}"]
    for command in [configure, ["cmake", "--build", "b"]]:
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    said = subprocess.check_output([tmp_path / "b/user"], text=True)
    assert "timing needs a GPU" in said or "gave the GPU no work" in said
