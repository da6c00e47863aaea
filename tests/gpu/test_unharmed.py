"""On a real driver, a program prints and returns under kerntime what it does alone."""

import json
import os
import subprocess

import pytest
from programs import ROOT, Program

UNHARMED = Program("unharmed", ROOT / "tests/gpu/programs/unharmed.cu", ("-g", "-arch=native", "-ldl"))
PROGRAMS = [UNHARMED]
PLAIN = ["changed_directory", "closed_descriptors", "dlclose", "errno", "outlive_main", "reset", "rtld_next", "signals"]
CAPTURES = ["broken_capture", "destroyed_capture", "reset_capture"]
KERNELS = dict.fromkeys(PLAIN + CAPTURES, 1001) | {"threads": 6401, "sticky_error": 2}


@pytest.mark.parametrize("preloaded", ["", "libm.so.6"])
@pytest.mark.parametrize("scenario", KERNELS)
def test_output_and_status_are_the_programs_own_and_every_kernel_is_seen(run, built, scenario, preloaded):
    command, variables = [built / UNHARMED.name, scenario], os.environ | {"LD_PRELOAD": preloaded}
    alone = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    done = run(*command, env=variables)
    assert (done.returncode, done.stdout) == (alone.returncode, alone.stdout)
    assert alone.returncode == 0 and done.report["summary"]["kernels"] == KERNELS[scenario]


def test_doctor_passes(kerntime):
    done = subprocess.run([kerntime, "doctor", "--json", "-"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert json.loads(done.stdout)["checks"][-1]["name"] == "timing"
