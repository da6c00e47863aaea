"""A gate passes only a run that was seen whole, and ordinary programs are seen whole."""

import os
import signal
import sys
from contextlib import suppress

import pytest
from live_harness import marked

GATE = ["--fail-on", "error"]
ALL_CLEAR = "no problems found"
WAYS = ["execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve"]
WAYS += ["posix_spawn", "posix_spawnp", "system", "popen"]

START_CUDA = """\
import ctypes as C, os, time
cu = C.CDLL("libcuda.so.1"); context, spin = C.c_void_p(), C.c_void_p()
cu.cuInit(0); cu.cuDevicePrimaryCtxRetain(C.byref(context), 0); cu.cuCtxSetCurrent(context)
cu.cuModuleGetFunction(C.byref(spin), None, b"spin")
cu.cuLaunchKernel(spin, 64, 1, 1, 256, 1, 1, 50, None, None, None)
cu.cuCtxSynchronize()
"""
WRONG_TIMER = """\
start = time.perf_counter()
cu.cuLaunchKernel(spin, 64, 1, 1, 256, 1, 1, 5000, None, None, None)
print(time.perf_counter() - start)
cu.cuCtxSynchronize()
"""
EDIT = 'text = open(__file__).read(); open(__file__, "w").write("import os\\nimport sys\\n" + text)\n'


def shell(lab, script):
    """In the script, $0 is a CUDA program with the scenarios `right` and `timer_without_wait`."""
    return lab.record("sh", "-c", script, lab.built / "timed", flags=GATE)


def python(lab, script):
    (lab.folder / "script.py").write_text(script)
    return lab.record(sys.executable, "script.py", flags=GATE)


def assert_passes(run):
    assert run.status == 0 and ALL_CLEAR in run.text, run.text


def assert_finds_the_timer(run):
    assert run.status == 3, run.text
    assert run.places("timer-misses-gpu-work") == [marked("timed", "early_stop")]


def assert_incomplete(lab, run, note, subject):
    assert run.status == 2 and ALL_CLEAR not in run.text, run.text
    assert subject in run.notes[note] and not run.summary["complete"]
    assert "--fail-on cannot pass a run that was checked only in part" in run.text
    assert lab.kerntime("report", "run.kt", *GATE).returncode == 2
    assert lab.kerntime("report", "run.kt").returncode == 0


def test_a_gate_fails_when_recording_stopped(lab):
    command = [*lab.command("churn", "launches_then_wrong_timer"), "20000"]
    assert_incomplete(lab, lab.record(*command, flags=[*GATE, "--max-size", "1"]), "recording-stopped", "--max-size")
    assert lab.record(*command, flags=GATE).status == 3


@pytest.mark.parametrize(
    "words",
    [
        "env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH",
        "env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH /bin/sh -c '\"$0\" $1; true'",
        "LD_PRELOAD=libm.so.6",
        "unset LD_PRELOAD;",
        "unset KERNTIME_LOG_DIR;",
    ],
)
def test_the_probe_follows_a_script_that_changes_the_environment(lab, words):
    assert_finds_the_timer(shell(lab, f"{words} $0 timer_without_wait"))
    assert_passes(shell(lab, f"{words} $0 right"))


@pytest.mark.parametrize("way", WAYS)
def test_the_probe_follows_every_way_to_start_a_program(lab, way):
    assert_finds_the_timer(
        lab.record(lab.built / "starter", way, *lab.command("timed", "timer_without_wait"), flags=GATE)
    )


@pytest.mark.parametrize("given", [[], ["A=b"], ["LD_PRELOAD=libm.so.6", "ASAN_OPTIONS=x=1"], ["LD_PRELOAD="]])
def test_a_child_sees_only_the_environment_that_it_was_given(lab, given):
    assert sorted(lab.record("env", "-i", *given, "/usr/bin/env").stdout.splitlines()) == sorted(given)


def test_a_scripts_own_preloaded_library_still_works(lab):
    run = shell(lab, f"LD_PRELOAD={lab.built}/plugins/libinterposer.so $0 needless_wait")
    assert "interposed: a wait" in run.stdout
    assert run.places("redundant-sync") == [marked("timed", "needless_wait")]


def test_a_child_behind_a_static_program_fails_the_gate(lab):
    run = shell(lab, f"$0 right; {lab.built}/starter_static execve $0 timer_without_wait")
    assert_incomplete(lab, run, "unseen-process", "starter_static")


def test_a_static_program_alone_fails_the_gate(lab):
    run = lab.record(lab.built / "starter_static", "execve", *lab.command("timed", "right"), flags=GATE)
    assert_incomplete(lab, run, "not-observed", "statically linked")


def test_a_static_launcher_that_hands_the_probe_on_hides_nothing(lab):
    assert_passes(shell(lab, f"{lab.built}/starter_static inherit $0 right"))
    assert_passes(lab.record(lab.built / "starter_static", "inherit", *lab.command("timed", "right"), flags=GATE))


