"""What the benchmarks share."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Command = list[str]
Target = tuple[str, bool]


def figures_in(output: str) -> list[float]:
    line = next(line for line in output.splitlines() if line.startswith("figures:"))
    return [float(word) for word in line.split()[1:]]


def measure(command: Command, proof: str = "") -> float:
    """The program's first figure. `proof` must appear in the output, to show that a recorder really recorded."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    output = done.stdout + done.stderr
    if "figures:" not in output or proof not in output:
        sys.exit(f"{' '.join(command)} did not print {proof or 'its figures'!r}:\n{output[-2000:]}")
    return figures_in(output)[0]


def added_costs(ways: dict[str, tuple[Command, str]], rounds: int) -> dict[str, float]:
    """Runs the ways in turn, again and again, so that drift hits all alike. Gives each median less the first's."""
    samples: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, (command, proof) in ways.items():
            samples[name].append(measure(command, proof))
    plain = statistics.median(next(iter(samples.values())))
    added = {name: statistics.median(values) - plain for name, values in samples.items()}
    print(f"{'':34}{'median ns':>10}{'added':>9}  range")
    for name, values in samples.items():
        print(f"{name:34}{plain + added[name]:10.1f}{added[name]:9.1f}  {min(values):.1f} to {max(values):.1f}")
    return added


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
