"""--mine, and programs that are wholly installed."""

import json
import sys

import pytest
import pythons
from live_harness import assert_refused, place

ENGINE = """import time
import torch

def serve():
    x = torch.Tensor(3000)
    for _ in range(12):
        (x @ x).item()
        time.sleep(0.002)

def measure():
    x = torch.Tensor(30_000)
    start = time.perf_counter()
    x @ x
    print(time.perf_counter() - start)
    x.item()
"""
WAIT, TIMER = ("hidden-sync", ("engine.py", 7)), ("timer-misses-gpu-work", ("engine.py", 14))


@pytest.fixture
def lab(lab):
    package = lab.folder / "env/site-packages/my_server"
    package.mkdir(parents=True)
    (package / "engine.py").write_text(ENGINE)
    (package / "__main__.py").write_text("from . import engine\nengine.serve()\nengine.measure()\n")
    (lab.folder / "main.py").write_text("from my_server import engine\nengine.serve()\nengine.measure()\n")
    pythons.add_packages(lab).environment["PYTHONPATH"] += f":{package.parent}"
    return lab


def found(report):
    return sorted((each["rule"], place(each)) for each in report["findings"])


def test_a_packages_lines_stand_under_the_users(lab):
    run = lab.record(sys.executable, "main.py")
    assert run.findings == []
    (line,) = (each for each in run.report["lines"] if each["line"] == 2)
    assert (place(line["packages"][0]), line["packages"][0]["launches"]) == (("engine.py", 7), 12)
    assert "in engine.py:7" in run.text


def test_a_wait_in_each_step_of_a_packages_trainer_is_laid_to_its_caller(lab):
    step = "        y = x @ x\n" * 8 + "        y.item()\n"
    trainer = "import torch\ndef fit():\n    x = torch.Tensor(100)\n    for _ in range(12):\n" + step
    (lab.folder / "env/site-packages/my_server/trainer.py").write_text(trainer)
    (lab.folder / "fit.py").write_text("from my_server import trainer\ntrainer.fit()\n")
    (finding,) = (each for each in lab.record(sys.executable, "fit.py").findings if each["rule"] == "hidden-sync")
    assert place(finding) == ("fit.py", 2) and "trainer.py" in finding["message"]


@pytest.mark.parametrize(
    "name",
    [
        "my_server",
        "my-server",
        "my_server.engine",
        "env/site-packages/my_server/",
        "./env",
        "env/site-packages/my_server/engine.py",
    ],
)
def test_a_package_or_folder_can_count_as_the_users(lab, name):
    run = lab.record(sys.executable, "main.py", flags=["--mine", name])
    assert found(run.report) == [WAIT, TIMER]
    assert "(x @ x).item()" in run.text and run.summary["complete"] and "unused-mine" not in run.notes
    assert json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)["findings"] == run.findings


def test_a_name_that_matches_nothing_gets_a_note(lab):
    run = lab.record(sys.executable, "main.py", flags=["--mine", "my_serv", "--mine", "torch.nothing"])
    assert [note["kind"] for note in run.report["notes"]] == ["unused-mine"] * 2
    assert run.findings == []


def test_a_recording_can_be_read_with_a_package_as_the_users_but_for_its_timers(lab):
    lab.record(sys.executable, "main.py")
    report = json.loads(lab.kerntime("report", "--mine", "my_server", "run.kt", "--json", "-").stdout)
    assert found(report) == [WAIT]
    assert "mine-afterwards" in [note["kind"] for note in report["notes"]] and not report["summary"]["complete"]


def test_a_wholly_installed_program_gets_findings_and_no_all_clear_on_its_timers(lab):
    run = lab.record(sys.executable, "-m", "my_server")
    assert found(run.report) == [WAIT] and "(x @ x).item()" in run.text
    assert "--mine" in run.notes["installed-program"] and not run.summary["complete"]


def test_a_native_library_can_count_as_the_users(lab):
    (lab.folder / "native.py").write_text(f"""from ctypes import *
import torch
torch.Tensor(1).item()
CDLL("libcuda.so.1").cuModuleGetFunction(byref(kernel := c_void_p()), None, b"step")
CDLL({lab.environment["INSTALLED_PLUGIN"]!r}).plugin_launch(kernel)
""")
    for flags, file in [([], "native.py"), (["--mine", "libinstalled"], "plugin.cpp")]:
        lines = lab.record(sys.executable, "native.py", flags=flags).report["lines"]
        assert [place(each)[0] for each in lines if each["launches"]] == [file]


@pytest.mark.parametrize(
    ("name", "words"), [("", "neither"), ("a b", "neither"), ("*", "neither"), ("/", "whole system")]
)
def test_a_name_that_can_be_neither_is_refused(lab, name, words):
    assert_refused(lab.kerntime("run", "--mine", name, "--", "true"), words)
