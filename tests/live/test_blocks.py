"""kerntime.check(), on the stand-in for PyTorch. A tensor's size is its kernels' length in microseconds."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest
import pythons
from live_harness import TIMEOUT

PRELUDE = """import ctypes, json, os, sys, threading, time
import kerntime, torch
from torch._C import driver
a = torch.Tensor(30_000)
def say(*values): print(json.dumps(values, default=lambda report: report.json), flush=True)
def failure(function):
    try: function()
    except BaseException as error: return f"{type(error).__name__}: {error}"
def enter():
    with kerntime.check(): pass
def wrong_timer():
    start = time.perf_counter()
    a @ a
    return time.perf_counter() - start  # wrong
def reads_in_a_loop():
    for _ in range(6):
        (a @ a).item()  # read
"""
MODES = pytest.mark.parametrize("flags", [[], ["--blocks-only"]], ids=["whole", "blocks-only"])


@pytest.fixture
def lab(lab, build_dir):
    return pythons.add_packages(lab, build_dir / "lib/kerntime/python")


def write(lab, script):
    (path := lab.folder / "script.py").write_text(PRELUDE + textwrap.dedent(script))
    return path


def said(lab, script, flags=("--blocks-only",), python=sys.executable):
    done = lab.kerntime("run", *flags, "--", python, write(lab, script))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[0])


def found(report):
    return [(finding["rule"], finding["source"].split("# ")[-1]) for finding in report["findings"]]


@MODES
def test_each_block_gets_its_own_findings_lines_and_account(lab, flags):
    timed, looped, clean = said(
        lab,
        """
        reads_in_a_loop()
        with kerntime.check() as timed:
            wrong_timer()
        wrong_timer()
        with kerntime.check() as looped:
            reads_in_a_loop()
        with kerntime.check() as clean:
            a @ a
            a + a
        reads_in_a_loop()
        say(timed, looped, clean)""",
        flags,
    )
    assert (found(timed), found(looped), found(clean)) == (
        [("timer-misses-gpu-work", "wrong")],
        [("hidden-sync", "read")],
        [],
    )
    assert [report["summary"]["kernels"] for report in (timed, looped, clean)] == [1, 6, 2]
    assert [(line["launches"], line["gpu_ns"]) for line in clean["lines"]] == [(1, 30_000_000)] * 2
    assert clean["account"]["kernels_ns"] == 60_000_000


@pytest.mark.parametrize("version", pythons.OTHERS)
def test_every_version_of_python_can_check(lab, version):
    script = "with kerntime.check() as report: wrong_timer()\nsay(report)"
    (report,) = said(lab, script, python=pythons.OTHERS[version])
    assert found(report) == [("timer-misses-gpu-work", "wrong")]


@MODES
def test_allocations_and_clock_reads_before_a_block_are_not_laid_to_it(lab, flags):
    (report,) = said(
        lab,
        """
        address = ctypes.c_uint64()
        for _ in range(50):
            driver.cuMemAlloc_v2(ctypes.byref(address), 1 << 20)
            torch.Tensor(100) @ a
            driver.cuMemFree_v2(address)
        for _ in range(10_000): time.perf_counter()
        with kerntime.check() as report:
            start = time.perf_counter()
            a @ a
            torch.cuda.synchronize()
            time.perf_counter() - start
        say(report)""",
        flags,
    )
    assert found(report) == []
    assert [wait["call"] for wait in report["waits"]] == ["torch.cuda.synchronize()"]
    assert [timer["verdict"] for timer in report["timers"]] == ["right"]


@MODES
def test_a_timer_that_waits_for_work_from_before_the_block_is_wrong(lab, flags):
    behind, after_a_wait = said(
        lab,
        """
        def timed():
            start = time.perf_counter()  # start
            a @ a
            torch.cuda.synchronize()
            return time.perf_counter() - start
        long = torch.Tensor(900_000)
        long @ long
        with kerntime.check() as behind: timed()
        long @ long
        with kerntime.check() as after_a_wait: torch.cuda.synchronize(), timed()
        say(behind, after_a_wait)""",
        flags,
    )
    assert (found(behind), found(after_a_wait)) == ([("timer-includes-earlier-work", "start")], [])
    assert "work from before this part of the run" in behind["findings"][0]["detail"]


@MODES
def test_a_block_whose_child_uses_the_gpu_is_unchecked(lab, flags):
    worker, asker, later = said(
        lab,
        """
        def starts(code):
            with kerntime.check() as report: a @ a, os.system(f"{sys.executable} -c '{code}'; true")
            return report.unchecked
        say(starts("import torch"), starts('import ctypes; ctypes.CDLL("libcuda.so.1").cuInit(0)'), starts("pass"))""",
        flags,
    )
    assert "which used the GPU" in worker and (asker, later) == (None, None)


def test_a_block_can_hold_another(lab):
    outer, inner = said(
        lab,
        """
        with kerntime.check() as outer:
            a @ a
            with kerntime.check() as inner:
                a @ a
            a @ a
        say(outer, inner)""",
    )
    assert (outer["summary"]["kernels"], inner["summary"]["kernels"], found(outer), outer["waits"]) == (3, 1, [], [])


def test_the_whole_runs_report_does_not_blame_the_program_for_the_checks(lab):
    run = lab.record(
        sys.executable, write(lab, "for _ in range(20):\n    with kerntime.check(): torch.Tensor(500) @ a")
    )
    assert (run.status, run.findings, run.report["waits"], run.summary["kernels"]) == (0, [], [], 20)


def test_the_end_waits_for_the_gpu_on_a_thread_with_no_context_and_leaves_it_without_one(lab):
    is_done, context = said(
        lab,
        """
        def other():
            global context
            enter()
            driver.cuCtxGetCurrent(ctypes.byref(context := ctypes.c_void_p(1)))
        start = time.monotonic()
        torch.Tensor(1_500_000) @ a
        (thread := threading.Thread(target=other)).start()
        thread.join()
        say(time.monotonic() - start >= 1.5, context.value)""",
    )
    assert (is_done, context) == (True, None)


def test_the_end_does_not_wait_during_a_capture(lab):
    (status,) = said(
        lab,
        """
        stream, graph = ctypes.c_void_p(), ctypes.c_void_p()
        driver.cuStreamCreate(ctypes.byref(stream), 1)
        driver.cuStreamBeginCapture_v2(stream, 0)
        enter()
        say(driver.cuStreamEndCapture(stream, ctypes.byref(graph)))""",
    )
    assert status == 0


def test_assertions_name_the_line_and_pass_only_what_was_checked(lab):
    answers = said(
        lab,
        """
        with kerntime.check() as quiet: a @ a
        with kerntime.check() as waiting: a.item()
        with kerntime.check() as wrong: wrong_timer()
        with kerntime.check() as empty: pass
        reports = quiet, waiting, wrong, empty
        say(*[[failure(report.assert_no_wait), failure(report.assert_no_finding)] for report in reports])""",
    )
    quiet, waiting, wrong, empty = answers
    assert quiet == [None, None]
    assert "script.py:20: .item() (1×)" in waiting[0] and waiting[1] is None
    assert wrong[0] is None and "script.py:14: error: " in wrong[1] and "[timer-misses-gpu-work]" in wrong[1]
    assert all(text.startswith("AssertionError: the block could not be checked") for text in empty)


def test_no_assertion_passes_a_timer_whose_reads_could_not_be_paired(lab):
    (text,) = said(
        lab,
        """
        import math
        with kerntime.check() as report:
            start = time.perf_counter()
            a @ a
            math.dist([time.perf_counter()], [start])
        say([failure(report.assert_no_finding), [note["kind"] for note in report.json["notes"]]])""",
    )
    assert "unpaired-reads" in text[1] and text[0].startswith("AssertionError: the block could not be checked")


def test_no_assertion_passes_without_gpu_times(lab):
    lab.environment["KERNTIME_CUPTI"] = "none"
    (text,) = said(lab, "with kerntime.check() as report: a @ a\nsay(failure(report.assert_no_finding))")
    assert "GPU work could not be recorded" in text


def test_a_kernel_that_crashes_in_a_block_is_found_though_nothing_waits_for_it(lab):
    (report,) = said(
        lab,
        """
        driver.cuModuleGetFunction(ctypes.byref(crash := ctypes.c_void_p()), None, b"crash")
        with kerntime.check() as report:
            driver.cuLaunchKernel(crash, 1, 1, 1, 1, 1, 1, 0, None, None, None)  # launch
        say(report)""",
    )
    assert found(report) == [("kernel-crashed", "launch")]


def test_an_exception_comes_through_with_the_report_filled_in(lab):
    error, early, report = said(
        lab,
        """
        def fail():
            global report, early
            with kerntime.check() as report:
                early = failure(lambda: report.findings)
                wrong_timer()
                raise SystemExit("mine")
        say(failure(fail), early, report)""",
    )
    assert (error, early) == ("SystemExit: mine", "Error: the report is ready only after its block has ended")
    assert found(report) == [("timer-misses-gpu-work", "wrong")]


def test_ctrl_c_does_not_wait_for_the_gpu_and_check_is_no_decorator(lab):
    interrupted, decorated = said(
        lab,
        """
        def interrupted():
            with kerntime.check():
                torch.Tensor(1_000_000_000) @ a
                raise KeyboardInterrupt
        say(failure(interrupted), failure(lambda: kerntime.check()(enter)))""",
    )
    assert interrupted == "KeyboardInterrupt: " and decorated.startswith("TypeError")


def test_suppressions_hold_for_blocks(lab):
    (lab.folder / "known").write_text("timer-misses-gpu-work script.py:14\nhidden-sync other.py\n")
    script = "with kerntime.check() as report: wrong_timer()\nsay(report)"
    (report,) = said(lab, script, ["--blocks-only", "--suppress", "known"])
    assert (found(report), len(report["suppressed"])) == ([], 1)
    assert "unused-suppression" not in [note["kind"] for note in report["notes"]]


def test_outside_kerntime_it_says_how_to_start(lab):
    (text,) = json.loads(lab.execute([sys.executable, write(lab, "say(failure(enter))")]).stdout)
    assert text.startswith("Error: ") and "kerntime run --blocks-only -- python script.py" in text


def test_it_is_refused_in_a_window(lab):
    assert "records a window" in said(lab, "say(failure(enter))", ["--delay", "0.001"])[0]


def test_calls_outside_blocks_fill_no_log_and_a_full_log_is_an_error(lab):
    script = """
        tiny = torch.Tensor(0)
        for _ in range(30_000): tiny @ tiny
        with kerntime.check() as first: a @ a
        with kerntime.check() as second:
            for _ in range(30_000): tiny @ tiny
        say(first.unchecked, second.unchecked, failure(enter))"""
    first, second, third = said(lab, script, ["--blocks-only", "--max-size", "1"])
    assert first is None and "--max-size" in second and "records this process no longer" in third


def test_blocks_only_adds_no_output_and_keeps_the_status(lab):
    done = lab.kerntime("run", "--blocks-only", "--", sys.executable, write(lab, "wrong_timer()\nsys.exit(7)"))
    assert (done.returncode, done.stdout, done.stderr, list(lab.logs.iterdir())) == (7, "", "", [])
    refused = lab.kerntime("run", "--blocks-only", "--fail-on", "error", "--", "true")
    assert refused.returncode == 2 and "excludes" in refused.stderr


def test_a_long_tmpdir_does_no_harm(lab):
    (folder := lab.logs / ("long name " * 15)).mkdir()
    lab.environment["TMPDIR"] = str(folder)
    assert said(lab, "with kerntime.check() as report: a @ a\nsay(report.unchecked)") == [None]


def test_a_killed_kerntime_gives_an_error_and_leaves_no_run_to_recover(lab):
    script = write(lab, "say()\nsys.stdin.readline()\nsay(failure(enter))")
    command = [lab.executable, "run", "--blocks-only", "--", sys.executable, script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=lab.environment, text=True, **pipes) as runner:
        runner.stdout.readline()
        os.kill(runner.pid, signal.SIGKILL)
        runner.wait()
        assert "no kerntime run answers" in runner.communicate("\n", timeout=TIMEOUT)[0]
    assert lab.kerntime("run", "--blocks-only", "--", "true").stderr == ""
    assert list(lab.logs.iterdir()) == []
