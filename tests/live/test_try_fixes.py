"""--try-fixes reruns a program with its fixes made, and takes back a fix that changes what it does."""

import json

import pytest
from live_harness import assert_refused, marked, place

TRY = ["--try-fixes"]
IN_LOOP = marked("trials", "in_loop")
OBSERVED = marked("trials", "observed")


def try_fixes(lab, scenario, **options):
    run = lab.run("trials", scenario, flags=TRY, **options)
    return run, run.report["trial"]


def journal(lab, key):
    """What each run of the program noted, oldest first."""
    return [json.loads(line)[key] for line in (lab.folder / "journal").read_text().splitlines()]


def withdrawn(trial):
    return {place(finding): finding["withdrawn_because"] for finding in trial["withdrawn"]}


def test_redundant_waits_never_reach_the_driver_in_runs_that_take_turns_with_plain_ones(lab):
    run, trial = try_fixes(lab, "prints")
    recorded, *reruns = journal(lab, "waits")
    assert recorded == 5
    assert reruns == ([5, 1, 1, 5] * trial["rounds"])[: trial["rounds"] + trial["plain_runs"]]
    assert (trial["waits_skipped"], trial["waits_inserted"]) == (4, 0)
    assert run.summary["syncs"] == 5


def test_a_fix_with_little_at_stake_takes_six_runs_in_all_and_its_figures_agree(lab):
    run, trial = try_fixes(lab, "prints")
    assert len(journal(lab, "waits")) == 6 and trial["same_output"] is True
    assert trial["before_ns"] - trial["after_ns"] == trial["gain_ns"]


def test_a_harmless_fix_keeps_its_finding_and_gets_a_measured_gain_inside_an_interval(lab):
    run, trial = try_fixes(lab, "prints")
    assert (trial["same_output"], trial["withdrawn"]) == (True, [])
    assert trial["before_ns"] > 0 and trial["after_ns"] > 0
    (finding,) = run.findings
    low, high = finding["measured_gain_ci_ns"]
    assert place(finding) == IN_LOOP
    assert low <= finding["measured_gain_ns"] <= high


def test_the_user_is_warned_first_and_sees_the_output_of_one_run(lab):
    run, _ = try_fixes(lab, "prints")
    assert run.stdout == "result: 42\n"
    assert run.text.startswith("kerntime: --try-fixes")
    assert list(lab.logs.iterdir()) == []


def test_a_wait_to_move_after_its_loop_keeps_its_last_run(lab):
    _, trial = try_fixes(lab, "only_last_wait_needed")
    assert set(journal(lab, "waits")) == {5, 1}
    assert trial["waits_skipped"] == 4


def test_a_wait_is_inserted_before_a_wrong_clock_read_and_both_timing_lines_are_shown(lab):
    run, trial = try_fixes(lab, "wrong_timer")
    assert set(journal(lab, "waits")) == {1, 2}
    assert (trial["waits_skipped"], trial["waits_inserted"], trial["same_output"]) == (0, 1, True)
    assert trial["lines"] == [{"before": "took 0 ms", "after": "took 1 ms"}]
    assert "took 0 ms" in run.text and "took 1 ms" in run.text


def test_a_secret_that_the_program_prints_is_not_quoted(lab):
    script = '"$0" wrong_timer | sed "s/^took/$2 took/"'
    run = lab.record("sh", "-c", script, lab.built / "trials", "--token", "tigers", flags=TRY)
    assert "tigers took" in run.stdout
    assert run.report["trial"]["lines"] == [{"before": "REDACTED took 0 ms", "after": "REDACTED took 1 ms"}]


def test_no_wait_is_inserted_during_a_capture(lab):
    run, trial = try_fixes(lab, "wrong_timer_in_capture")
    assert run.places("timer-misses-gpu-work") == [marked("trials", "stop_in_capture")]
    assert trial["rounds"] > 0
    assert set(journal(lab, "waits")) == {1}


def test_a_wait_is_inserted_once_a_broken_capture_has_ended(lab):
    _, trial = try_fixes(lab, "wrong_timer_after_broken_capture")
    assert set(journal(lab, "waits")) == {1, 2}
    assert (trial["waits_inserted"], trial["same_output"]) == (1, True)


def test_a_wrong_timer_stays_wrong_even_if_waiting_changes_the_output(lab):
    run, trial = try_fixes(lab, "wrong_timer_changes_stdout")
    assert (trial["same_output"], trial["withdrawn"]) == (False, [])
    assert run.places("timer-misses-gpu-work") == [marked("trials", "early_stop")]


@pytest.mark.parametrize("scenario", ["silent", "prints_noise"])
def test_with_nothing_stable_to_compare_sameness_is_unknown(lab, scenario):
    run, trial = try_fixes(lab, scenario)
    assert (trial["same_output"], trial["waits_skipped"]) == (None, 4)
    assert run.places("redundant-sync") == [IN_LOOP]


