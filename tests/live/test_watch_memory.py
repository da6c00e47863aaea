"""--watch-memory names host accesses that come too early, and settles the waits that protect host-visible memory."""

import pytest
from live_harness import WATCH, marked, place

KINDS = ["pinned", "managed", "registered"]


def verdicts(run, *marks):
    return [run.wait_at(marked("accesses", mark))["verdict"] for mark in marks]


def errors(run):
    return [(it["rule"], place(it), it["confidence"]) for it in run.findings if it["severity"] == "error"]


@pytest.mark.parametrize(
    ("scenario", "mark", "verb"),
    [
        ("download_to_pinned", "early_read", "reads"),
        ("download_to_registered", "early_read", "reads"),
        ("write_during_upload", "early_write", "overwrites"),
        ("read_then_write_during_upload", "write_after_read", "overwrites"),
        ("system_call_during_download", "early_system_call", "reads"),
        ("thread_during_download", "early_thread", "reads"),
    ],
)
def test_an_access_during_a_copy_is_certainly_wrong_on_its_own_line(lab, scenario, mark, verb):
    run = lab.run_unharmed("accesses", scenario, flags=WATCH)
    assert errors(run) == [("missing-sync", marked("accesses", mark), "certain")]
    assert run.findings[0]["message"].startswith(f"the host {verb} ")


@pytest.mark.parametrize("scenario", ["kernel_on_pinned", "kernel_on_managed"])
def test_a_read_of_a_running_kernels_argument_is_likely_wrong(lab, scenario):
    run = lab.run_unharmed("accesses", scenario, flags=WATCH)
    assert errors(run) == [("missing-sync", marked("accesses", "read_during_kernel"), "likely")]


def test_an_early_access_in_a_loop_is_one_finding_that_counts_every_round(lab):
    run = lab.run("accesses", "write_during_upload", flags=WATCH)
    assert [(finding["rule"], finding["count"]) for finding in run.findings] == [("missing-sync", 3)]


@pytest.mark.parametrize("scenario", ["read_during_upload", "kernel_on_const"])
def test_reading_what_the_gpu_only_reads_is_no_mistake(lab, scenario):
    run = lab.run("accesses", scenario, flags=WATCH)
    assert run.count_calls("host_access") == 1
    assert errors(run) == []


def test_a_read_of_a_buffers_idle_half_neither_is_wrong_nor_hides_one_of_its_busy_half(lab):
    run = lab.run("accesses", "read_of_other_half", flags=WATCH)
    assert run.places("missing-sync") == [marked("accesses", "busy_half")]


@pytest.mark.parametrize("kind", KINDS)
def test_a_wait_is_needed_before_an_access_and_redundant_before_none(lab, kind):
    run = lab.run_unharmed("accesses", kind, flags=WATCH)
    assert verdicts(run, "before_no_access", "before_access") == ["redundant", "needed"]
    assert [(it["rule"], place(it)) for it in run.findings] == [
        ("redundant-sync", marked("accesses", "before_no_access"))
    ]
    assert run.notes == {}


@pytest.mark.parametrize("kind", KINDS)
def test_without_the_flag_neither_wait_is_judged_and_a_note_names_the_flag(lab, kind):
    run = lab.run("accesses", kind)
    assert verdicts(run, "before_no_access", "before_access") == ["unjudged", "unjudged"]
    assert run.findings == []
    assert "--watch-memory" in run.notes["unwatched-memory"]


def test_a_wait_for_a_copy_is_needed_only_by_an_access_to_that_copys_buffer(lab):
    run = lab.run("accesses", "two_downloads", flags=WATCH)
    assert verdicts(run, "before_other_buffer", "before_own_buffer") == ["redundant", "needed"]


def test_a_wait_before_writing_its_buffer_to_a_file_is_needed(lab):
    run = lab.run_unharmed("accesses", "wait_then_output", flags=WATCH)
    assert verdicts(run, "before_write", "before_fwrite") == ["needed", "needed"]


def test_a_neighbour_on_the_same_page_is_no_mistake_and_costs_the_wait_its_verdict(lab):
    run = lab.run_unharmed("accesses", "neighbours", flags=WATCH)
    assert verdicts(run, "before_neighbour") == ["unjudged"]
    assert run.findings == []


@pytest.mark.parametrize("scenario", ["part_of_a_page", "read_only", "on_stack"])
def test_memory_that_cannot_be_guarded_gets_a_note_and_no_verdict(lab, scenario):
    run = lab.run_unharmed("accesses", scenario, flags=WATCH)
    assert verdicts(run, "before_no_access", "before_access") == ["unjudged", "unjudged"]
    assert run.findings == []
    assert "unguarded-memory" in run.notes
    assert not run.summary["complete"]


def test_waits_are_judged_again_once_the_unguarded_memory_is_gone(lab):
    run = lab.run("accesses", "after_unregistering", flags=WATCH)
    assert verdicts(run, "before_no_access", "before_access") == ["redundant", "needed"]


def test_a_recording_keeps_the_accesses_for_a_later_report(lab):
    run = lab.run("accesses", "download_to_pinned", flags=WATCH)
    done = lab.kerntime("report", "--fail-on", "error", run.recording)
    assert done.returncode == 3
    assert "{}:{}: error: the host reads".format(*marked("accesses", "early_read")) in done.stdout
