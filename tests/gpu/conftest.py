import json
import shutil
import subprocess

import programs
import pytest


@pytest.fixture(scope="session", autouse=True)
def gpu():
    listed = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout
    if not listed or not listed.startswith(b"GPU") or not shutil.which("nvcc"):
        pytest.skip("needs an NVIDIA GPU and nvcc")


@pytest.fixture(scope="module")
def built(request, tmp_path_factory):
    """A folder with the module's PROGRAMS, compiled side by side."""
    folder = tmp_path_factory.mktemp("programs")
    programs.build(request.module.PROGRAMS, folder)
    return folder


@pytest.fixture
def run(kerntime, tmp_path):
    """Runs a command under kerntime, and gives the finished process with its JSON as `.report`.

    The recording stays in the test's folder, so that a failure can be studied with no GPU.
    """

    def run_it(*command, options=(), output="run.kt", before=(), **how):
        path = tmp_path / "report.json"
        whole = [*before, kerntime, "run", "--json", path, "-o", tmp_path / output, *options, "--", *command]
        done = subprocess.run(whole, capture_output=True, text=True, timeout=300, **how)
        assert path.exists(), done.stderr
        done.report = json.loads(path.read_text())
        return done

    return run_it


@pytest.fixture
def report(kerntime, tmp_path):
    """Gives the JSON of a command."""

    def of(command, *arguments, status=0, file="out.json"):
        done = subprocess.run([kerntime, command, "--json", file, *arguments], cwd=tmp_path, timeout=180)
        assert done.returncode == status
        return json.loads((tmp_path / file).read_text())

    return of
