"""Under --watch-memory, a program does what it does alone."""

import mmap
import signal

import pytest
from live_harness import WATCH

SUM = f"{sum(range(mmap.PAGESIZE))}\n"  # of the ints in four pages


def assert_guarded_and_right(run):
    assert run.count_calls("host_access") > 0
    assert "unguarded-memory" not in run.notes
    assert run.places("missing-sync") == []


@pytest.mark.parametrize(
    "scenario",
    [
        "read_and_write",
        "pread_and_pwrite",
        "readv_and_writev",
        "fread_and_fwrite",
        "preadv2_and_pwritev2",
        "by_syscall",
        "many_messages",
        "filled_by_the_kernel",
    ],
)
def test_guarded_memory_goes_to_the_kernel_and_back(lab, scenario):
    run = lab.run_unharmed("guarded", scenario, flags=WATCH)
    assert run.stdout == SUM
    assert_guarded_and_right(run)


@pytest.mark.parametrize(
    "scenario",
    ["threads", "thread_that_blocks_signals", "handler_that_blocks_signals", "forked_child", "written_by_the_driver"],
)
def test_guarded_memory_can_be_touched_from_anywhere(lab, scenario):
    run = lab.run_unharmed("guarded", scenario, flags=WATCH)
    assert run.stdout == SUM
    assert_guarded_and_right(run)


@pytest.mark.parametrize(
    "scenario", ["aio_read_and_write", "listed_requests", "buffer_of_a_stream", "thread_of_a_timer"]
)
def test_memory_that_the_system_uses_later_is_left_unguarded_and_the_report_says_so(lab, scenario):
    run = lab.run_unharmed("guarded", scenario, flags=WATCH)
    assert run.stdout == SUM
    assert "unguarded-memory" in run.notes
    assert run.places("missing-sync") == []


def test_unregistered_memory_is_never_guarded_again(lab):
    run = lab.run_unharmed("guarded", "unregistered", flags=WATCH)
    assert run.stdout == SUM
    assert run.count_calls("host_access") == 1


@pytest.mark.parametrize(
    "scenario",
    ["signal_early", "signal_late", "sigaction_early", "sigaction_late", "on_its_own_stack", "reading_pinned_memory"],
)
def test_the_programs_handler_gets_its_own_fault_and_none_of_the_guards(lab, scenario):
    run = lab.run_unharmed("faults", scenario, flags=WATCH)
    assert run.stdout.split() == ["touched", "handled", "touched"]
    assert_guarded_and_right(run)


@pytest.mark.parametrize("scenario", ["jump_restores_mask", "jump_then_unblock"])
def test_a_handler_that_jumps_out_gets_the_next_fault_too(lab, scenario):
    run = lab.run_unharmed("faults", scenario, flags=WATCH)
    assert run.stdout.split() == ["touched", "handled", "handled", "touched"]
    assert_guarded_and_right(run)


def assert_crashes_as_it_does_alone(lab, scenario, lines):
    alone = lab.execute(lab.command("faults", scenario))
    assert (alone.returncode, alone.stdout.split()) == (-signal.SIGSEGV, lines)
    run = lab.run("faults", scenario, status=128 + signal.SIGSEGV, flags=WATCH)
    assert run.stdout.split() == lines
    assert "SIGSEGV" in run.notes["ended-early"]
    assert_guarded_and_right(run)


@pytest.mark.parametrize("scenario", ["wild_write", "protected_write", "raised"])
def test_a_real_crash_still_kills_the_program(lab, scenario):
    assert_crashes_as_it_does_alone(lab, scenario, ["touched"])


@pytest.mark.parametrize("scenario", ["one_shot_handler", "handler_that_raises_again"])
def test_a_crash_reporter_runs_once_and_the_program_still_dies(lab, scenario):
    assert_crashes_as_it_does_alone(lab, scenario, ["touched", "handled"])


def test_a_crash_inside_the_programs_handler_kills_it_at_once(lab):
    assert_crashes_as_it_does_alone(lab, "handler_that_crashes", ["touched", "handled"])
