"""--watch-memory's rerun, on the simulator and its Sanitizer API."""

import subprocess
from pathlib import Path

import pytest
from live_harness import WATCH, marked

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
