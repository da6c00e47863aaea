"""Recording a part of a run, with the real driver, CUPTI and NVTX."""

import importlib.util
import sys

import pytest
from mounts import with_an_empty_disk_at
from programs import ROOT, Program

LONG_JOB = Program("long_job", ROOT / "tests/gpu/programs/long_job.cu", ("-g", "-arch=native"))
PROGRAMS = [LONG_JOB]
STOP = 1 + next(n for n, line in enumerate(LONG_JOB.source.read_text().splitlines()) if "the timer's end" in line)
WINDOWS = {
    "profiler_calls": (["--profiler-calls"], 300, [10]),
    "range": (["--range", "part"], 300, [20]),
    "time": (["--delay", "3", "--duration", "0.3"], 4000, range(1, 400)),
}


def errors_in(done):
    return [(each["rule"], each["line"]) for each in done.report["findings"] if each["severity"] == "error"]


@pytest.mark.parametrize("timer", ["right", "wrong"])
@pytest.mark.parametrize("window", WINDOWS)
def test_a_window_holds_just_its_steps_and_only_a_wrong_timer_is_an_error(run, built, window, timer):
    options, steps, kernels = WINDOWS[window]
    done = run(built / LONG_JOB.name, timer, str(steps), options=options)
    assert (done.returncode, done.stdout) == (0, "1 0\n")
    assert done.report["summary"]["kernels"] in kernels and done.report["summary"]["kernel_ns"] > 0
    assert errors_in(done) == ([("timer-misses-gpu-work", STOP)] if timer == "wrong" else [])


def test_the_size_limit_stops_the_recording_and_not_the_program(run, built):
    done = run(built / LONG_JOB.name, "right", "4000", options=["--max-size", "1"])
    assert (done.returncode, done.stdout) == (0, "1 0\n")
    assert done.report["summary"]["kernels"] < 4000 and errors_in(done) == []
    assert "recording-stopped" in {note["kind"] for note in done.report["notes"]}


def test_a_full_disk_stops_the_recording_and_not_the_program(run, built, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    done = run(built / LONG_JOB.name, "right", "4000", before=[*with_an_empty_disk_at(logs), "env", f"TMPDIR={logs}"])
    assert (done.returncode, done.stdout) == (0, "1 0\n")
    assert 0 < done.report["summary"]["kernels"] < 4000 and errors_in(done) == []
    (stopped,) = (note for note in done.report["notes"] if note["kind"] == "recording-stopped")
    assert "No space left" in stopped["message"]


SCRIPT = """
import torch
x = torch.zeros(1 << 24, device="cuda")
for step in range(30):
    if step == 10:
        torch.cuda.profiler.start()
    if step == 15:
        torch.cuda.profiler.stop()
    with torch.cuda.nvtx.range(f"step {step}"):
        x += 1
print(x[0].item())
"""


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize(("options", "kernels"), [(["--profiler-calls"], 5), (["--range", "step 20"], 1)])
def test_pytorch_opens_a_window(run, options, kernels):
    done = run(sys.executable, "-c", SCRIPT, options=options)
    assert done.stdout == "30.0\n" and done.report["summary"]["kernels"] == kernels
