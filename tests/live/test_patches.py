"""A patched script, run again on the stand-in driver."""

import shutil
import subprocess
import sys

import pytest
import pythons
from patches import apply_patch
from pythons import SCRIPTS

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def lab(lab):
    return pythons.add_packages(lab)


@pytest.mark.parametrize(
    "name", ["clocks.py", "stopwatches.py", "other_mistakes.py", "cupy_arrays.py", "download_behind_products.py"]
)
def test_what_a_patch_mends_is_gone_in_a_new_run(lab, name):
    (folder := lab.folder / 'my "odd" földer').mkdir()
    before = lab.record(sys.executable, script := shutil.copy(SCRIPTS / name, folder))
    mended = apply_patch(lab.executable, "run.kt", lab.folder).mended
    after = lab.record(sys.executable, script)
    assert mended and after.status == 0
    for rule in {each["rule"] for each in mended}:
        assert len(after.places(rule)) == len(before.places(rule)) - sum(each["rule"] == rule for each in mended), (
            after.text
        )


def test_run_writes_a_patch_that_is_refused_after_any_edit(lab):
    script = shutil.copy(SCRIPTS / "other_mistakes.py", lab.folder)
    run = lab.record(sys.executable, script, flags=["--patch", "fix.patch"])
    assert "fix.patch mends" in run.text
    subprocess.run(["git", "apply", "--check", "fix.patch"], cwd=lab.folder, check=True)
    with open(script, "a") as file:
        file.write("unseen = 1\n")
    assert lab.kerntime("report", "run.kt", "--patch", "again.patch").returncode == 2
