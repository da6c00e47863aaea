"""--watch-memory's rerun, on the simulator and its Sanitizer API."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from live_harness import TIMEOUT, WATCH, marked

KERNELS = """
__global__ void plain(int** t) { t[0][threadIdx.x] = 1; }
__global__ void other(int** t) { t[1][threadIdx.x] = t[0][threadIdx.x]; }
__global__ void fenced(int** t) { t[0][1] = 1; __threadfence(); t[0][0] = 1; }
__global__ void textured(int** t) { t[0][0] = tex1Dfetch<int>(t[1][0], 0); }
"""


@pytest.fixture(scope="module")
def cubin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "kernels.cu").write_text(KERNELS)
    subprocess.run(["nvcc", "-cubin", "-arch=sm_90", "kernels.cu"], cwd=folder, check=True)
    return folder / "kernels.cubin"


@pytest.fixture
def gpu(simulator, built, cubin):
    simulator.environment |= {"KERNTIME_SANITIZER": str(built / "simulator/libcuda.so.1"), "STAND_IN_CUBIN": str(cubin)}
    return simulator


def test_a_race_between_kernels_has_both_lines_and_the_bytes(gpu):
    run = gpu.run("two_streams", "read_after_write", flags=WATCH)
    assert run.places("missing-sync") == [marked("two_streams", "second")]
    (finding,) = (each for each in run.findings if each["rule"] == "missing-sync")
    assert f":{marked('two_streams', 'first')[1]}) writes the same 512 bytes" in finding["detail"]
    assert finding["confidence"] == "certain" and "cudaStreamWaitEvent()" in finding["fix"]
    assert "writes the same 512 bytes" in " ".join(gpu.kerntime("report", "run.kt").stdout.split())


def test_a_race_is_found_though_the_rerun_launches_in_another_order(gpu):
    run = gpu.run("two_streams", "in_another_order_each_time", flags=WATCH)
    assert run.places("missing-sync") == [marked("two_streams", "either")]
    (finding,) = (each for each in run.findings if each["rule"] == "missing-sync")
    assert "writes the same 1,024 bytes" in finding["detail"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_first_run_outlasts_a_stop_during_the_rerun(gpu, number):
    script = '"$@"; if [ -n "$KERNTIME_RERUN" ]; then touch .nv/again; sleep 100; fi'
    program = ["sh", "-c", script, "sh", *gpu.command("two_streams", "read_after_write")]
    words = [gpu.executable, "run", *WATCH, "-o", "run.kt", "--", *program]
    options = {"cwd": gpu.folder, "env": gpu.environment, "stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, start_new_session=True, **options) as process:
        while not (gpu.folder / ".nv/again").exists():
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, number)
        process.communicate(timeout=TIMEOUT)
    saved = [] if number == signal.SIGKILL else ["run.kt"]
    report = json.loads(gpu.kerntime("report", *saved, "--json", "-").stdout)
    assert len(list(gpu.folder.glob("*.kt"))) == 1
    assert report["summary"]["kernels"] == 2 and report["summary"]["kernel_ns"] > 0
    assert not report["summary"]["complete"]


def test_without_the_option_a_note_names_it(gpu):
    run = gpu.run("two_streams", "read_after_write")
    assert "--watch-memory" in run.notes["shared-pointer"] and not run.places("missing-sync")
    assert len(gpu.runs) == 1


@pytest.mark.parametrize("scenario", ["shared_reads", "atomics", "interleaved", "same_values"])
def test_work_whose_order_cannot_matter_is_clean(gpu, scenario):
    run = gpu.run("two_streams", scenario, flags=WATCH)
    assert not run.places("missing-sync") and run.summary["complete"], run.text
    assert len(gpu.runs) == 2


def test_a_program_whose_order_is_not_in_doubt_runs_once(gpu):
    assert gpu.run("two_streams", "waited_for", flags=WATCH).summary["complete"]
    assert len(gpu.runs) == 1


@pytest.mark.parametrize(
    ("scenario", "setting", "kind", "words"),
    [
        ("with_fences", {}, "signalling-kernels", "may order themselves"),
        ("with_a_texture", {}, "unwatched-kernels", "1 launch that nothing orders"),
        ("read_after_write", {"STAND_IN_REFUSES_PATCHES": "14"}, "unwatched-kernels", "SANITIZER_ERROR_NOT_SUPPORTED"),
        ("read_after_write", {"KERNTIME_SANITIZER": "absent.so"}, "unwatched-kernels", "could not be loaded"),
        ("read_after_write", {"KERNTIME_SANITIZER": "none"}, "unwatched-kernels", "is set to none"),
    ],
)
def test_what_cannot_be_watched_is_neither_a_race_nor_clean(gpu, scenario, setting, kind, words):
    gpu.environment |= setting
    run = gpu.run("two_streams", scenario, flags=WATCH)
    assert words in run.notes[kind]
    assert not run.places("missing-sync") and not run.summary["complete"]


@pytest.mark.skipif(Path("/usr/local/cuda/compute-sanitizer").exists(), reason="the toolkit's own comes first")
def test_the_api_is_found_where_pip_puts_it(gpu):
    folder = gpu.folder / "env/lib/python3.12/site-packages/nvidia/cu13/lib"
    folder.mkdir(parents=True)
    (folder / "libsanitizer-public.so").symlink_to(gpu.environment.pop("KERNTIME_SANITIZER"))
    gpu.environment["PATH"] = f"{gpu.folder}/env/bin"
    assert gpu.run("two_streams", "read_after_write", flags=WATCH).places("missing-sync")
