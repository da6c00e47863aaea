"""What cannot be done gets one clear line and status 2, and spoils no file."""

import resource
import shutil

import pytest
from live_harness import assert_refused

STARTS = ["--", "touch", "started"]


@pytest.fixture
def no_driver(lab):
    del lab.environment["LD_LIBRARY_PATH"]
    if "not found" not in lab.execute(["ldd", lab.built / "timed"]).stdout:
        pytest.skip("a real driver is installed")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("./missing", "./missing: No such file"),
        ("no-such-program", "no such program"),
        ("./folder", "it is a folder"),
        ("./data", "not executable"),
        ("./kernel.cu", "nvcc"),
        ("own_script", "write ./own_script"),
        ("./own_script", "interpreter"),
    ],
)
def test_a_program_that_cannot_be_run_is_refused_with_the_reason(lab, program, words):
    (lab.folder / "folder").mkdir()
    (lab.folder / "data").touch()
    (lab.folder / "kernel.cu").touch()
    (lab.folder / "own_script").write_text("#!/no/such/shell\n")
    (lab.folder / "own_script").chmod(0o755)
    assert_refused(lab.kerntime("run", "--", program), words)
    assert list(lab.logs.iterdir()) == []


def test_a_program_that_looks_for_a_missing_driver_is_told_so(lab, no_driver):
    assert_refused(lab.kerntime("run", "--", *lab.command("lookup", "dlsym")), "no NVIDIA driver")


def test_a_program_linked_to_a_missing_driver_is_told_so_after_the_loaders_own_line(lab, no_driver):
    done = lab.kerntime("run", "--", *lab.command("timed", "right"))
    _, _, done.stderr = done.stderr.partition("\n")
    assert_refused(done, "no NVIDIA driver")


def test_a_program_that_finds_no_gpu_is_told_so(lab):
    lab.environment["STAND_IN_NO_DEVICE"] = "1"
    assert_refused(lab.kerntime("run", "--", *lab.command("lookup", "proc_address")), "needs a GPU")


def test_a_program_that_fails_for_want_of_a_gpu_keeps_its_own_status(lab):
    lab.environment["STAND_IN_NO_DEVICE"] = "1"
    done = lab.kerntime("run", "--", *lab.command("timed", "right"))
    assert done.returncode == 1
    assert "needs a GPU" in done.stderr


@pytest.mark.parametrize("option", ["-o", "--json"])
@pytest.mark.parametrize("path", ["missing/out", "/proc/out"])
def test_an_unwritable_output_is_refused_before_the_program_starts(lab, option, path):
    assert_refused(lab.kerntime("run", option, path, *STARTS), f"cannot write {path}")
    assert list(lab.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("option", "name", "content", "kind"),
    [
        ("-o", "kernel.cu", b"int main() {}", "source code"),
        ("--json", "script.py", b"pass", "source code"),
        ("-o", "program", b"\x7fELF\2\1\1", "a program"),
        ("--json", "earlier.kt", b"SQLite format 3\0", "a recording"),
    ],
)
def test_an_output_never_replaces_what_is_plainly_something_else(lab, option, name, content, kind):
    (lab.folder / name).write_bytes(content)
    assert_refused(lab.kerntime("run", option, name, *STARTS), f"cannot write {name}: it is {kind}")
    assert {file.name: file.read_bytes() for file in lab.folder.iterdir()} == {name: content}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("./program", "Try kerntime run -- ./program"),
        ("run.kt", "Try kerntime report run.kt"),
        ("help", "Try kerntime --help"),
        ("report run.kt --watch-memory", "kerntime run --watch-memory"),
        ("report run.kt --fail-on", "needs error or warning"),
        ("report run.kt --json --fail-on error", "--json needs a file name"),
        ("run -o -- ./program", "-o needs a file name"),
        ("run --range -- ./program", "--range needs a name"),
        ("bench --arithmetic -- ./program", "--arithmetic needs a type"),
    ],
)
def test_a_slip_in_the_command_is_explained(lab, command, words):
    assert_refused(lab.kerntime(*command.split()), words)


def test_the_programs_own_options_are_no_slip(lab):
    done = lab.kerntime("run", "--watch-memory", "echo", "--json")
    assert (done.returncode, done.stdout) == (0, "--json\n")


def test_a_missing_tmpdir_is_refused(lab):
    lab.logs.rmdir()
    assert_refused(lab.kerntime("run", *STARTS), "TMPDIR")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give a command"),
        (["walk"], "walk"),
        (["run"], "give the program"),
        (["run", "--"], "give the program"),
        (["run", "--no-such-option", *STARTS], "--no-such-option"),
        (["run", "--fail-on", "never", *STARTS], "--fail-on"),
        (["run", "--json", *STARTS], "--json"),
        (["run", "stray", *STARTS], "stray"),
        (["run", "-o", "same", "--json", "same", *STARTS], "same"),
        (["report"], "FILE"),
        (["report", "missing.kt"], "missing.kt"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_wrong_call_is_refused_and_runs_nothing(lab, arguments, words):
    assert_refused(lab.kerntime(*arguments), words)
    assert list(lab.folder.iterdir()) == []


def test_the_program_is_never_overwritten_by_an_output(lab):
    shutil.copy(lab.built / "timed", lab.folder)
    assert_refused(lab.kerntime("run", "-o", "timed", "--", "./timed", "right"), "cannot write timed")
    assert (lab.folder / "timed").read_bytes() == (lab.built / "timed").read_bytes()


@pytest.mark.parametrize("option", ["-o", "--json"])
def test_an_existing_output_survives_a_run_with_no_gpu(lab, option):
    (lab.folder / "out").write_text("precious")
    lab.environment["STAND_IN_NO_DEVICE"] = "1"
    assert_refused(lab.kerntime("run", option, "out", "--", *lab.command("lookup", "dlsym")), "needs a GPU")
    assert (lab.folder / "out").read_text() == "precious"


@pytest.mark.parametrize("option", ["-o", "--json"])
def test_an_existing_output_survives_a_write_that_fails_halfway(lab, option):
    (lab.folder / "out").write_text("precious")
    done = lab.kerntime(
        "run", option, "out", "--", "true", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("kerntime: cannot write out")
    assert {path.name: path.read_text() for path in lab.folder.iterdir()} == {"out": "precious"}
