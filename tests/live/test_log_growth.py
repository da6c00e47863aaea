"""Logs stay small under polls and short threads, and where they cannot grow, only the recording stops."""

import json
from pathlib import Path

import pytest
from live_harness import marked
from mounts import with_an_empty_disk_at

LAUNCHES = """
    SELECT k.name, c.tid, s.file, s.line FROM kernel_list k
    JOIN call_list c ON (c.process, c.id) = (k.process, k.call)
    JOIN stack_list s ON (s.process, s.stack, s.depth) = (c.process, c.stack, 0) ORDER BY c.id"""


def churn(lab, scenario, count, *flags):
    run = lab.record(*lab.command("churn", scenario), str(count), flags=flags)
    assert run.status == 0, run.stdout + run.text
    return run


# The log may end at any record of the loop.
@pytest.mark.parametrize("megabytes", ["1", "1.5", "2", "3", "5"])
def test_a_polling_program_outlives_the_logs_limit(lab, megabytes):
    run = churn(lab, "polls_between_launches", 50_000, "--max-size", megabytes)
    assert "--max-size" in run.notes["recording-stopped"]
    assert 0 < run.count_calls("launch") < 50_000


def test_polls_that_take_turns_do_not_fill_the_log(lab):
    run = churn(lab, "polls_in_turns", 100_000)
    assert 3 <= run.count_calls("query_event") < 20
    assert run.kernel_counts["after"] == 1


def test_polls_of_two_streams_do_not_fill_the_log(lab):
    run = lab.record(lab.built / "shapes", "poll2", "100000")
    assert run.status == 0 and 2 <= run.count_calls("query_stream") < 20


def test_polls_and_reads_of_the_clock_do_not_fill_the_log(lab):
    run = churn(lab, "polls_until_deadline", 100_000, "--max-size", "10")
    assert "recording-stopped" not in run.notes
    assert run.count_calls("query_event") < 20_000
    assert run.kernel_counts["after"] == 1


def test_the_poll_that_succeeds_still_ends_the_work_for_a_timer(lab):
    run = churn(lab, "timer_ends_with_polls", 5)
    assert [(timer["count"], timer["verdict"]) for timer in run.report["timers"]] == [(5, "right")]


def test_66_000_short_threads_are_recorded(lab):
    run = churn(lab, "short_threads", 66_000)
    assert run.kernel_counts == {"first": 1, "last": 1}
    assert run.query("SELECT count(*) FROM threads")[0][0] > 66_000
    assert "recording-stopped" not in run.notes


def test_a_thread_takes_nothing_over_from_the_one_whose_log_it_gets(lab):
    run = churn(lab, "unlike_threads", 30)
    launches = run.query(LAUNCHES)[1:]
    assert [name for name, *_ in launches] == ["even", "in_destructor", "odd", "in_destructor"] * 15
    assert [tid for _, tid, *_ in launches[::2]] == [tid for _, tid, *_ in launches[1::2]]
    assert len({tid for _, tid, *_ in launches}) == 30
    assert all((Path(file).name, line) == marked("churn", name) for name, _, file, line in launches[::2])
    devices = "SELECT DISTINCT name, device FROM kernel_list WHERE name IN ('even', 'odd') ORDER BY name"
    assert run.query(devices) == [("even", 0), ("odd", 1)]


def test_a_recording_of_4_100_processes_opens(lab):
    # The logs are kept in memory. A disk that discards freed blocks at once can take a minute to remove 4,100 folders.
    run = [lab.executable, "run", "-o", "run.kt", "--json", "-", "--", *lab.command("churn", "short_processes"), "4100"]
    done = lab.execute([*with_an_empty_disk_at(lab.logs, "4g"), *run])
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stderr)["summary"]["processes"] == 4100
    summary = json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)["summary"]
    assert (summary["processes"], summary["kernels"]) == (4100, 4100)


def test_logs_leave_the_program_most_of_a_small_disk(lab):
    script = '"$@" 100000 && head -c 5000000 /dev/zero > "$TMPDIR/result" && echo saved'
    command = ["sh", "-c", script, "sh", *lab.command("churn", "launches_then_wrong_timer")]
    done = lab.execute([*with_an_empty_disk_at(lab.logs, "8m"), lab.executable, "run", "--json", "-", "--", *command])
    assert (done.returncode, done.stdout) == (0, "saved\n"), done.stderr
    report = json.loads(done.stderr)
    assert report["summary"]["kernels"] > 1000
    assert any("No space left" in note["message"] for note in report["notes"])
