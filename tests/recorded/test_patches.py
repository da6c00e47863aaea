"""--patch, for recordings made on a real GPU."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import programs
import pytest
from patches import apply_patch
from programs import RECORDINGS, ROOT

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

WITH_LINES = programs.CASES + programs.NEEDED_WAITS + programs.TIMERS + programs.SCRIPTS + programs.EXAMPLES_WITH_LINES
EDITED_SINCE = "startup_behind_a_query"
LATE_WAIT = (ROOT / "examples/q5_columns_late_wait.cu").read_bytes()
RECORDING = RECORDINGS / "q5_columns_late_wait.kt"
WAIT, READ = b"  cudaDeviceSynchronize();\n", b"  clock_gettime(CLOCK_MONOTONIC, &stop);\n"
MENDED = LATE_WAIT.replace(READ + WAIT, WAIT + READ)


@pytest.fixture
def source(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "q5_columns_late_wait.cu").write_bytes(LATE_WAIT)
    return tmp_path / "q5_columns_late_wait.cu"


def test_every_patch_applies_and_compiles(kerntime, recording, tmp_path):
    def rules_mended_in(program):
        (folder := tmp_path / program.name).mkdir()
        name = shutil.copy(program.source, folder)
        mended = apply_patch(kerntime, recording(program.name), folder).mended
        assert all(each["confidence"] == "certain" for each in mended)
        if mended and program.is_script:
            compile((folder / program.source.name).read_text(), name, "exec")
        elif mended and shutil.which("nvcc"):
            subprocess.run(["nvcc", "-std=c++17", f"-I{program.source.parent}", "-ptx", name], cwd=folder, check=True)
        return [each["rule"] for each in mended]

    with ThreadPoolExecutor(2) as pool:
        rules = sum(pool.map(rules_mended_in, [each for each in WITH_LINES if each.name != EDITED_SINCE]), [])
    assert rules.count("redundant-sync") >= 18 and rules.count("timer-misses-gpu-work") >= 18
    assert {"timer-includes-earlier-work", "timer-includes-startup", "events-miss-gpu-work", "missing-sync"} < set(
        rules
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: text + b"// \xe9t\xe9\n",
    ],
    ids=["plain", "crlf", "mark and no last line end", "latin-1"],
)
def test_the_file_keeps_its_form(kerntime, source, saved):
    source.write_bytes(saved(LATE_WAIT))
    assert len(apply_patch(kerntime, RECORDING, source.parent).mended) == 2
    assert source.read_bytes() == saved(MENDED)


def test_each_finding_has_a_patch_of_its_own_and_sarif_the_same_edits(kerntime, source):
    command = [kerntime, "report", RECORDING, "--json", "-", "--patch", "p", "--sarif", "s", "--html", "h"]
    findings = json.loads(subprocess.check_output(command, cwd=source.parent))["findings"]
    assert source.read_bytes() == LATE_WAIT and "diff --git" not in (source.parent / "h").read_text()
    for finding, result in zip(
        findings, json.loads((source.parent / "s").read_text())["runs"][0]["results"], strict=True
    ):
        source.write_bytes(LATE_WAIT)
        subprocess.run(["git", "apply"], input=finding["patch"], text=True, cwd=source.parent, check=True)
        [change] = result["fixes"][0]["artifactChanges"]
        lines = LATE_WAIT.decode().splitlines(keepends=True)
        for each in reversed(change["replacements"]):
            lines[each["deletedRegion"]["startLine"] - 1 : each["deletedRegion"]["endLine"] - 1] = [
                each["insertedContent"]["text"]
            ]
        assert "".join(lines) == source.read_text() != LATE_WAIT.decode()


def test_json_quotes_no_more_source_unless_a_patch_is_asked_for(kerntime, source):
    report = json.loads(subprocess.check_output([kerntime, "report", RECORDING, "--json", "-"], cwd=source.parent))
    assert [each["patch"] for each in report["findings"]] == [None, None]


def test_a_source_that_has_changed_is_refused(kerntime, source):
    source.write_bytes(b"// new\n" + LATE_WAIT)
    done = subprocess.run(
        [kerntime, "report", RECORDING, "--patch", "p", "--sarif", "s"],
        cwd=source.parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "q5_columns_late_wait.cu has changed since the run" in done.stderr
    assert not (source.parent / "p").exists() and '"fixes"' not in (source.parent / "s").read_text()


def test_a_suppressed_finding_is_left_out_and_an_earlier_patch_is_replaced(kerntime, source):
    (source.parent / "accepted").write_text("redundant-sync *\n")
    subprocess.check_output([kerntime, "report", RECORDING, "--patch", "fix.patch"], cwd=source.parent)
    apply_patch(kerntime, RECORDING, source.parent, "--suppress", "accepted")
    assert source.read_bytes() == LATE_WAIT.replace(READ, WAIT + READ)


def test_a_file_outside_the_folder_is_not_read_even_through_a_link(kerntime, source):
    (inner := source.parent / "inner").mkdir()
    (inner / ".git").mkdir()
    (inner / source.name).symlink_to(source)
    patched = apply_patch(kerntime, RECORDING, inner)
    assert patched.mended == [] and patched.text.count("its file is not in this checkout") == 2
