"""Two ranks of a real mpirun on one GPU, with kerntime inside the launcher and outside it."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import programs
import pytest

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and importlib.util.find_spec("mpi4py") and importlib.util.find_spec("cupy")),
    reason="needs mpirun, mpi4py and CuPy",
)

SCRIPT = Path(__file__).parent / "programs/mpi_ranks.py"
AS_ROOT_TOO = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@pytest.mark.parametrize("place", ["inside", "outside"])
def test_the_ranks_share_a_finding_and_keep_their_wait(kerntime, tmp_path, place):
    launcher, recorder = ["mpirun", "-n", "2"], [kerntime, "run", "-o", f"{tmp_path}/job/", "--"]
    command = [*(launcher + recorder if place == "inside" else recorder + launcher), sys.executable, SCRIPT]
    done = subprocess.run(command, env=os.environ | AS_ROOT_TOO, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "8192.0\n"), done.stderr
    (finding,) = programs.faults_in(programs.report_on(kerntime, tmp_path / "job"))
    assert (finding["rule"], finding["ranks"]) == ("timer-misses-gpu-work", [0, 1])
    assert SCRIPT.read_text().splitlines()[finding["line"] - 1].endswith("@wrong_timer")
