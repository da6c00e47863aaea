"""A long run of page faults is recorded whole."""

import pytest
from programs import ROOT, Program

PROGRAMS = [Program("many_faults", ROOT / "tests/gpu/programs/many_faults.cu", ("-g", "-arch=native"))]


@pytest.mark.parametrize("ending", ["exit", "reset", "fork"])
def test_no_fault_is_lost_however_the_program_goes_on(run, built, ending):
    done = run(built / "many_faults", ending)
    assert done.returncode == 0 and "no-page-faults" not in [note["kind"] for note in done.report["notes"]]
    assert "managed-page-faults" in [finding["rule"] for finding in done.report["findings"]]
    assert sum(each["bytes"] for each in done.report["copies"] if each["direction"] == "upload") == 512 << 20
