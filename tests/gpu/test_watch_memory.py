"""--watch-memory names early accesses and settles waits, and the program behaves as it does alone."""

import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import ROOT, Program

GUARDED = Program("guarded", ROOT / "tests/gpu/programs/guarded.cu", ("-std=c++17", "-g", "-arch=native"))
PROGRAMS = [GUARDED]
EARLY = ["download", "overwrite", "mapped", "managed", "registered"]
CORRECT = [
    "untouched",
    "unaligned",
    "files",
    "handler",
    "handler_stack",
    "workers",
    "deaf_workers",
    "neighbours",
    "host_function",
    "halves",
]
SCENARIOS = [*EARLY, *CORRECT, "crash"]
VERDICTS = {"needed": ["needed"], "kept": ["needed", "unjudged"], "redundant": ["redundant"]}


def labelled(label, scenario):
    lines = enumerate(GUARDED.source.read_text().splitlines(), 1)
    return [n for n, line in lines if scenario in "".join(re.findall(rf"// {label}: (.*)", line)).split()]


def errors_in(report):
    return [(finding["rule"], finding["line"]) for finding in report["findings"] if finding["severity"] == "error"]


@pytest.fixture(scope="module")
def runs(kerntime, built):
    """Futures of each scenario's run alone and watched. These verdicts rest on order, so runs may share the GPU."""

    def run_both(scenario):
        command, path = [built / GUARDED.name, scenario], built / f"{scenario}.json"
        watch = [kerntime, "run", "--watch-memory", "--json", path, "--"]
        alone = subprocess.run(command, capture_output=True, text=True, timeout=60)
        watched = subprocess.run([*watch, *command], capture_output=True, text=True, timeout=60)
        assert path.exists(), watched.stderr
        watched.report = json.loads(path.read_text())
        return alone, watched

    with ThreadPoolExecutor(4) as pool:
        return {scenario: pool.submit(run_both, scenario) for scenario in SCENARIOS}


@pytest.mark.parametrize("scenario", [*EARLY, *CORRECT])
def test_the_program_prints_what_it_does_alone(runs, scenario):
    alone, watched = runs[scenario].result()
    assert alone.returncode == 0 and "sum:" in alone.stdout, alone.stdout + alone.stderr
    assert (watched.returncode, watched.stdout) == (0, alone.stdout), watched.stderr


@pytest.mark.parametrize("scenario", EARLY)
def test_an_early_access_is_named_on_its_line(runs, scenario):
    _, watched = runs[scenario].result()
    (line,) = labelled("early", scenario)
    assert errors_in(watched.report) == [("missing-sync", line)], watched.stderr


@pytest.mark.parametrize("scenario", CORRECT)
def test_a_correct_program_has_no_error(runs, scenario):
    _, watched = runs[scenario].result()
    assert watched.report["summary"]["kernels"] > 0
    assert errors_in(watched.report) == [], watched.stderr


@pytest.mark.parametrize("scenario", CORRECT)
def test_a_wait_may_go_only_if_the_host_touches_nothing_that_it_protects(runs, scenario):
    _, watched = runs[scenario].result()
    verdicts = {wait["line"]: wait["verdict"] for wait in watched.report["waits"]}
    allowed = {line: VERDICTS[label] for label in VERDICTS for line in labelled(label, scenario)}
    assert allowed
    for line, choices in allowed.items():
        assert verdicts.get(line) in choices, f"line {line}\n{watched.stderr}"
    advised = [finding["line"] for finding in watched.report["findings"] if finding["rule"] == "redundant-sync"]
    assert advised == labelled("redundant", scenario), watched.stderr


@pytest.mark.parametrize(("scenario", "on_its_stack"), [("handler", 0), ("handler_stack", 1)])
def test_the_programs_own_handler_gets_its_own_fault_and_no_other(runs, scenario, on_its_stack):
    _, watched = runs[scenario].result()
    assert f"faults: 1, on its stack: {on_its_stack}, still installed: 1" in watched.stdout


def test_a_real_crash_still_kills_the_program(runs):
    alone, watched = runs["crash"].result()
    assert (alone.returncode, watched.returncode) == (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert watched.stdout == alone.stdout == "about to crash\n"
    assert errors_in(watched.report) == []
