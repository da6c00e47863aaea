"""The gains benchmark's arithmetic, on programs and a recorder that state their own figures."""

import importlib
import json

import pytest
from programs import ROOT

PROGRAM = """#!/bin/sh
echo "ready: $$"
while read -r _; do echo "figures: {time}"; done
echo "result: {result}"
"""

# Called as: run -o RECORDING --json REPORT -- PROGRAM
RECORDER = """#!/bin/sh
echo '{report}' > "$5"
exec "$7"
"""


@pytest.fixture
def gains(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("gains")


def row_of(gains, folder, gain_of_a_turn, fixed_result=7):
    gain = gain_of_a_turn and gain_of_a_turn * gains.ROUNDS
    report = {"predicted_gain_ns": gain, "timers": [{"predicted_ns": gain and 190}], "findings": []}
    scripts = {
        "loop": PROGRAM.format(time=1000, result=7),
        "loop_fixed": PROGRAM.format(time=200, result=fixed_result),
        "recorder": RECORDER.format(report=json.dumps(report)),
    }
    for name, text in scripts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return gains.compare(str(folder / "recorder"), folder / "loop", 2, folder)


def test_the_gain_of_a_whole_run_is_shared_among_its_turns(gains, tmp_path):
    row = row_of(gains, tmp_path, 780)
    assert (row.error, row.reading_error) == pytest.approx((0.10, -0.05))


def test_no_prediction_counts_as_no_change(gains, tmp_path):
    row = row_of(gains, tmp_path, None)
    assert (row.error, row.reading_error) == (4, 4)


def test_a_fix_that_changes_the_result_gives_no_figure(gains, tmp_path):
    with pytest.raises(SystemExit, match="fixed 0: result: 8"):
        row_of(gains, tmp_path, 780, fixed_result=8)
