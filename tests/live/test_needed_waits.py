"""A wait stays unless everything round it is known to be harmless, and is named on its own line."""

import shutil

import pytest
from live_harness import marked, place

WAIT = marked("unmodelled", "wait")


@pytest.mark.parametrize("scenario", ["harmless", "number_in_struct", "uploaded_numbers"])
def test_a_wait_among_harmless_calls_is_redundant(lab, scenario):
    assert WAIT in lab.run("unmodelled", scenario).places("redundant-sync")


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        ("trim", "cuMemPoolTrimTo"),
        ("trim_by_dlsym", "cuMemPoolTrimTo"),
        ("trim_by_proc_address", "cuMemPoolTrimTo"),
        ("unheard_of", "cuSumUnheardOf"),
        ("attach", "cuStreamAttachMemAsync"),
        ("export_dma_buf", "shared memory"),
        ("load_verbs", "shared memory"),
        ("pointer_in_struct", "may be the host's"),
        ("pointer_as_number", "may be the host's"),
        ("uploaded_pointer", "may be the host's"),
    ],
)
def test_a_wait_that_something_unseen_may_need_is_kept_and_the_reason_given(lab, scenario, reason):
    lab.environment["VERBS"] = str(shutil.copy(lab.environment["OWN_PLUGIN"], lab.folder / "libibverbs.so.1"))
    run = lab.run_unharmed("unmodelled", scenario)
    assert run.findings == []
    assert run.wait_at(WAIT)["verdict"] == "unjudged"
    assert reason in run.wait_at(WAIT)["message"]


def test_a_timer_is_right_where_the_program_makes_its_own_launches_block(lab):
    run = lab.run("unmodelled", "launch_blocking")
    assert run.findings == []
    assert "launch-blocking" in run.notes


def test_the_drivers_log_has_the_programs_errors_and_not_the_probes(lab):
    lab.environment["CUDA_LOG_FILE"] = "stdout"
    assert lab.run_unharmed("unmodelled", "logged_errors").stdout.splitlines() == ["no such parameter"] * 2


@pytest.mark.parametrize("program", ["tail_calls", "tail_calls_without_plt"])
class TestAWaitThatIsATailCall:
    @pytest.mark.parametrize("scenario", ["one", "chain", "by_name"])
    def test_is_named_on_its_own_line(self, lab, program, scenario):
        assert lab.run(program, scenario).places("redundant-sync") == [marked("tail_calls", "last_statement")]

    def test_is_named_where_one_line_became_two_jumps(self, lab, program):
        assert lab.run(program, "copied").places("redundant-sync") == [marked("tail_calls", "copied")]

    def test_keeps_its_callers(self, lab, program):
        (finding,) = lab.run(program, "chain").findings
        assert place(finding["stack"][1]) == marked("tail_calls", "forward")

    def test_is_left_unjudged_where_two_lines_may_have_made_it(self, lab, program):
        run = lab.run(program, "ambiguous")
        assert run.findings == []
        assert run.wait_at(marked("tail_calls", "unknown"))["verdict"] == "unjudged"
