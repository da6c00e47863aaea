"""The interpreters to test with, and the stand-in packages that scripts import."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent / "python"
SCRIPTS = HERE / "scripts"

# scripts/test puts one environment for each version of CPython here.
FOLDER = Path(os.environ.get("KERNTIME_PYTHONS", Path(__file__).parents[2] / "build/pythons"))
OTHERS = {path.parents[1].name: path for path in sorted(FOLDER.glob("*/bin/python"))}
FREE_THREADED = {name: OTHERS.pop(name) for name in list(OTHERS) if name.endswith("t")}
ALL = {"system": Path(sys.executable), **OTHERS}


def ask(python, expression):
    return subprocess.check_output([python, "-c", f"import sys, sysconfig; print({expression})"], text=True).strip()


def add_packages(lab, *more):
    lab.environment["PYTHONPATH"] = ":".join(map(str, [HERE / "site-packages", *more]))
    lab.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    lab.environment["STAND_IN_TORCH"] = str(lab.built / "site-packages/torch/lib/libtorch_cpu.so")
    return lab
