"""The cost benchmarks' arithmetic and their refusals, on programs that state their own figures."""

import importlib
import os
import sys

import pytest
from programs import ROOT

# usage: PLAYER COUNTER_FILE FIGURES...     The nth process to start repeats the nth list of figures.
PLAYER = """
import fcntl, itertools, os, sys
with open(sys.argv[1], "a") as counter:
    fcntl.flock(counter, fcntl.LOCK_EX)
    figures = sys.argv[2:][counter.seek(0, os.SEEK_END)].split(",")
    counter.write("x")
print("ready:", os.getpid(), flush=True)
for figure, _ in zip(itertools.cycle(figures), sys.stdin):
    print("figures:", min(os.sched_getaffinity(0)) if figure == "cpu" else figure, flush=True)
print("recorded", file=sys.stderr)
"""


@pytest.fixture
def turns(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("turns")


def player(counter, *figures):
    return [sys.executable, "-c", PLAYER, str(counter), *figures]


def test_a_rare_slow_turn_is_paid_for_and_one_slow_process_is_not(turns, tmp_path):
    ways = {
        "plain": turns.Way(player(tmp_path / "plain", "100", "100", "900")),
        "recorded": turns.Way(player(tmp_path / "recorded", *["100,100,100,500"] * 3), "recorded"),
    }
    assert turns.added_costs(ways, copies=3) == {"plain": 0, "recorded": 100}


def test_all_ways_share_a_cpu_in_each_round_and_the_rounds_move_on(turns, tmp_path):
    ways = {name: turns.Way(player(tmp_path / name, "cpu")) for name in "ab"}
    (a,), (b,) = turns.play(ways, copies=1).values()
    assert a.figures == b.figures
    assert len(set(a.figures)) == min(turns.ROUNDS, len(os.sched_getaffinity(0)))


def test_a_recorder_that_shows_no_proof_gives_no_figure(turns, tmp_path):
    with pytest.raises(SystemExit, match="did not print 'kernel records'"):
        turns.added_costs({"idle": turns.Way(player(tmp_path / "idle", "1"), "kernel records")}, copies=1)


def test_a_program_that_fails_is_quoted(turns):
    with pytest.raises(SystemExit, match="did not print 'ready:':\nno GPU"):
        turns.added_costs({"broken": turns.Way(["sh", "-c", "echo no GPU >&2"])}, copies=1)