def test_a_wait_that_changes_the_output_becomes_needed_and_does_not_fail_the_run(lab):
    run = lab.run("trials", "only_observed_wait", flags=[*TRY, "--fail-on", "warning"])
    trial = run.report["trial"]
    assert trial["same_output"] is False
    assert withdrawn(trial) == {OBSERVED: 'it printed "result: 0" in place of "result: 1"'}
    assert run.wait_at(OBSERVED)["verdict"] == "needed"
    assert (run.findings, run.report["predicted_gain_ns"]) == ([], None)


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        ("changes_stdout", 'it printed "result: 0"'),
        ("changes_file", "/result changed"),
        ("changes_download", "brought back changed"),
        ("changes_status", "exited with status 7"),
    ],
)
def test_only_the_wait_that_changes_something_is_withdrawn(lab, scenario, reason):
    run, trial = try_fixes(lab, scenario)
    assert list(withdrawn(trial)) == [OBSERVED]
    assert reason in withdrawn(trial)[OBSERVED]
    assert run.places("redundant-sync") == [IN_LOOP]
    assert (trial["same_output"], trial["waits_skipped"]) == (True, 4), "the trial is of the fixes that remain"


def test_waits_that_change_the_output_only_together_are_all_withdrawn(lab):
    run, trial = try_fixes(lab, "needs_either_wait")
    assert set(withdrawn(trial)) == {OBSERVED, IN_LOOP}
    assert run.findings == []


def test_a_wait_whose_removal_hangs_the_program_is_withdrawn(lab):
    run, trial = try_fixes(lab, "hangs")
    assert withdrawn(trial) == {OBSERVED: "the program did not finish in time"}
    assert (trial["same_output"], run.findings) == (False, [])


def test_a_trial_that_changes_a_file_leaves_the_first_runs(lab):
    try_fixes(lab, "changes_file")
    assert (lab.folder / "result").read_text() == "1\n"


def test_every_run_gets_all_of_a_piped_input(lab):
    size = 200_000  # more than a pipe holds
    run, trial = try_fixes(lab, "count_input", input="x" * size)
    assert run.stdout == f"{size} bytes\n"
    assert journal(lab, "input_bytes") == [size] * (1 + trial["rounds"] + trial["plain_runs"])
    assert trial["same_output"] is True


def test_every_run_gets_an_input_file_from_where_the_first_began(lab):
    (lab.folder / "input").write_text("x" * 100)
    with open(lab.folder / "input", "rb", buffering=0) as file:
        file.seek(30)
        _, trial = try_fixes(lab, "count_input", stdin=file)
    assert journal(lab, "input_bytes") == [70] * (1 + trial["rounds"] + trial["plain_runs"])


@pytest.mark.parametrize(("scenario", "skipped", "waits"), [("strays_once", 3, {5, 2}), ("runs_longer", 4, {7, 3})])
def test_a_wait_is_skipped_only_where_it_follows_the_recorded_calls(lab, scenario, skipped, waits):
    _, trial = try_fixes(lab, scenario)
    assert trial["waits_skipped"] == skipped
    assert set(journal(lab, "waits")[1:]) == waits


def test_a_trial_that_could_skip_nothing_claims_nothing(lab):
    run, trial = try_fixes(lab, "strays_always")
    assert set(journal(lab, "waits")) == {5}
    assert (trial["waits_skipped"], trial["same_output"]) == (0, None)
    assert [finding["measured_gain_ns"] for finding in run.findings] == [None]


def test_a_program_with_nothing_to_fix_runs_once(lab):
    run, trial = try_fixes(lab, "nothing_to_fix")
    assert journal(lab, "waits") == [1]
    assert (trial["same_output"], trial["before_ns"], trial["after_ns"]) == (None, None, None)
    assert "no finding has one" in run.notes["no-trial"]


def test_a_suppressed_wait_is_not_tried(lab):
    (lab.folder / "accepted").write_text("redundant-sync observed_wait\n")
    run = lab.run("trials", "changes_stdout", flags=[*TRY, "--suppress", "accepted"])
    assert set(journal(lab, "waits")) == {6, 2}
    assert (run.report["trial"]["same_output"], run.report["trial"]["withdrawn"]) == (True, [])


def test_a_wait_that_only_the_guard_can_judge_is_skipped_in_reruns(lab):
    trial = lab.run("accesses", "pinned", flags=[*TRY, "--watch-memory"]).report["trial"]
    assert (trial["waits_skipped"], trial["same_output"]) == (1, True)


@pytest.mark.parametrize("variable", ["WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_rank_of_a_job_is_refused_before_it_starts(lab, variable):
    lab.environment[variable] = "2"
    assert_refused(lab.kerntime("run", *TRY, "--", *lab.command("trials", "prints")), f"{variable} is 2")
    assert list(lab.folder.iterdir()) == []


def test_a_job_of_one_rank_is_tried(lab):
    lab.environment["WORLD_SIZE"] = "1"
    _, trial = try_fixes(lab, "prints")
    assert trial["same_output"] is True


def test_a_command_with_several_cuda_processes_is_not_rerun(lab):
    run = lab.record("sh", "-c", '"$0" "$1"; "$0" "$1"', *lab.command("trials", "prints"), flags=TRY)
    assert journal(lab, "waits") == [5, 5]
    assert "several processes" in run.notes["no-trial"]
