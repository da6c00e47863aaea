"""Each wrong example in the manual gets its rule alone, and each right one gets nothing."""

import re

import pytest
from programs import ROOT, Program

MANUAL = Program("manual", ROOT / "tests/gpu/programs/manual.cu", ("-g", "-arch=native"))
PROGRAMS = [MANUAL]
RULES = re.findall(r"^## ([a-z-]+)$", (ROOT / "docs/mistakes.md").read_text(), re.MULTILINE)


@pytest.mark.parametrize("form", ["wrong", "right"])
@pytest.mark.parametrize("rule", RULES)
def test_an_example(run, built, rule, form):
    done = run(built / MANUAL.name, rule, form, options=["--watch-memory"] * (rule == "missing-sync"))
    assert [finding["rule"] for finding in done.report["findings"]] == [rule] * (form == "wrong"), done.stderr
