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
def test_the_losses_are_the_same_and_there_is_no_finding(run, mode):
    losses = untraced_losses(mode)
    done = run(*MODES[mode])
    assert done.stdout == losses and losses.count(",") == 23
    assert programs.faults_in(done.report) == [] and done.report["summary"]["complete"], done.stderr
    assert done.report["summary"]["processes"] == (2 if mode == "two_ranks" else 1)


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_watching_memory_finds_no_race(run, mode):
    done = run(*MODES[mode], options=("--watch-memory",))
    assert done.stdout == untraced_losses(mode) and found(done, "error") == [], done.stderr


@pytest.mark.parametrize("mode", MODES)
def test_a_wrong_timer_and_an_item_at_every_step_are_found_on_their_lines(run, mode):
    done = run(*MODES[mode], "wrong_timer", "item")
    assert found(done, "error") == [("timer-misses-gpu-work", line_of("wrong_timer"))]
    assert ("hidden-sync", line_of("item")) in found(done, "warning")


@pytest.mark.parametrize("mode", MODES)
def test_a_slow_loader_outranks_the_item(run, mode):
    done = run(*MODES[mode], "item", "slow_loader")
    assert found(done, "warning") == [("gpu-starved", line_of("loading")), ("hidden-sync", line_of("item"))]
    assert found(done, "error") == []


def test_inside_torchrun_each_rank_leaves_a_file_and_their_equal_findings_are_one(kerntime, tmp_path):
    recorder = ("--no-python", kerntime, "run", "-o", tmp_path / "job", "--", sys.executable)
    subprocess.run([*MODES["two_ranks"][:-1], *recorder, SCRIPT, "wrong_timer"], capture_output=True, check=True)
    assert len(list((tmp_path / "job").iterdir())) == 2
    findings = programs.report_on(kerntime, tmp_path / "job")["findings"]
    errors = [(each["rule"], each["line"], each["ranks"]) for each in findings if each["severity"] == "error"]
    assert errors == [("timer-misses-gpu-work", line_of("wrong_timer"), [0, 1])]
