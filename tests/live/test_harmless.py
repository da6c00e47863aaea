"""The program does under kerntime what it does alone, and is still recorded."""

import json
import mmap
import sys
from pathlib import Path

import pytest
from live_harness import marked
from mounts import with_an_empty_disk_at

MANY_LAUNCHES = 20000
LAUNCHING_FRAMES = """
    SELECT s.module, s.function FROM call_list c JOIN stack_list s ON (s.process, s.stack) = (c.process, c.stack)
    WHERE c.kind = 'launch' AND s.depth = 0 ORDER BY c.id"""


def launchers(run):
    return [(Path(module).name, function) for module, function in run.query(LAUNCHING_FRAMES)]


def test_a_child_forked_before_cuda_is_recorded_as_a_process_of_its_own(lab):
    run = lab.run_unharmed("process", "fork_before_cuda")
    process_of = dict(run.query("SELECT name, process FROM kernel_list"))
    assert process_of["in_child"] != process_of["in_parent"]


def test_a_child_forked_after_cuda_leaves_its_parents_recording_alone(lab):
    run = lab.run_unharmed("process", "fork_after_cuda")
    assert run.query("SELECT name FROM kernel_list") == [("before",), ("after",)]
    assert run.count_calls("clock_read") == 0
    assert run.summary["processes"] == 1


@pytest.mark.parametrize(
    ("scenario", "kernels"),
    [("exec_after_cuda", ["before", "after_exec"]), ("fork_and_exec", ["before", "after_exec", "after"])],
)
def test_both_sides_of_an_exec_are_recorded(lab, scenario, kernels):
    run = lab.run_unharmed("process", scenario)
    assert run.kernel_counts == dict.fromkeys(kernels, 1)
    assert run.summary["processes"] == 2


def test_a_program_started_by_a_shell_is_recorded(lab):
    run = lab.record("sh", "-c", '"$@"; echo after', "sh", *lab.command("timed", "timer_without_wait"))
    assert run.places("timer-misses-gpu-work") == [marked("timed", "early_stop")]


@pytest.mark.parametrize("scenario", ["throw_and_catch", "exit_thread", "cancel_after_cuda"])
def test_unwinding_runs_destructors_and_their_calls_are_recorded(lab, scenario):
    assert lab.run_unharmed("process", scenario).kernel_counts == {"before": 1, "unwinding": 1, "after": 1}


def test_recording_adds_no_cancellation_point(lab):
    run = lab.run_unharmed("process", "cancel_pending_during_cuda")
    assert run.kernel_counts == {"before": 1, "pending": 1, "after": 1}


def test_closing_every_descriptor_loses_no_call(lab):
    assert lab.run_unharmed("process", "close_descriptors").count_calls("launch") == MANY_LAUNCHES


def test_changing_directory_loses_no_call_even_with_a_relative_tmpdir(lab):
    lab.environment["TMPDIR"] = "."
    assert lab.run_unharmed("process", "change_directory").count_calls("launch") == MANY_LAUNCHES


def test_errno_is_the_programs_own(lab):
    assert lab.run_unharmed("process", "keep_errno").count_calls("launch") == MANY_LAUNCHES


def test_clock_reads_in_signal_handlers_lose_no_call(lab):
    assert lab.run_unharmed("process", "read_clock_in_handlers").count_calls("launch") == MANY_LAUNCHES


def test_a_file_size_limit_stops_the_recording_and_not_the_program(lab):
    run = lab.run_unharmed("process", "limit_file_size")
    assert 0 < run.count_calls("launch") < MANY_LAUNCHES
    assert "File too large" in run.notes["recording-stopped"]
    assert not run.summary["complete"]


def test_a_library_loaded_in_a_closed_ones_place_is_not_taken_for_it(lab):
    run = lab.run_unharmed("loading", "plugins_in_turn")
    assert launchers(run) == [(file, "plugin_launch") for file in ("libown.so", "libinstalled.so", "libown.so")]


@pytest.mark.parametrize("scenario", ["origin_of_program", "origin_of_library", "run_path"])
def test_dlopen_searches_from_its_real_caller(lab, scenario):
    assert launchers(lab.run_unharmed("loading", scenario)) == [("libown.so", "plugin_launch")]


def test_a_library_opened_by_a_relative_path_is_found_after_a_change_of_directory(lab):
    (lab.folder / "libown.so").symlink_to(lab.environment["OWN_PLUGIN"])
    assert launchers(lab.run_unharmed("loading", "relative_path_then_chdir")) == [("libown.so", "plugin_launch")]


