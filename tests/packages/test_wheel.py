"""The wheel, installed in a fresh virtual environment outside the checkout."""

import json
import os
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture(params=[["kerntime"], ["python", "-m", "kerntime"]], ids=["script", "module"])
def command(request, venv):
    return [venv / "bin" / request.param[0], *request.param[1:]]


@pytest.fixture
def execute(tmp_path):
    def run(*words, **variables):
        environment = {"PATH": os.defpath} | variables
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", timeout=60)

    return run


@pytest.fixture
def live(build_dir):
    if not (build_dir / "tests/live").exists():
        pytest.skip("needs a CUDA toolkit")
    return build_dir / "tests/live"


def test_one_wheel_serves_every_python_and_holds_each_file_once(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "-py3-none-" in wheel.name
    assert {"kerntime/py.typed", "kerntime/bin/kerntime"} <= set(names)
    assert [name for name in names if name.endswith(("__init__.py", "libkerntime.so"))] == ["kerntime/__init__.py"]


def test_the_command_the_module_and_the_wheel_have_one_version(execute, command, venv, wheel):
    version = wheel.name.split("-")[1]
    assert execute(*command, "--version").stdout == f"kerntime {version}\n"
    assert execute(venv / "bin/python", "-c", "import kerntime; print(kerntime.__version__)").stdout == f"{version}\n"


def test_report_reads_a_recording_and_gives_its_status(execute, command):
    done = execute(*command, "report", TESTS / "recordings/q5_columns.kt", "--fail-on", "error")
    assert done.returncode == 3 and "[timer-misses-gpu-work]" in done.stdout


def test_run_names_the_line(execute, command, live, tmp_path):
    stand_ins = {"LD_LIBRARY_PATH": live / "driver", "KERNTIME_CUPTI": live / "cupti/libcupti.so"}
    done = execute(*command, "run", "--json", "out.json", "--", live / "timed", "timer_without_wait", **stand_ins)
    assert done.returncode == 0, done.stderr
    (finding,) = json.loads((tmp_path / "out.json").read_text())["findings"]
    assert finding["rule"] == "timer-misses-gpu-work"
    assert (TESTS / "live/programs/timed.cpp").read_text().splitlines()[finding["line"] - 1].endswith("@early_stop")


def test_the_module_measures(execute, venv, live):
    done = execute(
        venv / "bin/python",
        "-Bc",
        "import framework, kerntime; print(kerntime.bench(lambda: framework.launch(1000), warm=True).net_ns)",
        PYTHONPATH=TESTS / "live/python",
        FRAMEWORK=live / "python/liblive_framework.so",
        LD_LIBRARY_PATH=live / "simulator",
        KERNTIME_CUPTI=live / "cupti/libcupti.so",
    )
    assert done.stdout == "1000.0\n", done.stderr


def test_the_studies_program_starts(execute, venv, live):
    done = execute(venv / "bin/kerntime", "devices", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 2 and "GPU" in done.stderr and "missing" not in done.stderr


@pytest.mark.parametrize("variables", [{}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}], ids=str)
def test_the_program_finds_no_trace_of_python(execute, command, live, variables):
    program = ["sh", "-c", 'echo "${LC_CTYPE-unset}"; grep ^SigIgn /proc/self/status; exit 7']
    done = execute(*command, "run", "--", *program, **variables)
    assert (done.returncode, done.stdout) == (7, execute(*program, **variables).stdout)


def test_a_signal_to_the_command_reaches_the_program(command, live):
    whole = [*command, "run", "--", "sh", "-c", "echo ready; exec sleep 60"]
    with subprocess.Popen(whole, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM


def test_pytest_finds_the_plugin_and_lays_a_mistake_to_its_test(execute, venv, live, tmp_path):
    test = "def test_it():\n    start = time.time()\n    a @ a\n    print(time.time() - start)"
    (tmp_path / "test_it.py").write_text(f"import time, torch\na = torch.Tensor(60_000)\n{test}")
    done = execute(
        *[venv / "bin/python", "-Bm", "pytest", "--kerntime-fail-on", "error"],
        PYTHONPATH=f"{TESTS}/live/python/site-packages:{Path(pytest.__file__).parents[1]}",
        STAND_IN_TORCH=live / "site-packages/torch/lib/libtorch_cpu.so",
        LD_LIBRARY_PATH=live / "driver",
        KERNTIME_CUPTI=live / "cupti/libcupti.so",
    )
    assert done.returncode == 1 and "test_it.py:6: error: this timer stops" in done.stdout, done.stdout + done.stderr
