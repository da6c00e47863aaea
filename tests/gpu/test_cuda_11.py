"""A program on CUDA 11.8's runtime, which scripts/test puts in build/cuda."""

import os
import subprocess

import programs
import pytest
from programs import CUDA_11, WITH_CUDA_11

pytestmark = pytest.mark.skipif(not CUDA_11.exists(), reason="there is no build/cuda/11.8")


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    return programs.build_against_cuda_11(tmp_path_factory.mktemp("programs"))


def check(done):
    assert done.returncode == 0 and "runtime: 11080" in done.stdout, done.stdout + done.stderr
    programs.check_labels(WITH_CUDA_11, done.report)
    assert done.report["summary"]["complete"] and done.report["summary"]["kernel_ns"] > 0


def test_its_mistakes_are_found_on_their_lines(run, executable):
    check(run(executable))


def test_they_are_also_found_with_the_cupti_of_that_version(run, executable):
    capabilities = subprocess.check_output(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    if max(map(float, capabilities.split())) > 9.0:
        pytest.skip("this GPU is newer than CUPTI 11.8")
    check(run(executable, env={**os.environ, "KERNTIME_CUPTI": str(CUDA_11 / "cuda_cupti/lib/libcupti.so.11.8")}))
