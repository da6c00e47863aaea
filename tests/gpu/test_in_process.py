"""A block, a test and a notebook's cell on a real GPU, with PyTorch."""

import json
import os
import subprocess
import sys

import pytest

pytest.importorskip("torch")

SET_UP = """import time
import kerntime, torch
a = torch.ones(8192, 8192, device="cuda")
(a @ a).sum().item()
"""
WRONG_TIMER = ["start = time.perf_counter()", "a @ a", "elapsed = time.perf_counter() - start"]


@pytest.fixture
def environment(build_dir):
    paths = [str(build_dir.resolve() / "lib/kerntime/python"), os.environ.get("PYTHONPATH", "")]
    return os.environ | {"PYTHONPATH": ":".join(filter(None, paths))}


def test_pytest_lays_a_mistake_to_its_test_and_line(environment, tmp_path):
    clean = ["with kerntime.check() as report: a @ a", "report.assert_no_wait()", "report.assert_no_finding()"]
    tests = {"test_timed": WRONG_TIMER, "test_clean": clean}
    text = "".join("\n    ".join([f"def {name}():", *lines]) + "\n" for name, lines in tests.items())
    (tmp_path / "test_model.py").write_text(SET_UP + text)
    command = [sys.executable, "-m", "pytest", "-p", "kerntime.pytest_plugin", "--kerntime-fail-on", "warning"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert "1 failed, 1 passed" in done.stdout and "test_model.py:8: error: this timer stops" in done.stdout


def test_a_cell_gets_its_mistake_on_its_line(environment, tmp_path):
    pytest.importorskip("ipykernel")
    from notebooks import notebook, run_cell

    with notebook(tmp_path, environment) as (client, _):
        run_cell(client, SET_UP)
        shown = run_cell(client, "\n".join(["%%kerntime", *WRONG_TIMER]))["display_data"]
    assert "In[2]:4: error: this timer stops" in shown


def test_bench_under_run_agrees_with_itself_and_leaves_the_rules_on(run, environment, tmp_path):
    bench = "b = a[:4096].clone(); r = kerntime.bench(lambda: b.add_(1)); print([r.median_ns, int(r.by_events)])"
    (script := tmp_path / "script.py").write_text(SET_UP + "\n".join([bench, *WRONG_TIMER, "a.sum().item()"]))
    alone, _ = json.loads(subprocess.check_output([sys.executable, script], env=environment, timeout=300))
    done = run(sys.executable, script, env=environment)
    assert json.loads(done.stdout) == [pytest.approx(alone, rel=0.03), 0]
    errors = [(each["rule"], each["line"]) for each in done.report["findings"] if each["severity"] == "error"]
    assert errors == [("timer-misses-gpu-work", 8)]
    assert not {"no-gpu-times", "lost-gpu-records"} & {note["kind"] for note in done.report["notes"]}
