"""On a real driver, a gate sees through polls and new environments, and passes ordinary PyTorch."""

import os
import sys

import pytest
from programs import ROOT, Program

PROGRAMS = [Program("polls", ROOT / "tests/gpu/programs/polls.cu", ("-g", "-arch=native"))]
GATE = ["--fail-on", "error"]

TRAINING = """
import sys, torch
from torch.utils.data import DataLoader
torch.multiprocessing.set_sharing_strategy(sys.argv[1])
step = torch.compile(lambda x: (x * x + 1).sum()) if sys.argv[2] == "compiled" else torch.sum
loader = DataLoader(torch.ones(64, 8), batch_size=8, num_workers=2, pin_memory=True, persistent_workers=True)
print(sum(step(batch.cuda()) for batch in loader).item())
"""


@pytest.mark.parametrize("before", [[], ["env", "-i", f"LD_LIBRARY_PATH={os.environ.get('LD_LIBRARY_PATH', '')}"]])
def test_the_timer_after_long_polling_is_found(run, built, before):
    done = run(*before, built / "polls", options=[*GATE, "--max-size", "2"])
    assert done.returncode == 3, done.stderr
    assert "timer-misses-gpu-work" in [finding["rule"] for finding in done.report["findings"]]
    assert done.report["summary"]["kernel_ns"] > 0


@pytest.mark.parametrize("way", [("file_descriptor", "compiled"), ("file_system", "eager")], ids="-".join)
def test_loader_workers_and_compilers_do_not_fail_a_gate(run, tmp_path, way):
    pytest.importorskip("triton")
    (tmp_path / "train.py").write_text(TRAINING)
    caches = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor"), "TRITON_CACHE_DIR": str(tmp_path / "triton")}
    done = run(sys.executable, tmp_path / "train.py", *way, options=GATE, env=os.environ | caches)
    assert done.returncode == 0, done.stderr
    assert done.report["summary"]["kernels"] > 0
