"""What the benchmarks share."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "tests/cases/workloads"

Command = list[str]
Target = tuple[str, bool]


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def compiled(source: Path, folder: Path) -> Path:
    program = folder / source.stem
    output_of("nvcc", "-O2", "-g", "-arch=native", source, "-o", program)
    return program


def first_existing(what: str, candidates: list[Path]) -> Path:
    return next((path for path in candidates if path.exists()), None) or sys.exit(f"cannot find {what}")


def under_bare_cupti(scratch: Path) -> Command:
    """The words before a command that make CUPTI record its kernels and no more: the floor for any recorder."""
    toolkit = Path(shutil.which("nvcc") or sys.exit("cannot find nvcc")).resolve().parent.parent
    folders = [toolkit / "extras/CUPTI/lib64", toolkit / "lib64", Path("/usr/lib/x86_64-linux-gnu")]
    cupti = first_existing("libcupti.so", [folder / "libcupti.so" for folder in folders])
    library = scratch / "bare_cupti.so"
    includes = [f"-I{toolkit}/include", f"-I{toolkit}/extras/CUPTI/include"]
    link = [str(cupti), f"-Wl,-rpath,{cupti.parent}", "-o", str(library)]
    subprocess.run(["g++", "-O2", "-shared", "-fPIC", *includes, str(HERE / "bare_cupti.cpp"), *link], check=True)
    return ["env", f"CUDA_INJECTION64_PATH={library}"]


def results_of(kerntime: str, command: str, path: Path, *arguments: str | Path) -> list[dict[str, Any]]:
    output_of(kerntime, command, "--json", path, *arguments)
    return list(json.loads(path.read_text())["results"])


def conclude(targets: list[Target]) -> int:
    """Prints the targets, and gives the exit status."""
    print()
    for name, met in targets:
        print("met   " if met else "MISSED", name)
    return 0 if all(met for _, met in targets) else 1
