"""kerntime does no harm to PyTorch, which brings its own CUPTI and its own profiler."""

import importlib.util
import sys

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")

SCRIPT = """
import contextlib, sys, torch
x = torch.zeros(1024, device="cuda")
profiler = torch.profiler.profile() if sys.argv[1] == "profile" else contextlib.nullcontext()
with profiler:
    for _ in range(20):
        x += 1
    torch.cuda.synchronize()
if sys.argv[1] == "profile":
    print("profiled", sum(event.device_type.name == "CUDA" for event in profiler.events()))
print("result", x[0].item())
"""


def test_a_scripts_kernels_are_recorded_and_nothing_is_blamed_on_libraries(run):
    done = run(sys.executable, "-c", SCRIPT, "plain")
    assert done.stdout == "result 20.0\n"
    assert done.report["summary"]["kernels"] == 21 and done.report["summary"]["kernel_ns"] > 0
    assert done.report["findings"] == []


def test_torch_profiler_wins_and_the_calls_are_still_recorded(run):
    done = run(sys.executable, "-c", SCRIPT, "profile")
    assert done.stdout == "profiled 20\nresult 20.0\n"
    assert done.report["summary"]["kernels"] == 21
    assert any("stepped aside" in note["message"] for note in done.report["notes"])