def test_the_probes_failed_lookups_do_not_show_in_dlerror(lab):
    lab.environment["KERNTIME_CUPTI"] = "missing/libcupti.so"
    assert lab.run_unharmed("loading", "keep_dlerror").kernel_counts == {"scale": 1}


def test_another_preloaded_library_still_wraps_through_rtld_next(lab):
    lab.environment["LD_PRELOAD"] = str(lab.built / "plugins/libinterposer.so")
    run = lab.run_unharmed("timed", "needless_wait")
    assert run.stdout.splitlines() == ["interposed: a wait", "interposed: cuMemcpyDtoH_v2"]
    assert run.places("redundant-sync") == [marked("timed", "needless_wait")]


def test_a_program_built_with_asan_runs_and_gets_the_same_finding(lab):
    run = lab.run_unharmed("timed_asan", "timer_without_wait")
    assert run.places("timer-misses-gpu-work") == [marked("timed", "early_stop")]


def test_stdin_reaches_the_program_and_stdout_holds_only_its_output(lab):
    assert lab.record("cat", input="one\n\0two").stdout == "one\n\0two"


def test_the_programs_stderr_comes_before_the_report(lab):
    assert lab.record("sh", "-c", "echo complaint >&2").text.startswith("complaint\n")


def test_arguments_arrive_untouched(lab):
    arguments = ["", "two words", "--", "--json", "-o", "--help", "*", "'\"$HOME", "[a,b]", "ü"]
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    assert json.loads(lab.record(sys.executable, "-c", echo, *arguments).stdout) == arguments


@pytest.mark.parametrize("status", [1, 2, 3, 42, 127, 255])
def test_the_programs_exit_status_is_passed_on(lab, status):
    run = lab.record("sh", "-c", f"exit {status}")
    assert (run.status, run.report["exit_status"]) == (status, status)


@pytest.mark.parametrize("command", [["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"]])
def test_the_program_starts_with_its_usual_descriptors_and_signal_settings(lab, command):
    assert lab.record(*command).stdout == lab.execute(command).stdout != ""


def test_every_call_of_64_threads_is_recorded_with_no_false_alarm(lab):
    run = lab.run_unharmed("threads", "many_at_once")
    per_thread = "SELECT count(*) FROM call_list WHERE kind = 'launch' GROUP BY tid"
    assert run.query(per_thread) == [(200,)] * 64
    assert run.query("SELECT count(*) FROM kernel_list WHERE call IS NOT NULL") == [(64 * 200,)]
    assert [finding for finding in run.findings if finding["severity"] == "error"] == []


def test_long_logs_lose_no_call_between_windows_and_leave_nothing_mapped(lab):
    run = lab.run_unharmed("threads", "long_logs")
    assert run.query("SELECT count(*) FROM call_list WHERE kind = 'launch' GROUP BY tid") == [(45_000,)] * 3
    assert run.query("SELECT count(*) FROM kernel_list WHERE call IS NOT NULL") == [(3 * 45_000,)]


def test_threads_may_still_be_launching_when_main_returns(lab):
    assert lab.run_unharmed("threads", "busy_at_exit").count_calls("launch") >= 1000


def test_a_thread_that_outlives_main_is_recorded_on_its_own_lines(lab):
    run = lab.run_unharmed("threads", "main_exits_first")
    assert run.kernel_counts == {"in_main": 1, "after_main": 1}
    assert {module for module, _ in launchers(run)} == {"threads"}


def test_refused_launches_return_the_drivers_own_errors(lab):
    run = lab.run_unharmed("errors", "refused_launches")
    assert run.stdout.split() == ["201", "0", "1", "0", "0", "0"]
    assert run.kernel_counts == {"scale": 1}


def test_a_sticky_error_reaches_the_program_and_is_named(lab):
    run = lab.run_unharmed("errors", "sticky_error")
    assert run.stdout.split() == ["0", "700", "700", "700"]
    assert "illegal address" in run.notes["kernel-crashed"]


def test_recording_goes_on_after_a_reset_of_the_device(lab):
    run = lab.run_unharmed("errors", "reset")
    assert run.stdout.split()[-3:] == ["0", "0", "0"]
    assert run.kernel_counts == {"crash": 1, "after_reset": 1}


def test_a_full_disk_stops_the_recording_and_not_the_program(lab):
    small_disk = with_an_empty_disk_at(lab.environment["TMPDIR"], 75 * mmap.PAGESIZE)
    done = lab.execute([*small_disk, lab.executable, "run", "--json", "-", "--", *lab.command("process", "keep_errno")])
    report = json.loads(done.stderr)
    assert (done.returncode, done.stdout) == (0, "done\n")
    assert 0 < report["summary"]["kernels"] < MANY_LAUNCHES
    assert any("No space left" in note["message"] for note in report["notes"])
