"""Once the program has ended, nothing that befalls kerntime loses the run, or an earlier one."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from live_harness import TIMEOUT, marked, place

# kerntime gives a background shell some seconds to end, before it reads the logs.
LINGERING = ["sh", "-c", '"$@"; (sleep 60; true) >/dev/null 2>&1 &', "sh"]


@contextmanager
def after_the_program(lab, *flags, before=()):
    """A kerntime whose program has ended. It cannot finish, since nobody reads its JSON."""
    os.mkfifo(lab.folder / "unread")
    command = [lab.executable, "run", *flags, "--json", "unread", "--", *before]
    with subprocess.Popen(
        [*command, *lab.command("timed", "timer_without_wait")],
        cwd=lab.folder,
        env=lab.environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore it
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            deadline = time.monotonic() + TIMEOUT
            while not has_ended(lab):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def has_ended(lab):
    with suppress(FileNotFoundError):
        return any(lab.logs.glob("*/ended.*")) or (lab.folder / "run.kt").exists()


def assert_whole_run(lab, *files):
    done = lab.kerntime("report", *files, "--json", "-")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["exit_status"] == 0
    assert marked("timed", "early_stop") in map(place, report["findings"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_lets_the_recording_be_saved_first(lab, number):
    with after_the_program(lab, "-o", "run.kt", before=LINGERING) as process:
        os.killpg(process.pid, number)
        assert "The recording was saved" in process.communicate(timeout=TIMEOUT)[1]
    assert process.returncode == -number
    assert_whole_run(lab, "run.kt")


def test_ctrl_c_with_no_recording_asked_for_keeps_the_logs_and_says_so(lab):
    with after_the_program(lab) as process:
        os.killpg(process.pid, signal.SIGINT)
        assert "To recover them, run: kerntime report" in process.communicate(timeout=TIMEOUT)[1]
    assert_whole_run(lab)


def test_a_kill_during_the_analysis_leaves_the_logs(lab):
    with after_the_program(lab) as process:
        process.kill()
    assert_whole_run(lab)
    assert list(lab.logs.glob("kerntime-*")) == []


@pytest.mark.parametrize("flag", ["-o", "--json"])
def test_a_full_disk_leaves_the_logs(lab, flag):
    done = lab.kerntime("run", flag, "/dev/full", "--", *lab.command("timed", "timer_without_wait"))
    assert done.returncode == 2
    assert "No space left" in done.stderr and "To recover them, run: kerntime report" in done.stderr
    assert_whole_run(lab)


@pytest.mark.parametrize("script", ["exit 1", "kill -SEGV $$", "STAND_IN_NO_DEVICE=1 $0 right", "$0 no_such_scenario"])
def test_a_run_that_fails_at_once_leaves_the_earlier_recording(lab, script):
    lab.run("timed", "timer_without_wait")
    done = lab.kerntime("run", "-o", "run.kt", "--", "sh", "-c", f"ulimit -c 0; {script}", lab.built / "timed")
    assert done.returncode != 0
    assert_whole_run(lab, "run.kt")
    assert list(lab.logs.iterdir()) == []


def test_a_run_that_fails_after_a_kernel_replaces_it(lab):
    lab.run("timed", "right")
    assert lab.run("endings", "SIGABRT", status=128 + signal.SIGABRT).count_calls("launch") == 3001
