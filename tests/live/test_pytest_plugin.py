"""A real pytest, with the plugin, on the stand-in for PyTorch."""

import sys
from xml.etree import ElementTree

import pytest
import pythons

TESTS = """import time
import kerntime, torch
a = torch.Tensor(30_000)

def test_timed():
    start = time.perf_counter()
    a @ a
    assert time.perf_counter() - start < 60

def test_looped():
    for _ in range(6):
        (a @ a).item(), time.sleep(0.01)

def test_clean():
    with kerntime.check() as report:
        a @ a
    report.assert_no_wait()

def test_without_gpu():
    print("captured")
"""
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]


@pytest.fixture
def lab(lab, build_dir):
    (lab.folder / "test_model.py").write_text(TESTS)
    (lab.folder / "conftest.py").write_text("with open('imports', 'a') as file: file.write('x')")
    return pythons.add_packages(lab, build_dir / "lib/kerntime/python")


def run(lab, *options):
    return lab.execute([*PYTEST, "-p", "kerntime.pytest_plugin", *options])


def findings_by_test(output):
    found = {}
    for line in output.partition(" kerntime ====")[2].partition("Tests: ")[0].splitlines()[1:]:
        if line.startswith(" "):
            found[next(reversed(found))].append((line.split(": ")[0].rpartition("/")[2], line.rpartition(" ")[2]))
        else:
            found[line.partition("::")[2]] = []
    return found


EXPECTED = {
    "test_timed": [("test_model.py:8", "[timer-misses-gpu-work]")],
    "test_looped": [("test_model.py:12", "[hidden-sync]")],
}


@pytest.mark.parametrize("more", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_findings_are_laid_to_their_tests(lab, more):
    done = run(lab, "--kerntime", "--junitxml", "tests.xml", *more)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert findings_by_test(done.stdout) == EXPECTED
    assert "Tests: 4. Seen to use the GPU: 3." in done.stdout and "captured" not in done.stdout
    cases = ElementTree.parse(lab.folder / "tests.xml").iter("testcase")
    assert {case.get("name") for case in cases if case.find("properties") is not None} == set(EXPECTED)


def test_a_conftest_is_imported_once(lab):
    assert run(lab, "--kerntime").returncode == 0
    assert (lab.folder / "imports").read_text() == "x"


@pytest.mark.parametrize(("severity", "outcome"), [("error", "1 failed, 3 passed"), ("warning", "2 failed, 2 passed")])
def test_a_finding_can_fail_its_test(lab, severity, outcome):
    done = run(lab, "--kerntime-fail-on", severity)
    assert done.returncode == 1 and outcome in done.stdout and "FAILED test_model.py::test_timed" in done.stdout


def test_a_gate_does_not_pass_a_test_that_went_unchecked(lab):
    lab.environment["KERNTIME_CUPTI"] = "none"
    done = run(lab, "--kerntime-fail-on", "error", "-k", "looped or without")
    assert "1 failed, 1 passed" in done.stdout and "not checked: GPU work could not be recorded" in done.stdout


def test_a_tests_own_failure_and_skip_stay_as_they_are(lab):
    more = "def test_fails():\n    test_timed()\n    raise kerntime.Error('mine')\n"
    more += "def test_skips(): __import__('pytest').skip()"
    (lab.folder / "test_model.py").write_text(TESTS + more)
    done = run(lab, "--kerntime-fail-on", "error", "-k", "fails or skips")
    assert "1 failed, 1 skipped" in done.stdout and "kerntime.Error: mine" in done.stdout


def test_mocks_do_not_reach_it_and_ctrl_c_does_not_wait_for_the_gpu(lab):
    (lab.folder / "test_model.py").write_text("""import torch
def test_mocked(monkeypatch):
    for name in ("socket.socket", "json.load", "json.loads", "os.open"): monkeypatch.setattr(name, None)
    torch.Tensor(10) @ None
def test_interrupted():
    torch.Tensor(1_000_000_000) @ None
    raise KeyboardInterrupt""")
    done = run(lab, "--kerntime-fail-on", "error")
    assert done.returncode == 2 and "1 passed" in done.stdout and "Seen to use the GPU: 1." in done.stdout


def test_without_the_option_it_does_nothing_and_a_check_says_how_to_start(lab):
    done = run(lab)
    assert "1 failed, 3 passed" in done.stdout and "pytest --kerntime" in done.stdout
    assert " kerntime ====" not in done.stdout


def test_a_conftest_can_load_it_and_kerntime_run_can_start_it(lab):
    (lab.folder / "conftest.py").write_text("pytest_plugins = ['kerntime.pytest_plugin']")
    assert findings_by_test(lab.execute([*PYTEST, "--kerntime"]).stdout) == EXPECTED
    done = lab.kerntime("run", "--", *PYTEST, "--kerntime")
    assert findings_by_test(done.stdout) == EXPECTED and "timer-misses-gpu-work" in done.stderr


def test_a_script_that_calls_pytest_is_not_run_twice(lab):
    script = (
        "import pytest; print('ran'); raise SystemExit(pytest.main(['-p', 'kerntime.pytest_plugin', '--kerntime']))"
    )
    (lab.folder / "pytest_all.py").write_text(script)
    done = lab.execute([sys.executable, "pytest_all.py"])
    assert (done.returncode, done.stdout.count("ran")) == (4, 1) and "kerntime run --blocks-only" in done.stderr
