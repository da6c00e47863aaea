"""Fixtures for scripts that use the Python module on the simulator."""

import json
import sys
import textwrap
from pathlib import Path

import pytest

PRELUDE = """
import dataclasses, json, os, signal, sys, threading, warnings
import kerntime
from framework import *

def say(*values):
    print(json.dumps(values, default=dataclasses.asdict))

def failure(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except BaseException as error:
        return f"{type(error).__name__}: {error}"

def kernel():
    launch(1000)
"""


@pytest.fixture
def package(build_dir):
    return build_dir / "lib/kerntime/python"


@pytest.fixture
def lab(simulator, package):
    simulator.environment |= {
        "PYTHONPATH": f"{package}:{Path(__file__).parent / 'python'}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
        "FRAMEWORK": str(simulator.built / "python/liblive_framework.so"),
    }
    simulator.environment["LD_LIBRARY_PATH"] += f":{simulator.built / 'cupti'}"
    return simulator


def command(script):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]


@pytest.fixture
def said(lab):
    """Runs a script, which must write nothing to stderr, and gives the values that it passed to `say`."""

    def run(script):
        done = lab.execute(command(script))
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run
