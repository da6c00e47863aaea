import subprocess

import programs
import pytest
from programs import RECORDINGS


@pytest.fixture
def report(kerntime):
    return lambda name: programs.report_on(kerntime, RECORDINGS / f"{name}.kt")


@pytest.fixture
def text_of(kerntime):
    def text(name):
        return " ".join(subprocess.check_output([kerntime, "report", RECORDINGS / f"{name}.kt"], text=True).split())

    return text
