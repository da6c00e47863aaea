"""A real training loop, eager, compiled and on two ranks: it learns the same, and planted faults are found."""

import functools
import importlib.util
import subprocess
import sys
from pathlib import Path

import programs
import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")

SCRIPT = Path(__file__).parent / "programs/train.py"
MODES = {
    "eager": (sys.executable, SCRIPT),
    "compiled": (sys.executable, SCRIPT, "compiled"),
    "two_ranks": (sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", SCRIPT),
}


def line_of(mark):
    (line,) = (n for n, text in enumerate(SCRIPT.read_text().splitlines(), 1) if text.endswith(f"# @{mark}"))
    return line


def found(done, severity):
    return [(each["rule"], each["line"]) for each in done.report["findings"] if each["severity"] == severity]


@functools.cache
def untraced_losses(mode):
    return subprocess.run(MODES[mode], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("mode", MODES)
def test_the_losses_are_the_same_and_there_is_no_error(run, mode):
    losses = untraced_losses(mode)
    done = run(*MODES[mode])
    assert done.stdout == losses and losses.count(",") == 23
    assert found(done, "error") == []
    assert done.report["summary"]["processes"] == (2 if mode == "two_ranks" else 1)


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_a_wrong_timer_is_found_on_its_line(run, mode):
    assert found(run(*MODES[mode], "wrong_timer"), "error") == [("timer-misses-gpu-work", line_of("wrong_timer"))]


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_an_item_at_every_step_is_found_on_its_line(run, mode):
    assert ("hidden-sync", line_of("item")) in found(run(*MODES[mode], "item"), "warning")


@pytest.mark.parametrize("mode", MODES)
def test_a_slow_loader_outranks_the_item(run, mode):
    done = run(*MODES[mode], "item", "slow_loader")
    assert found(done, "warning")[0] == ("gpu-starved", line_of("after_loading"))
    assert found(done, "error") == []


def test_each_rank_gets_a_file_and_their_equal_findings_are_one(run, kerntime, tmp_path):
    (tmp_path / "job").mkdir()
    run(*MODES["two_ranks"], "wrong_timer", output="job")
    assert len(list((tmp_path / "job").glob("*-rank[01]-*.kt"))) == 2
    findings = programs.report_on(kerntime, tmp_path / "job")["findings"]
    errors = [(each["rule"], each["line"], each["ranks"]) for each in findings if each["severity"] == "error"]
    assert errors == [("timer-misses-gpu-work", line_of("wrong_timer"), [0, 1])]
