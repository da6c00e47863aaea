"""After a command that reruns a program, the user's files are as one plain run leaves them."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from live_harness import TIMEOUT

COMMANDS = {
    "bench": "$K bench --",
    "tune": "$K tune --",
    "try-fixes": "$K run --try-fixes --",
    "compare": 'compare() { $K compare --budget 0.01 --kernel step --against step "$(printf "%q " "$@")"; }; compare',
}
# True in a rerun, for tests that need it to go another way. It reads nothing that the first run changes.
AGAIN = "test -s runs"


@pytest.fixture
def shell(lab):
    """Runs a line of bash, in which $K is kerntime, $E the program with effects, and $P Python."""
    lab.environment |= {"K": str(lab.executable), "E": str(lab.built / "effects"), "P": sys.executable}

    def run(line, **options):
        done = lab.execute(["bash", "-c", line], **({"stdin": subprocess.DEVNULL} | options))
        done.words = " ".join(done.stderr.split())
        return done

    return run


def sh(script):
    return "sh -c " + shlex.quote(script)


def python(script):
    return sh(f"$E work && $P -S -c {shlex.quote(script)}")


def runs(lab):
    return len((lab.folder / "runs").read_text().split())


def files(folder):
    def describe(path):
        status = path.lstat()
        contents = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
        return status.st_mode, status.st_nlink, contents

    found = (path for path in folder.rglob("*") if {"runs", ".nv"}.isdisjoint(path.relative_to(folder).parts))
    return sorted((re.sub(r"(?<=result-)\w+", "", str(path.relative_to(folder))), describe(path)) for path in found)


def assert_as_one_plain_run(lab, shell, before, program, command="bench"):
    """Gives the finished command."""
    results = []
    for prefix in ("", COMMANDS[command]):
        shutil.rmtree(lab.folder)
        lab.folder.mkdir()
        done = shell(f"{before}\n{prefix} {program}")
        assert done.returncode == 0, done.stdout + done.stderr
        results.append((files(lab.folder), done.stdout))
    assert results[1] == results[0]
    assert list(lab.logs.iterdir()) == []
    return done


SQLITE = "import sqlite3; d = sqlite3.connect('db'); d.execute('create table if not exists t(a)'); "
SQLITE += "d.execute('insert into t values(1)'); d.commit()"
STATIC = "${E%/*}/append_statically"
DECLINED = {
    "input from a pipe": ("", "$E convert <(seq 1000) out", "is a pipe"),
    "a removed input": ("seq 9 > in", "$E convert in out rm", "it removed in"),
    "a new checkpoint": ("", "$E resume ck", "it looked for ck and then wrote it"),
    "an old checkpoint": ("echo 10 > ck", "$E resume ck", "it read ck and then changed it"),
    "a FIFO": ("mkfifo in; seq 9 > in &", "$E convert in out", "it read the FIFO in"),
    "an inherited pipe": ("exec 7< <(seq 9); wait $!", sh("$E work; cat <&7 > out"), "/dev/fd/7 is a pipe"),
    "an inherited file that it changes": ("echo 1 > f; exec 7<> f", sh("$E work; echo 22 >&7"), "descriptor 7"),
    "a renamed input": ("seq 9 > in", sh("$E convert in out; mv in done"), "it removed in"),
    "a renamed folder of inputs": ("mkdir in; seq 9 > in/a", sh("$E convert in/a out; mv in done"), "it removed in"),
    "an edit in place": ("echo a > f", sh("$E work; sed -i s/a/aa/ f"), "it read f and then changed it"),
    "an edit through a link": ("echo 1 > f; ln -s f l", "$E resume l", "it read f and then changed it"),
    "a shared mapping": ("printf 1 > m; touch -d 2020-01-01 m", "$E map m", "it read m and then changed it"),
    "a database": ("", python(SQLITE), "it looked for db"),
    "a checkpoint in a working folder that is a cache": ("export XDG_CACHE_HOME=$PWD", "$E resume ck", "looked for ck"),
    "a static program": ("echo > f", sh(f"$E work; {STATIC} f"), "append_statically, which kerntime cannot enter"),
    "a checkpoint of a child with a new environment": (
        "",
        sh("$E work; env -i sh -c 'cat ck; echo 1 >> ck'"),
        "looked for ck",
    ),
    "a write that passes the C library": ("echo > f", "$E append_unseen f", "f changed, and kerntime did not see how"),
}
REPLACE = "import os; open('out.tmp', 'w').write('1'); os.replace('out.tmp', 'out')"
TEMPORARY = "import tempfile\nwith tempfile.TemporaryDirectory(dir='.') as d: open(d + '/a', 'w+').write('1')"
CACHE = "mkdir -p .triton/c; cat .triton/c/count > /dev/null 2>&1; echo 1 >> .triton/c/count; $E work"
PROBE_THEN_REPLACE = "import os; os.close(os.open('out', os.O_RDWR)); open('out', 'w+').write('new')"
RESUME_IF_THERE = """
import os
step = int(open('ck').read()) if os.path.exists('ck') else 0
open('ck.tmp', 'w').write(str(step + 10)); os.replace('ck.tmp', 'ck'); os.mkdir(f'step{step}')
"""
COPY_A_TREE = (
    "import shutil; shutil.rmtree('o', True); shutil.copytree('in', 'o'); shutil.make_archive('z', 'zip', 'in')"
)
RERUN = {
    "printing": ("", "$E work"),
    "a rewritten output": ("seq 9 > in; echo old > out", "$E convert in out"),
    "an output with two names": ("seq 9 > in; echo old > out; ln out other", "$E convert in out"),
    "an output behind a link that led nowhere": ("seq 9 > in; ln -s real out", "$E convert in out"),
    "an output that is probed first": ("echo old text > out", python(PROBE_THEN_REPLACE)),
    "an append": ("echo 1 > log", sh("$E work; echo 2 >> log")),
    "an append by a child with a new environment": ("", sh("$E work; env -i sh -c 'echo 1 >> log'")),
    "a look for libraries": ("", sh("$E work; /sbin/ldconfig -p > /dev/null")),
    "an append through syscall": ("echo > log", "$E append_by_syscall log"),
    "an inherited log": ("exec 7>> log", sh("$E work; echo 2 >&7")),
    "an inherited input": ("seq 9 > in; exec 7< in", sh("$E work; cat <&7 > out")),
    "an idle pipe": ("exec 7< <(:); wait $!", "$E work"),
    "an atomic replacement": ("echo old > out", python(REPLACE)),
    "a removed and rewritten folder": (
        "mkdir -p o/a; echo > o/a/b",
        sh("$E work; rm -r o; mkdir -p o/a; seq 3 > o/a/b"),
    ),
    "a checkpoint that it opens only if there is one": ("", python(RESUME_IF_THERE)),
    "a copied tree": ("mkdir -p in/d; seq 3 > in/d/a; touch -d 2020-01-01 in/d/a in/d", python(COPY_A_TREE)),
    "tools of the shell": (
        "seq 3 > in",
        sh("$E work; cp in a; sort -o b in; tee -a c < in; gzip -nf a; ln -sf b l; install b p; touch t"),
    ),
    "a rotated log": ("echo 0 > log; echo -1 > log.1", sh("$E work; mv log log.1; echo 1 > log")),
    "numbered outputs": ("", sh("$E work; n=$(ls -d o* 2>&- | wc -l); mkdir o$n; echo 1 > o$n/a; ln -s a o$n/b")),
    "an output with a random name": ("", "$E leave_temporary"),
    "temporary files": ("", python(TEMPORARY)),
    "a cache": ("", sh(CACHE)),
    "a lock file": ("", "flock lock $E work"),
    "a script that it writes and runs": ("", sh("echo 'exec $E work' > s; chmod +x s; ./s")),
    "a mode that it changes": ("echo > f; chmod 600 f", sh(f"if {AGAIN}; then chmod 644 f; fi; $E work")),
    "a rerun that does damage": (
        "mkdir d; seq 3 | tee a b c d/e > /dev/null; ln -s a l",
        sh(f"if {AGAIN}; then : > a; rm b l; mv c b; mv d x; rm -r x; echo > d; fi; $E work"),
    ),
}


@pytest.mark.parametrize("name", DECLINED)
def test_a_program_that_would_get_other_input_runs_once_and_is_timed_in_place(lab, shell, name):
    before, program, reason = DECLINED[name]
    done = assert_as_one_plain_run(lab, shell, before, program)
    assert runs(lab) == 1
    assert "timed in place: the program cannot be rerun" in done.words and reason in done.words
    assert "network calls" not in done.words


@pytest.mark.parametrize("name", RERUN)
def test_any_other_program_is_rerun_after_a_warning(lab, shell, name):
    done = assert_as_one_plain_run(lab, shell, *RERUN[name])
    assert runs(lab) == 2, done.stderr
    assert done.words.count("other effects, such as network calls, repeat") == 1
    assert "rerun ended with status" not in done.words


@pytest.mark.parametrize("command", ["tune", "try-fixes", "compare"])
def test_every_command_declines_and_reruns_alike(lab, shell, command):
    before, program, reason = DECLINED["a new checkpoint"]
    assert reason in assert_as_one_plain_run(lab, shell, before, program, command).words
    assert runs(lab) == 1
    done = assert_as_one_plain_run(lab, shell, *RERUN["an append"], command)
    assert runs(lab) > 1 and done.words.count("network calls") == 1


@pytest.mark.parametrize(
    "name", ["an atomic replacement", "a removed and rewritten folder", "a rerun that does damage"]
)
def test_files_are_put_back_from_another_file_system(lab, shell, name):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        lab.environment["TMPDIR"] = folder
        assert_as_one_plain_run(lab, shell, *RERUN[name])
    assert runs(lab) == 2


def test_try_fixes_without_reruns_keeps_the_findings_and_their_predicted_gains(lab, shell):
    shell("$K run --try-fixes --json r.json -- $E resume ck")
    report = json.loads((lab.folder / "r.json").read_text())
    (finding,) = (each for each in report["findings"] if each["rule"] == "redundant-sync")
    assert finding["predicted_gain_ns"] is not None and finding["measured_gain_ns"] is None
    assert [(lab.folder / name).read_text() for name in ("ck", "ck.csv")] == ["10\n", "10\n"]


@pytest.mark.parametrize("command", ["bench", "try-fixes", "compare"])
@pytest.mark.parametrize("script", ["test -e out || { $E work; echo 1 > out; }", "mkdir out 2>&- && $E work"])
def test_a_program_that_will_not_work_twice_is_told_so(lab, shell, command, script):
    done = assert_as_one_plain_run(lab, shell, "", sh(script), command)
    assert "when its output exists" in done.words or "something that its first run changed" in done.words


def test_a_rerun_sees_what_it_has_written_and_leaves_the_file_untouched(lab, shell):
    check = f'if {AGAIN}; then echo longer > out; echo "$(stat -c %s out) $(cat out)" > .nv/seen; else echo 1 > out; fi'
    shell("$K bench -- " + sh(f"{check}; $E work; stat -c %z out > stamp"))
    assert (lab.folder / ".nv/seen").read_text() == "7 longer\n"
    assert shell("stat -c %z out").stdout == (lab.folder / "stamp").read_text()


def test_shared_memory_is_a_file_too(lab, shell):
    path = Path(f"/dev/shm/kerntime-test-{os.getpid()}")
    try:
        assert "cannot be rerun" in shell(f"$K bench -- $E share /{path.name}").words
        assert path.read_bytes() == b"\1"
    finally:
        path.unlink(missing_ok=True)


def test_the_reader_of_a_fifo_gets_one_runs_output(lab, shell):
    done = shell(f"mkfifo f; cat f > got & $K bench -- {sh('$E work; echo 1 > f')}; wait")
    assert (done.returncode, runs(lab), (lab.folder / "got").read_text()) == (0, 2, "1\n")


def test_a_rerun_that_cannot_be_kept_from_a_fifo_is_ended(lab, shell):
    done = shell("mkfifo f; $K run --try-fixes -- " + sh(f"if {AGAIN}; then cat f; fi; $E work"))
    assert "a rerun could not be kept from f" in done.words and runs(lab) == 2


def test_b_does_not_run_on_an_input_that_a_has_removed(lab, shell):
    done = shell('seq 9 > in; $K compare "$E convert in out rm" "$E convert ./in out rm"')
    assert done.returncode == 2 and "B was not run" in done.words
    assert len((lab.folder / "out").read_text().split()) == 9


def test_a_command_that_is_compared_with_itself_and_cannot_be_rerun_runs_once(lab, shell):
    done = shell('$K compare "$E resume ck" "$E resume ck"')
    assert (done.returncode, (lab.folder / "ck").read_text()) == (0, "10\n") and "unpaired" in done.words


def test_each_side_runs_the_program_that_it_builds(lab, shell):
    side = "printf '#!/bin/sh\\necho {0} >> .nv/sides' > p; chmod +x p; $E work; ./p".format
    shell(f"$K compare --budget 0.01 {shlex.quote(side('A'))} {shlex.quote(side('B'))}")
    assert (lab.folder / ".nv/sides").read_text().split()[:4] == ["A", "B", "A", "B"]
    assert (lab.folder / "p").read_text().endswith("echo B >> .nv/sides")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_shell_loop_keeps_its_input(shell, command):
    done = shell(f"seq 2 | while read x; do {COMMANDS[command]} $E work >&2; echo $x; done")
    assert done.stdout.split() == ["1", "2"]


READS_A_LINE = sh("read line; $E work >&2; echo $line >> .nv/lines")


@pytest.mark.parametrize("source", ["seq 3 |", "seq 3 > in; exec < in;", ""])
def test_every_run_gets_what_the_first_read_and_the_rest_is_left(lab, shell, source):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"1\n2\n3\n")
        ours.shutdown(socket.SHUT_WR)
        done = shell(f"{source} {{ $K bench -- {READS_A_LINE}; cat; }}", stdin=theirs)
    assert (done.stdout, (lab.folder / ".nv/lines").read_text()) == ("2\n3\n", "1\n1\n")


def test_b_gets_the_input_that_a_read_and_more(lab, shell):
    shell("seq 3 | $K compare 'read a; echo $a > a' 'cat > b'")
    assert [(lab.folder / name).read_text() for name in "ab"] == ["1\n", "1\n2\n3\n"]


@pytest.mark.parametrize(
    ("program", "left", "count"),
    [("$E work", "1\n", 2), (READS_A_LINE, "2\n", 1), (sh("$E work; sed -u 1q >&2"), "2\n", 1)],
)
def test_a_terminal_is_read_by_the_first_run_alone(lab, shell, program, left, count):
    ours, theirs = pty.openpty()
    os.write(ours, b"1\n2\n")
    done = shell(f"$K bench -- {program} >&2; head -1", stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert (done.stdout, runs(lab)) == (left, count)
    assert ("it read from the terminal" in done.words) == (count == 1)


@pytest.mark.parametrize("command", ["bench --", "tune --", "run --try-fixes --"])
def test_nothing_starts_after_ctrl_c_though_the_program_ends_cleanly(lab, shell, command):
    assert "its first run was cut short" in shell(f"$K {command} $E serve").words
    assert runs(lab) == 1


def test_b_does_not_start_after_ctrl_c(lab, shell):
    assert shell('$K compare "$E serve" "$E work"').returncode == 128 + signal.SIGINT
    assert runs(lab) == 1


DAEMON = "setsid sh -c 'sleep 100 & echo $! $$ > .nv/p; mv .nv/p .nv/daemons; wait' &"
DAEMON += " until test -e .nv/daemons; do sleep 0.01; done"


def assert_no_daemon_is_left(lab):
    numbers = (lab.folder / ".nv/daemons").read_text().split()
    assert len(numbers) == 2 and not any(Path("/proc", number).exists() for number in numbers)


def test_a_rerun_leaves_no_process_behind(lab, shell):
    shell("$K bench -- " + sh(f"if {AGAIN}; then {DAEMON}; fi; $E work"))
    assert_no_daemon_is_left(lab)


@pytest.mark.parametrize("command", [["bench"], ["run", "--try-fixes"]])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.usefixtures("shell")
def test_a_rerun_that_is_stopped_half_way_leaves_no_trace(lab, command, number):
    script = f"exec > out; if {AGAIN}; then rm keep; mkdir result-1; {DAEMON}; sleep 100; fi; $E work"
    (lab.folder / "keep").write_text("mine")
    words = [lab.executable, *command, "--", "sh", "-c", script]
    options = {"cwd": lab.folder, "env": lab.environment, "stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, start_new_session=True, **options) as process:
        while not (lab.folder / ".nv/daemons").exists() and process.poll() is None:
            time.sleep(0.01)
        assert (lab.folder / "out").read_text() == "done\n"
        os.killpg(process.pid, number)
        _, text = process.communicate(timeout=TIMEOUT)
    assert [(name, contents) for name, (*_, contents) in files(lab.folder)] == [("keep", b"mine"), ("out", b"done\n")]
    assert_no_daemon_is_left(lab)
    assert runs(lab) == 1
    assert number == signal.SIGKILL or b"the reruns were interrupted" in b" ".join(text.split())


def test_files_that_a_killed_supervisor_could_not_put_back_outlast_a_recovery(lab, shell):
    kill_both = "kill -9 $(cut -d ' ' -f 4 /proc/$PPID/stat) $PPID"
    shell("echo mine > f; $K bench -- " + sh(f"if {AGAIN}; then rm f; {kill_both}; fi; $E work"))
    shell("$K report")
    assert [path.read_text() for path in lab.logs.glob("*/.kerntime-kept.*")] == ["mine\n"]


def test_much_output_takes_little_memory(lab, shell):
    lab.environment["ASAN_OPTIONS"] = "quarantine_size_mb=0"  # or ASan holds on to what was freed
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
    peak += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    little, much = (
        int(shell(f"$P -c {shlex.quote(peak)} $K run --try-fixes --json r.json -- $E {scenario}").stdout)
        for scenario in ("work", "print_much")
    )
    assert json.loads((lab.folder / "r.json").read_text())["trial"]["same_output"] is True
    assert much - little < 15_000, "in KiB, which is half of what one run prints"


def test_a_rerun_writes_nothing_to_the_drivers_log(lab, shell):
    shell("CUDA_LOG_FILE=stdout $K bench -- " + sh("$E work; echo $CUDA_LOG_FILE >> .nv/logs"))
    assert (lab.folder / ".nv/logs").read_text().split() == ["stdout", "/dev/null"]
