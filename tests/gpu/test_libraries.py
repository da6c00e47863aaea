"""Programs built on NVIDIA's libraries: no false error, the same results, and a fault named on the user's line."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from programs import ROOT, Program

HERE = ROOT / "tests/gpu/libraries"
HEADERS = {"cublas": "cublas_v2.h", "cufft": "cufft.h", "cusolver": "cusolverDn.h", "nccl": "nccl.h"}
NAMES = ["thrust", "cub", *HEADERS]
# One rank needs no network, and NCCL would otherwise search for one.
ENVIRONMENT = {**os.environ, "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_NET_PLUGIN": "none"}


def installations():
    """Folders of headers and of libraries: the toolkit's first, then those of pip's packages."""
    if nvcc := shutil.which("nvcc"):
        toolkit = Path(nvcc).resolve().parent.parent
        yield toolkit / "include", toolkit / "lib64"
    for folder in sys.path:
        for package in ("cu13", "nccl"):
            yield Path(folder, "nvidia", package, "include"), Path(folder, "nvidia", package, "lib")


def flags_for(name):
    """How to build with a library, or None if it is absent. pip's packages have versioned file names only."""
    if name not in HEADERS:
        return ()
    for headers, libraries in installations():
        found = sorted(libraries.glob(f"lib{name}.so*"))
        if found and (headers / HEADERS[name]).exists():
            link = f"--no-as-needed,{found[0]},--disable-new-dtags,-rpath,{libraries}"
            return ("-Xcompiler", f"-idirafter,{headers}", "-Xlinker", link)
    return None


FLAGS = {name: flags for name in NAMES if (flags := flags_for(name)) is not None}
PROGRAMS = [
    Program(name + suffix, HERE / f"{name}.cu", ("-std=c++17", "-O2", "-g", "-arch=native", *flags, *plant))
    for name, flags in FLAGS.items()
    for suffix, plant in [("", ()), ("_planted", ("-DPLANT",))]
]

each_library = pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.skipif(name not in FLAGS, reason=f"needs {name}")) for name in NAMES],
)
watched_or_not = pytest.mark.parametrize("options", [(), ("--watch-memory",)], ids=["unwatched", "watched"])


def result_of(done):
    assert done.returncode == 0, done.stdout + done.stderr
    (line,) = [line for line in done.stdout.splitlines() if line.startswith("result:")]
    return line


@functools.cache
def untraced_result(executable):
    return result_of(subprocess.run([executable], capture_output=True, text=True, timeout=120, env=ENVIRONMENT))


def planted_in(name):
    lines = enumerate((HERE / f"{name}.cu").read_text().splitlines(), 1)
    (fault,) = [(rule, f"{name}.cu", n) for n, line in lines for rule in re.findall(r"// planted: ([\w-]+)", line)]
    return fault


def named_in(report, severities):
    findings = [finding for finding in report["findings"] if finding["severity"] in severities]
    return {(finding["rule"], Path(finding["file"] or "").name, finding["line"]) for finding in findings}


@watched_or_not
@each_library
def test_a_correct_program_has_no_error_and_the_same_result(run, built, name, options):
    expected = untraced_result(built / name)
    done = run(built / name, options=options, env=ENVIRONMENT)
    assert result_of(done) == expected
    assert done.report["summary"]["gpu_records"] > 0 and done.report["timers"]
    assert named_in(done.report, ["error"]) == set(), done.stderr
    assert planted_in(name) not in named_in(done.report, ["warning", "note"]), done.stderr


@watched_or_not
@each_library
def test_a_planted_fault_is_named_on_the_users_line(run, built, name, options):
    done = run(built / f"{name}_planted", options=options, env=ENVIRONMENT)
    assert planted_in(name) in named_in(done.report, ["error", "warning", "note"]), done.stderr
    assert named_in(done.report, ["error"]) <= {planted_in(name)}, done.stderr
