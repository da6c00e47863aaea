"""A CUDA project that gets the library through CMake, built outside the checkout, times its kernels."""

import json
import os
import subprocess

import pytest
from programs import ROOT

WAYS = {
    "find_package": "find_package(kerntime 0.1 REQUIRED)",
    "FetchContent": f'include(FetchContent)\nFetchContent_Declare(kerntime SOURCE_DIR "{ROOT}")\n'
    "FetchContent_MakeAvailable(kerntime)",
}


def prefix_of(build_dir, folder):
    if not (build_dir / "cmake_install.cmake").exists():
        return build_dir
    subprocess.run(["cmake", "--install", build_dir, "--prefix", folder], check=True)
    return folder


@pytest.mark.parametrize("way", WAYS)
def test_the_project_times_a_kernel_of_known_length(build_dir, tmp_path, way):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(user CXX CUDA)\n{WAYS[way]}\n"
        f'add_executable(user "{ROOT}/tests/gpu/programs/library_user.cu")\n'
        "target_link_libraries(user kerntime::kerntime)\n"
    )
    found_in = [f"-Dkerntime_ROOT={prefix_of(build_dir, tmp_path / 'prefix')}"] if way == "find_package" else []
    subprocess.run(["cmake", "-S", ".", "-B", "b", *found_in], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "b", "--target", "user", f"-j{os.cpu_count()}"], cwd=tmp_path, check=True)
    results = {each["name"]: each for each in json.loads(subprocess.check_output(tmp_path / "b/user"))["results"]}
    assert results["side stream"]["net_ns"] == pytest.approx(50_000, abs=2000)
