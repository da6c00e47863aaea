"""Verdicts on recordings made on a real GPU."""

import json
import re
import shutil
import sqlite3
import statistics
import subprocess
from contextlib import closing

import programs
import pytest
from programs import RECORDINGS


def is_scored(finding, program):
    return finding["severity"] != "note" or (finding["rule"], finding["line"]) in program.labels


@pytest.mark.parametrize(
    "program", programs.CASES + programs.NEEDED_WAITS + programs.PLAIN_CASES + programs.SCRIPTS, ids=str
)
def test_a_labelled_program_gets_exactly_its_labels(report, program):
    programs.check_labels(program, report(program.name))


@pytest.mark.parametrize("program", programs.TIMERS, ids=str)
def test_a_timer_gets_its_labels_whatever_small_losses_it_holds(report, program):
    found = report(program.name)
    programs.check_labels(
        program, found | {"findings": [each for each in found["findings"] if is_scored(each, program)]}
    )


@pytest.mark.parametrize("program", programs.COMPRESSED["losses"], ids=str)
def test_a_loss_gets_exactly_its_labels(report, program):
    programs.check_labels(program, report(program.name))


@pytest.mark.parametrize("program", programs.COMPRESSED["mended"], ids=str)
def test_a_mended_loss_is_clean(report, program):
    programs.check_labels(program, report(f"mended/{program}"))


@pytest.mark.parametrize("program", programs.COMPRESSED["planted"], ids=str)
def test_a_planted_loss_is_on_the_first_screen(printed, program):
    ((rule, line),) = program.labels
    screen = printed(f"planted/{program}").splitlines()[:24]
    assert any(each.startswith(f"{program.source.name}:{line}: ") and each.endswith(f"[{rule}]") for each in screen)


def test_the_step_of_a_jax_loop_is_not_that_of_the_threads_which_copy_for_it(report):
    assert report("planted/noise_made_by_numpy")["steps"]["count"] > 60


def test_a_step_that_moves_managed_pages_back_and_forth_is_bound_by_that(report):
    assert report("planted/managed_rows_touched_by_turns")["steps"]["bound"] == "copies"


def test_copies_are_set_against_the_rate_of_the_link(report):
    largest = max(report("planted/snapshots_into_a_vector")["copies"], key=lambda each: each["bytes"])
    pcie_5_by_16 = 63e9
    assert largest["of_link"] == pytest.approx(largest["bytes"] / largest["gpu_ns"] * 1e9 / pcie_5_by_16, rel=0.01)


@pytest.mark.parametrize("program", programs.COMPRESSED["races"], ids=str)
def test_a_race_gets_exactly_its_labels(report, program):
    programs.check_labels(program, report(f"races/{program}"))


def test_unordered_kernels_with_one_pointer_get_no_all_clear(report):
    found = report("races/streams_add_atomically")
    (note,) = found["notes"]
    assert note["kind"] == "shared-pointer" and "atomically.cu:16" in note["message"]
    assert not found["summary"]["complete"]


@pytest.mark.parametrize("name", ["allocation_in_loop", "pageable_copy_fills_timer"])
def test_a_gain_is_near_that_of_the_fix_which_the_program_times_next(report, name):
    found = report(name)
    slow, mended = (timer["reading_ns"] - timer["probe_ns"] for timer in found["timers"])
    assert found["findings"][0]["predicted_gain_ns"] == pytest.approx(slow - mended, rel=0.15)


def test_fp32_products_get_a_note_and_tf32_ones_none(report):
    def lines(name):
        return [each["line"] for each in report(name)["findings"] if each["rule"] == "tensor-cores-unused"]

    assert (lines("gain_of_the_last_wait"), lines("batch_of_one_latency")) == ([9], [])


@pytest.mark.parametrize("program", programs.EXAMPLES_WITH_LINES + programs.PLAIN_EXAMPLES, ids=str)
def test_an_example_gets_its_verdicts_with_and_without_lines(report, program):
    programs.check_example(program, report(program.name))


def test_no_gpu_timestamp_in_any_recording_contradicts_the_order_model(kerntime):
    summary = programs.report_on(kerntime, RECORDINGS)["summary"]
    assert summary["processes"] == len(programs.RECORDED) + 1  # one case starts a second process
    assert summary["order_contradictions"] == 0


