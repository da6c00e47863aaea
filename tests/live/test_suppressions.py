"""A finding that the user has accepted, in a file or by a comment, neither shows nor fails a run or a report."""

import json

import pytest
from live_harness import Run, assert_refused, marked

WAIT, TIMER = "redundant-sync", "timer-misses-gpu-work"
WAIT_LINE = marked("accepted", "needless_wait")[1]
CALLER_LINE = marked("accepted", "caller")[1]


@pytest.fixture(params=["run", "report"])
def judge(request, lab):
    """Gives a scenario's report with --fail-on, from a run or from a recording that was made with no option."""

    def judge_scenario(scenario, suppressions=None, fail_on="warning"):
        flags = ["--fail-on", fail_on]
        if suppressions is not None:
            (lab.folder / "accepted.txt").write_bytes(suppressions.encode())
            flags += ["--suppress", "accepted.txt"]
        if request.param == "run":
            return lab.record(*lab.command("accepted", scenario), flags=flags)
        recording = lab.run("accepted", scenario).recording
        done = lab.kerntime("report", *flags, "--json", "report.json", recording)
        return Run(done.returncode, "", done.stdout, json.loads((lab.folder / "report.json").read_text()), recording)

    return judge_scenario


def shown_and_suppressed(run):
    return [sorted(finding["rule"] for finding in run.report[key]) for key in ("findings", "suppressed")]


@pytest.mark.parametrize(
    "entry",
    [
        f"{WAIT} accepted.cpp:{WAIT_LINE}",
        f"{WAIT} accepted.cpp:{CALLER_LINE}",
        f"{WAIT} programs/*.cpp",
        f"{WAIT} needless_wait",
        f"{WAIT} *",
        f"* accepted.cpp:{WAIT_LINE}",
    ],
    ids=["line", "callers_line", "file_pattern", "function", "any_place", "any_rule"],
)
def test_an_entry_suppresses_its_finding_and_the_other_still_fails(judge, entry):
    run = judge("both_mistakes", entry)
    assert shown_and_suppressed(run) == [[TIMER], [WAIT]]
    assert f"[{WAIT}]" not in run.text
    assert "(1 suppressed)" in run.text
    assert "unused-suppression" not in run.notes
    assert run.status == 3


def test_nothing_fails_once_every_finding_is_suppressed(judge):
    run = judge("both_mistakes", f"\ufeff# Deliberate.\r\n\r\n{WAIT} needless_wait  # why\r\n{TIMER}\twrong_timer")
    assert shown_and_suppressed(run) == [[], [WAIT, TIMER]]
    assert run.status == 0


@pytest.mark.parametrize(("fail_on", "status"), [("error", 0), ("warning", 3)])
def test_fail_on_weighs_only_the_findings_that_remain(judge, fail_on, status):
    assert judge("both_mistakes", f"{TIMER} *", fail_on).status == status


@pytest.mark.parametrize(
    "entry",
    [f"{WAIT} accepted.cpp:{WAIT_LINE - 1}", f"{WAIT} cepted.cpp", "hidden-sync *"],
    ids=["other_line", "end_of_the_name", "other_rule"],
)
def test_an_entry_that_matches_nothing_is_named_in_a_note(judge, entry):
    run = judge("both_mistakes", f"# Stale.\n{entry}\n")
    assert shown_and_suppressed(run) == [[WAIT, TIMER], []]
    assert run.notes["unused-suppression"].startswith("accepted.txt:2 ")


@pytest.mark.parametrize("where", ["on_the_line", "above", "on_the_caller"])
def test_a_comment_suppresses_the_rule_that_it_names(judge, where):
    run = judge(where)
    assert shown_and_suppressed(run) == [[], [WAIT]]
    assert run.status == 0


@pytest.mark.parametrize("where", ["for_another_rule", "on_the_statement_above"])
def test_a_comment_about_something_else_suppresses_nothing(judge, where):
    run = judge(where)
    assert shown_and_suppressed(run) == [[WAIT], []]
    assert run.status == 3


def test_a_recording_keeps_what_its_run_suppressed(lab):
    (lab.folder / "accepted.txt").write_text("* *\n")
    run = lab.run("accepted", "both_mistakes", flags=["--suppress", "accepted.txt", "--fail-on", "warning"])
    assert lab.kerntime("report", "--fail-on", "error", run.recording).returncode == 3


def assert_both_commands_refuse(lab, flags, words):
    recording = lab.run("accepted", "both_mistakes").recording
    assert_refused(lab.kerntime("report", *flags, recording), words)
    assert_refused(lab.kerntime("run", *flags, "--", "touch", "started"), words)
    assert not (lab.folder / "started").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"# Fine.\nredundant-wait a.cu\n", 'bad.txt:2: there is no rule called "redundant-wait"'),
        (b"redundant-sync\n", "bad.txt:1: give a place"),
        (b"redundant-sync a.cu:4x\n", 'bad.txt:1: "4x" is not a line number'),
        (b"redundant-sync a.cu:0\n", 'bad.txt:1: "0" is not a line number'),
        (b"redundant-sync a.cu:99999999999\n", "is not a line number"),
        ("redundant-sync a.cu\n".encode("utf-16"), "bad.txt is not UTF-8"),
    ],
    ids=["unknown_rule", "no_place", "bad_line", "line_zero", "huge_line", "utf_16"],
)
def test_a_bad_file_is_refused_with_its_line_and_the_cause(lab, content, words):
    (lab.folder / "bad.txt").write_bytes(content)
    assert_both_commands_refuse(lab, ["--suppress", "bad.txt"], words)


@pytest.mark.parametrize(("path", "cause"), [("missing.txt", "No such file"), (".", "Is a directory")])
def test_a_file_that_cannot_be_read_is_refused(lab, path, cause):
    assert_both_commands_refuse(lab, ["--suppress", path], f"cannot read {path}: {cause}")


def test_the_file_is_never_overwritten_by_an_output(lab):
    (lab.folder / "accepted.txt").write_text("* *\n")
    assert_both_commands_refuse(lab, ["--suppress", "accepted.txt", "--json", "accepted.txt"], "accepted.txt")
    assert (lab.folder / "accepted.txt").read_text() == "* *\n"
