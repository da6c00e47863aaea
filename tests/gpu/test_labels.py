"""The labelled programs and the examples, live."""

import subprocess
import sys

import programs
import pytest

PROGRAMS = programs.EXAMPLES_WITH_LINES + programs.PLAIN_EXAMPLES


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        ("cases", "*.cu"),
        ("cases", "*.py"),
        ("cases/needed_waits", "*"),
        ("cases/timers", "*.cu"),
        ("cases/timers", "*.py"),
        ("cases/losses", "*.*"),
        ("cases/losses/mended", "*"),
        ("cases/races", "*"),
    ],
)
def test_the_labelled_programs_score_perfectly(kerntime, folder, pattern):
    tests = programs.ROOT / "tests"
    done = subprocess.run(
        [sys.executable, tests / "score.py", kerntime, tests / folder, pattern], capture_output=True, text=True
    )
    print(done.stdout.splitlines()[-1])
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if not line.endswith(" ok")]


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_an_example_gets_its_verdicts(run, built, program):
    programs.check_example(program, run(built / program.name).report)
