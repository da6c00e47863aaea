#!/usr/bin/env python3
"""Make a wheel or an installed tree from a conda environment need nothing but glibc. scripts/package runs this.

It copies in the libraries that it needs and their licences, and checks every binary. A wheel is tagged manylinux.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LOADERS = {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", *LOADERS}
COMPILED_IN = ["cli11", "nlohmann_json", "fmt"]  # from their headers
CUDA_LICENCES = ["EULA.txt", "LICENSE", "dist-info/nvidia_cuda_runtime-*/licenses/License.txt"]
NOTICE = """\
This package holds these libraries. Each is conda-forge's build, with only its search path and symbol table changed.
CLI11 and nlohmann/json are compiled in. The others are in lib/kerntime, where a build of your own can take the
place of any. conda-forge's feedstock of each package has its recipe and the address of its source.

{packages}

The command also holds tree-sitter and its grammars for CUDA C++ and Python. Their licences are in
lib/kerntime/licenses.
kerntime-studies holds NVIDIA's CUDA runtime and code from Thrust, under the terms in the folder cuda.
GPL-3.0.txt is the licence to which the LGPL and GCC's exception add permissions.
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def binaries_in(folder: Path) -> list[Path]:
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return sorted(path for path in files if path.read_bytes().startswith(b"\x7fELF"))


def needs_of(binary: Path) -> set[str]:
    """The libraries beyond glibc."""
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", binary))) - GLIBC


def bundle(package: Path, environment: Path) -> list[str]:
    """Copies in what the binaries need, and what that needs in turn. Gives the names."""
    waiting, copied = binaries_in(package), []
    present = {binary.name for binary in waiting}
    while waiting:
        binary = waiting.pop()
        for name in sorted(needs_of(binary) - present):
            if not (environment / "lib" / name).exists():
                sys.exit(f"{binary.name} needs {name}, which is not in {environment}")
            waiting.append(Path(shutil.copy(environment / "lib" / name, package / "lib/kerntime" / name)))
            waiting[-1].chmod(0o755)
            output_of("strip", "--strip-unneeded", waiting[-1])
            present.add(name)
            copied.append(name)
    return copied


def set_search_paths(package: Path) -> None:
    """RPATH, unlike RUNPATH, comes before LD_LIBRARY_PATH, which may name older copies."""
    ways = {"bin": "$ORIGIN/../lib/kerntime", "lib": "$ORIGIN/kerntime", "lib/kerntime": "$ORIGIN:$ORIGIN/.."}
    for binary in binaries_in(package):
        output_of("patchelf", "--remove-rpath", binary)
        if needs_of(binary):
            output_of("patchelf", "--force-rpath", "--set-rpath", ways[str(binary.parent.relative_to(package))], binary)


def problems_in(package: Path, glibc: str) -> list[str]:
    """What would keep a binary from starting on a system that has this glibc and nothing else."""
    binaries, problems = binaries_in(package), []
    present, newest = {binary.name for binary in binaries}, [int(part) for part in glibc.split(".")]
    for binary in binaries:
        problems += [f"{binary.name} needs {name}" for name in sorted(needs_of(binary) - present)]
        wanted = output_of("readelf", "--version-info", "--wide", binary).partition("Version needs section")[2]
        for version in sorted(set(re.findall(r"Name: GLIBC_(\S+)", wanted))):
            if not version[0].isdigit() or [int(part) for part in version.split(".")] > newest:
                problems.append(f"{binary.name} needs GLIBC_{version}")
    return problems


def add_licences(folder: Path, environment: Path, libraries: list[str], toolkit: Path) -> None:
    records = [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]
    files = {f"lib/{name}" for name in libraries}
    lines = []
    for record in records:
        texts = Path(record["extracted_package_dir"], "info/licenses")
        if record["name"].startswith("ld_impl"):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(texts / "COPYING3", folder / "GPL-3.0.txt")
        if record["name"] not in COMPILED_IN and not files & set(record["files"]):
            continue
        found = [path for path in texts.rglob("*") if path.is_file()]
        found += [environment / name for name in record["files"] if name.startswith("share/licenses/")]
        if not found and record["license"] != "blessing":  # SQLite is in the public domain
            sys.exit(f"{record['name']} has no licence in {texts}. Remove build/package, so that it is fetched again")
        for path in found:
            (folder / record["name"]).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / record["name"])
        lines.append(f"{record['name']} {record['version']} ({record['build']}): {record['license']}")

    terms = next((path for pattern in CUDA_LICENCES for path in toolkit.glob(pattern)), None)
    if terms is None:
        sys.exit(f"the CUDA toolkit in {toolkit} has no EULA.txt, which the package must carry")
    (folder / "cuda").mkdir()
    shutil.copy(terms, folder / "cuda")
    (folder / "NOTICE.txt").write_text(NOTICE.format(packages="\n".join(lines)))


def make_portable(package: Path, licences: Path, options: argparse.Namespace) -> None:
    if not (package / "lib/kerntime/libkerntime_probe.so").exists():
        sys.exit("the package could not run programs: the build found no CUDA toolkit (12.0 or later) with CUPTI")
    libraries = bundle(package, options.environment)
    set_search_paths(package)
    if problems := problems_in(package, options.glibc):
        sys.exit("\n".join([f"the package would not run with glibc {options.glibc} alone:", *problems]))
    if subprocess.run([package / "bin/kerntime", "--version"], check=False).returncode != 0:
        sys.exit("the package's command does not start")
    add_licences(licences, options.environment, libraries, options.toolkit)


def repack_wheel(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, options.package)
        (root,) = Path(scratch).iterdir()
        (metadata,) = root.glob("*.dist-info")
        make_portable(root / "kerntime", metadata / "licenses/bundled", options)
        processor = os.uname().machine
        plain, tag = f"-linux_{processor}", f"-manylinux_{options.glibc.replace('.', '_')}_{processor}"
        (metadata / "WHEEL").write_text((metadata / "WHEEL").read_text().replace(plain, tag))
        options.wheel_dir.mkdir(exist_ok=True)
        print(output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", options.wheel_dir, root), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glibc", required=True, help="the oldest version that it must run on")
    parser.add_argument("--environment", required=True, type=Path, help="the conda environment that built it")
    parser.add_argument("--toolkit", required=True, type=Path, help="the CUDA toolkit that built it")
    parser.add_argument("--wheel-dir", default=Path(), type=Path, help="where the new wheel goes")
    parser.add_argument("package", type=Path, help="a wheel, or a tree to change in place")
    options = parser.parse_args()
    if options.package.is_dir():
        make_portable(options.package, options.package / "share/doc/kerntime/bundled", options)
    else:
        repack_wheel(options)


if __name__ == "__main__":
    main()
