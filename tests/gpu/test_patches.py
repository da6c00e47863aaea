"""A patched program prints the same, and its finding is gone."""

import os
import re
import shutil
import subprocess

import programs
import pytest
from patches import apply_patch
from programs import ROOT, Program

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

WITH_EDITS = ("redundant-sync", "timer-", "events-miss", "missing-sync", "pageable-copy", "managed-page-faults")
LABELLED = [
    each
    for each in programs.CASES + programs.TIMERS + programs.SCRIPTS + programs.COMPRESSED["losses"]
    if any(rule.startswith(WITH_EDITS) for rule, _ in each.labels)
]


def outcome_of(kerntime, program, folder):
    folder.mkdir()
    programs.build([program], folder)
    command = [kerntime, "run", "-o", "run.kt", *program.options, "--", *program.command]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    rules = [each["rule"] for each in programs.report_on(kerntime, folder / "run.kt")["findings"]]
    return [line for line in printed.splitlines() if not line.startswith("time:")], rules


@pytest.mark.parametrize("program", LABELLED, ids=str)
def test_a_patch_keeps_the_output_and_mends_its_findings(kerntime, program, tmp_path):
    printed, rules = outcome_of(kerntime, program, tmp_path / "before")
    mended = [each["rule"] for each in apply_patch(kerntime, "run.kt", tmp_path / "before").mended]
    if not mended:
        pytest.skip("it has no local edit")
    flags = (*program.flags, f"-I{program.source.parent}")
    patched = Program(program.name, tmp_path / "before" / program.source.name, flags)
    printed_now, rules_now = outcome_of(kerntime, patched, tmp_path / "after")
    assert printed_now == printed
    assert all(rules_now.count(rule) <= rules.count(rule) - mended.count(rule) for rule in mended)


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it needs the GPU to itself")
def test_tunes_patch_launches_the_best_shapes_and_keeps_the_output_at_other_sizes(report, tmp_path):
    before = Program("before", ROOT / "tests/gpu/programs/any_size.cu", ("-g", "-O2", "-arch=native"))
    after = Program("after", tmp_path / before.source.name, before.flags)
    programs.build([before], tmp_path)
    tuned = report("tune", "--kernel", ".", "--patch", "fix.patch", "--", *before.command, "1000")["results"]
    changed = set(re.findall(r"^\+ +(\w+)<<<", (tmp_path / "fix.patch").read_text(), re.MULTILINE))
    assert changed >= {"per_element", "grid_stride", "per_row", "down_columns", "through_shared"}
    subprocess.run(["git", "apply", "fix.patch"], cwd=tmp_path, check=True)
    programs.build([after], tmp_path)

    for rows in ("1", "37", "1000", "9001"):
        old, new = (subprocess.check_output([*each.command, rows], cwd=tmp_path) for each in (before, after))
        assert new == old, rows
    launched = {each["name"]: each for each in report("run", "--", *after.command, "1000")["kernels"]}
    for each in tuned:
        wanted, now = each["best" if each["kernel"] in changed else "original"], launched[each["kernel"]]
        assert (now["grid"], now["block"]) == (wanted["grid"], wanted["block"])