@pytest.fixture
def left_behind(lab):
    """Ends the process whose number the test's script wrote to `pid`."""
    yield
    with suppress(ProcessLookupError):
        os.kill(int((lab.folder / "pid").read_text()), signal.SIGKILL)


@pytest.mark.usefixtures("left_behind")
@pytest.mark.parametrize("start", ["", "setsid", "env -i"])
def test_a_child_left_in_the_background_fails_the_gate(lab, start):
    os.mkfifo(lab.folder / "never")
    later = "/bin/sh -c 'read line < never; $0 timer_without_wait' $0"
    run = shell(lab, f"$0 right; {start} {later} >/dev/null 2>&1 & echo $! > pid")
    assert_incomplete(lab, run, "background-process", "sh running")


def test_a_background_child_that_ends_soon_is_checked(lab):
    assert_finds_the_timer(shell(lab, "$0 right; $0 timer_without_wait &"))


@pytest.mark.usefixtures("left_behind")
def test_a_background_tool_that_cannot_use_a_gpu_is_no_gap(lab):
    assert_passes(shell(lab, "sleep 60 >/dev/null 2>&1 & echo $! > pid; $0 right"))


def test_a_shell_script_with_ordinary_tools_passes(lab):
    tools = "ls | sort | head -1; env -i /bin/date; /sbin/ldconfig -p | grep -c cuda; no_such_tool; (cd /; true) & wait"
    assert_passes(shell(lab, f"{tools}; timeout 60 $0 right"))


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_with_workers_and_subprocesses_passes(lab, method):
    main = f"""\
import ctypes.util, multiprocessing, platform, subprocess, sys, tempfile
tempfile.tempdir = "/tmp"  # the path of a socket has to be short
ctypes.util.find_library("cuda"), platform.processor(), os.system("true")
subprocess.run([sys.executable, "-c", "pass"], env={{}}, check=True)
with multiprocessing.get_context("{method}").Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
multiprocessing.get_context("{method}").Process(target=time.sleep, args=[60], daemon=True).start()
"""
    indented = "".join(f"    {line}\n" for line in (START_CUDA + main).splitlines())
    run = python(lab, f'if __name__ == "__main__":\n{indented}')
    assert run.status == 0 and not {"background-process", "unseen-process"} & run.notes.keys(), run.text


def test_code_that_a_program_writes_compiles_and_runs_has_not_changed(lab):
    script = """\
import subprocess, sys, tempfile
with tempfile.TemporaryDirectory() as folder:
    open(f"{folder}/stub.c", "w").write("int call(int (*wait)(void)) { return wait(); }")
    subprocess.run(["gcc", "-g", "-shared", "-fPIC", "stub.c", "-o", "stub.so"], cwd=folder, check=True)
    C.CDLL(f"{folder}/stub.so").call(cu.cuCtxSynchronize)
os.mkdir("generated"), sys.path.append("generated")
open("generated/waiter.py", "w").write("def wait(cu): cu.cuCtxSynchronize()")
import waiter
waiter.wait(cu)
"""
    run = python(lab, START_CUDA + script)
    assert run.status == 0 and "source-changed" not in run.notes, run.text


@pytest.mark.parametrize("change", [EDIT, "os.remove(__file__)\n"], ids=["edited", "removed"])
@pytest.mark.parametrize("is_late", [False, True], ids=["before_the_timer", "after_the_timer"])
def test_a_script_that_changes_while_it_runs_is_judged_as_it_ran(lab, change, is_late):
    script = START_CUDA + (WRONG_TIMER + change if is_late else change + WRONG_TIMER)
    run = python(lab, script)
    stop = "print(time.perf_counter() - start)"
    assert run.status == 3 and stop in run.text
    assert run.places("timer-misses-gpu-work") == [("script.py", script.splitlines().index(stop) + 1)]


def test_a_script_edited_before_its_first_call_is_said_to_have_changed(lab):
    edit = "sleep 0.05; sed -i '1i import sys' script.py"  # files' dates are coarse
    run = python(lab, f'import os; os.system("{edit}")\n' + START_CUDA + WRONG_TIMER)
    assert_incomplete(lab, run, "source-changed", "script.py")


def test_compiled_source_that_is_edited_during_the_run_is_said_to_have_changed(lab):
    (lab.folder / "own.c").write_text(
        "int cuInit(unsigned), cuCtxSynchronize(void);\nint main(void) { cuInit(0); return cuCtxSynchronize(); }\n"
    )
    assert lab.execute(["gcc", "-g", "own.c", lab.built / "driver/libcuda.so.1", "-o", "own"]).returncode == 0
    assert shell(lab, "./own").status == 0
    assert_incomplete(lab, shell(lab, "./own; sleep 0.05; echo >> own.c"), "source-changed", "own.c")


def test_a_program_with_timers_that_is_replaced_during_the_run_is_said_to_have_changed(lab):
    assert_incomplete(lab, shell(lab, "cp $0 copy; ./copy right; cp /bin/true copy"), "source-changed", "copy")