@pytest.mark.parametrize("suffix", ["", ".plain"])
class TestTheFiveQuestions:
    def test_the_wait_between_two_launches_has_a_cost(self, report, suffix):
        [finding] = report("q1_two_launches" + suffix)["findings"]
        assert finding["cost_ns"] > 0 and finding["fix"].startswith("remove")

    def test_the_wait_before_the_timer_stops_is_needed(self, report, suffix):
        waits = [wait for wait in report("q2_replace_waited" + suffix)["waits"] if wait["explicit"]]
        assert [(wait["verdict"], wait["waits_for"]) for wait in waits] == [("needed", "swap_value")] * 2

    def test_the_timer_round_the_host_loop_measured_launching(self, report, suffix):
        assert [timer["verdict"] for timer in report("q3_repeat" + suffix)["timers"]] == ["launching"]
        assert [timer["verdict"] for timer in report("q3_repeat_fixed" + suffix)["timers"]] == ["right"]

    def test_the_result_is_safe_because_the_copy_waits(self, report, suffix):
        wait = report("q5_columns" + suffix)["waits"][-1]
        assert (wait["call"], wait["waits_for"], wait["verdict"]) == ("cudaMemcpy", "column_gap", "implied")
        assert "safe" in wait["message"]


def test_without_lines_a_call_is_named_in_words(text_of):
    assert re.search(r"the first cudaFree in main, after \w+: warning", text_of("scratch_buffer_per_tile.plain"))
    text = text_of("q1_two_launches.plain")
    assert "redundant-sync at the first cudaDeviceSynchronize in main, after add_one" in text
    assert "compile with -g" in text


def test_a_finding_reads_like_a_compilers(text_of):
    assert text_of("q5_columns").startswith(
        "q5_columns.cu:34: error: this timer stops before the GPU work it started has run [timer-misses-gpu-work] "
        "34 | clock_gettime(CLOCK_MONOTONIC, &stop); It read"
    )


def test_the_summary_agrees_with_the_recordings_own_views(report):
    with closing(sqlite3.connect(f"file:{RECORDINGS}/q3_repeat.kt?mode=ro", uri=True)) as database:
        kernels = database.execute("SELECT count(*), sum(duration_ns) FROM kernel_list").fetchone()
    summary = report("q3_repeat")["summary"]
    assert (summary["kernels"], summary["kernel_ns"]) == kernels
    assert (summary["kernels"], summary["copies"], summary["syncs"]) == (1001, 3, 1)


def test_on_a_busy_host_the_gain_of_a_graph_leaves_out_more_than_a_quiet_hosts_recording(report):
    with closing(sqlite3.connect(f"file:{RECORDINGS}/ring_automaton_steps.kt?mode=ro", uri=True)) as database:
        loop = "SELECT enter_ns, exit_ns, duration_ns FROM call_list c JOIN kernel_list k ON k.call = c.id"
        launches = sorted(database.execute(loop))[1:]
        first, last = launches[0][0], launches[-1][1]
        slow_paths = """SELECT sum(end_ns - start_ns) FROM activities JOIN enumerations ON value = kind
                        WHERE field = 'activities.kind' AND name = 'probe_cost' AND call IS NULL AND start_ns > ?"""
        recorded = last - first - database.execute(slow_paths, (first,)).fetchone()[0]
    (finding,) = report("ring_automaton_steps")["findings"]
    unrecorded = finding["predicted_gain_ns"] + sum(length for _, _, length in launches)
    launch = statistics.median(leave - enter for enter, leave, _ in launches)
    assert 0.3 < (recorded - unrecorded) / len(launches) / launch < 0.5


def test_a_report_is_the_same_from_any_folder_and_locale(kerntime, tmp_path):
    shutil.copy(RECORDINGS / "q2_replace.kt", tmp_path / "copy.kt")
    elsewhere = subprocess.check_output([kerntime, "report", "copy.kt"], cwd=tmp_path, env={"LC_ALL": "de_DE.UTF-8"})
    assert elsewhere == subprocess.check_output([kerntime, "report", RECORDINGS / "q2_replace.kt"])


def test_equal_findings_of_several_recordings_are_merged(kerntime, tmp_path):
    for name in ("a.kt", "b.kt"):
        shutil.copy(RECORDINGS / "q1_two_launches.kt", tmp_path / name)
    merged = json.loads(subprocess.check_output([kerntime, "report", tmp_path, "--json", "-"]))
    assert [finding["count"] for finding in merged["findings"]] == [2]
    assert merged["summary"]["kernels"] == 4
