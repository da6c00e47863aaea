"""What stops a build or a wheel, and how it says so."""

import importlib.util
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_every_missing_library_is_named_at_once_with_its_package(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "simdjson")]
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *hidden], capture_output=True, text=True)
    said = " ".join(done.stderr.split())
    assert done.returncode != 0
    assert "development files of: CLI11, simdjson." in said and "apt-get install libcli11-dev libsimdjson-dev" in said


def configure_offline(folder, **variables):
    offline = {"KERNTIME_CACHE": str(folder / "cache"), "PIP_NO_INDEX": "1", "KERNTIME_SOURCE_PACKAGES": ""}
    command = ["cmake", "-S", ROOT, "-B", folder / "build", "-G", "Ninja"]
    return subprocess.run(command, env=os.environ | offline | variables, capture_output=True, text=True)


def test_a_package_that_cannot_be_fetched_or_has_another_hash_is_named_with_the_offline_way(tmp_path):
    (tmp_path / "tree-sitter-0.25.2.tar.gz").write_text("not that")
    done = configure_offline(tmp_path, KERNTIME_SOURCE_PACKAGES=str(tmp_path))
    said = " ".join(done.stderr.split())
    assert done.returncode != 0
    assert "could not be fetched: tree-sitter==0.25.2" in said and "set KERNTIME_SOURCE_PACKAGES" in said


def test_a_folder_of_packages_serves_an_offline_build(tmp_path):
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cached = Path(os.environ.get("KERNTIME_CACHE") or home / "kerntime") / "downloads/tree-sitter"
    done = configure_offline(tmp_path, KERNTIME_SOURCE_PACKAGES=os.environ.get("KERNTIME_SOURCE_PACKAGES", str(cached)))
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "cache").exists()


@pytest.fixture(scope="module")
def portable():
    specification = importlib.util.spec_from_file_location("portable", ROOT / "scripts/portable.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def compile_library(path, *needs):
    """It needs glibc 2.25, for getrandom."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = "#include <sys/random.h>\nlong noise(char* byte) { return getrandom(byte, 1, 0); }\n"
    link = [f"-Wl,--no-as-needed,-soname,{path.name}", *needs]
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, *link, "-xc", "-"], input=source, text=True, check=True)
    return path


def test_a_wheel_is_refused_for_a_newer_glibc_or_a_library_that_it_lacks(portable, tmp_path):
    compile_library(tmp_path / "package/libours.so", compile_library(tmp_path / "libother.so"))
    assert portable.problems_in(tmp_path / "package", "2.28") == ["libours.so needs libother.so"]
    assert "libours.so needs GLIBC_2.25" in portable.problems_in(tmp_path / "package", "2.17")


def test_libraries_are_bundled_with_those_that_they_need(portable, tmp_path):
    outer = compile_library(tmp_path / "tools/lib/libouter.so", compile_library(tmp_path / "tools/lib/libinner.so"))
    compile_library(tmp_path / "package/lib/kerntime/libours.so", outer)
    assert portable.bundle(tmp_path / "package", tmp_path / "tools") == ["libouter.so", "libinner.so"]
    assert portable.problems_in(tmp_path / "package", "2.28") == []
