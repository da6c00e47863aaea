"""What CPack makes, unpacked outside the checkout; or the finished packages in the folder KERNTIME_PACKAGES."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

RECORDING = Path(__file__).parents[1] / "version_1/events.kt"


@pytest.fixture(params=["TGZ", "DEB"])
def prefix(request, build_dir, tmp_path):
    packages = Path(os.environ.get("KERNTIME_PACKAGES", tmp_path)).resolve()
    if request.param == "DEB" and not (shutil.which("dpkg-shlibdeps") and shutil.which("file")):
        pytest.skip("needs dpkg-dev and file")
    if packages == tmp_path:
        command = ["cpack", "--config", build_dir / "CPackConfig.cmake", "-G", request.param, "-B", tmp_path]
        subprocess.run(command, check=True, capture_output=True)
    (moved := tmp_path / "any folder").mkdir()
    if request.param == "TGZ":
        subprocess.run(["tar", "xf", *packages.glob("*.tar.gz"), "-C", moved], check=True)
    else:
        assert "libc6" in subprocess.check_output(["dpkg-deb", "-f", *packages.glob("*.deb"), "Depends"], text=True)
        subprocess.run(["dpkg-deb", "-x", *packages.glob("*.deb"), moved], check=True)
    [top] = moved.iterdir()
    return top


def test_it_reports_and_runs_with_its_own_libraries(prefix, build_dir):
    kerntime, live = prefix / "bin/kerntime", build_dir / "tests/live"
    assert "H100" in subprocess.check_output([kerntime, "report", RECORDING], text=True, env={})
    (sqlite,) = (
        line for line in subprocess.check_output(["ldd", kerntime], text=True).splitlines() if "sqlite" in line
    )
    assert str(prefix) in sqlite
    assert len(list(prefix.glob("lib/kerntime/licenses/tree-sitter*/LICENSE"))) == 3
    assert (prefix / "share/man/man1/kerntime.1").read_text().startswith(".TH KERNTIME")
    assert (prefix / "share/bash-completion/completions/kerntime").stat().st_size > 0
    if live.exists():
        variables = {"LD_LIBRARY_PATH": live / "driver", "KERNTIME_CUPTI": live / "cupti/libcupti.so"}
        command = [kerntime, "run", "--fail-on", "error", "--", live / "timed", "timer_without_wait"]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert done.returncode == 3 and "timer-misses-gpu-work" in done.stderr
