"""Gains, and the floor under warnings on lost time, on recordings made on a real GPU."""

import json
import sqlite3
import subprocess
from contextlib import closing

import programs
import pytest
from programs import RECORDINGS

ON_LOST_TIME = {"redundant-sync", "hidden-sync", "launch-bound", "gpu-starved"}
WITH_LOSSES = [
    program
    for program in programs.RECORDED
    if ON_LOST_TIME & {rule for rule, _ in program.labels + programs.EXAMPLES.get(program.source.stem, [])}
]
FIRST_SCREEN = 24  # lines


def time_of_busiest_stream(program):
    """No fix makes a run shorter than this."""
    query = """SELECT sum(duration_ns) AS time FROM kernel_list k JOIN call_list c ON c.id = k.call
               GROUP BY stream ORDER BY time DESC"""
    with closing(sqlite3.connect(f"file:{RECORDINGS}/{program.name}.kt?mode=ro", uri=True)) as database:
        return database.execute(query).fetchone()[0]


@pytest.mark.parametrize("program", WITH_LOSSES, ids=str)
def test_a_gain_is_possible_and_explained_and_sets_the_severity(report, program):
    result = report(program.name)
    findings = [finding for finding in result["findings"] if finding["rule"] in ON_LOST_TIME]
    assert findings
    room = sum(result["summary"]["gpu_time"].values()) - time_of_busiest_stream(program)
    assert (result["predicted_gain_ns"] or 0) <= room
    for finding in findings:
        gain = finding["predicted_gain_ns"] or 0
        assert ("gains more than" in finding["detail"]) == (gain > finding["cost_ns"])
        if finding["severity"] == "warning":
            assert finding["share"] >= 0.02
        else:
            assert finding["share"] < 0.02 or gain < 100_000


@pytest.mark.parametrize(
    ("name", "severities"),
    [
        ("chunked_download_into_vector", ["warning"]),
        ("scratch_buffer_per_tile", ["warning"]),
        ("q3_repeat", ["warning"]),
        ("slow_sensor_feeds_short_kernel", ["warning"]),
        ("loss_item_every_step", ["warning"]),
        ("cupy_oscillators_read_back_each_step", ["warning", "note"]),
        ("filter_chain_with_checks", ["note", "note"]),
        ("oversized_shared_tile_and_spare_wait", ["note"]),
        ("stream_wait_then_device_wait", ["note"]),
        ("q1_two_launches", ["note"]),
    ],
)
def test_a_loss_is_a_warning_only_if_it_is_large(report, name, severities):
    assert [each["severity"] for each in report(name)["findings"] if each["rule"] in ON_LOST_TIME] == severities


@pytest.mark.parametrize("name", ["masked_features_copied_each_batch", "cupy_oscillators_read_back_each_step"])
def test_the_last_wait_is_not_credited_with_overlapping_the_scripts_exit(report, name):
    result = report(name)
    assert result["predicted_gain_ns"] < 1.05 * sum(finding["cost_ns"] or 0 for finding in result["findings"])


def test_no_output_advises_with_a_gain_of_nothing(kerntime, tmp_path, text_of):
    recording = RECORDINGS / "stream_wait_then_device_wait.kt"
    sarif = subprocess.check_output([kerntime, "report", recording, "--sarif", "-"], text=True)
    [result] = [each for each in json.loads(sarif)["runs"][0]["results"] if each["ruleId"] == "redundant-sync"]
    assert result["level"] == "note" and "only a note" in result["message"]["text"]
    assert "Predicted gain" not in sarif + text_of("stream_wait_then_device_wait")


@pytest.mark.parametrize(("name", "status"), [("q1_two_launches", 0), ("scratch_buffer_per_tile", 3)])
def test_only_a_large_loss_fails_a_gate(kerntime, name, status):
    command = [kerntime, "report", RECORDINGS / f"{name}.kt", "--fail-on", "warning"]
    assert subprocess.run(command, capture_output=True).returncode == status


@pytest.mark.parametrize("suffix", ["", ".plain"])
@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("q1_two_launches", ["redundant-sync at", "worth 8.0 µs", "Not needed"]),
        ("q2_replace", ["stops before the GPU work", "leaves most of the GPU empty"]),
        ("q2_replace_waited", ["leaves most of the GPU empty", "It is right"]),
        ("q3_repeat", ["[launch-bound]", "It measured launching"]),
        ("q4_abort_flag", ["includes start-up"]),
        ("q5_columns", ["stops before the GPU work", "the result is safe"]),
        ("q5_columns_late_wait", ["stops before the GPU work", "redundant-sync at", "Not needed"]),
    ],
)
def test_each_of_the_five_questions_is_answered_on_the_first_screen(kerntime, name, suffix, answers):
    text = subprocess.check_output([kerntime, "report", RECORDINGS / f"{name}{suffix}.kt"], text=True)
    screen = " ".join(" ".join(text.splitlines()[:FIRST_SCREEN]).split())
    assert [answer for answer in answers if answer not in screen] == []
