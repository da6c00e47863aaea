"""Jobs of several ranks, with kerntime outside the launcher and inside it. Shell scripts stand in for launchers."""

import json
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from live_harness import TIMEOUT, assert_refused, marked, place

HOST = socket.gethostname()
VARIABLES = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
]


@pytest.fixture
def program(lab):
    return lab.command("ranks", "wrong_timer")


def start_rank(lab, rank, size, *arguments, variables=VARIABLES[0], **options):
    environment = lab.environment | {variables[0]: str(rank), variables[1]: str(size)}
    command = [lab.executable, "run", *arguments]
    return subprocess.Popen(command, cwd=lab.folder, env=environment, stderr=subprocess.PIPE, text=True, **options)


def run_ranks(lab, ranks, size, *arguments, status=0, **options):
    """Starts them all at once, each under its own kerntime, and gives what each printed."""
    started = [start_rank(lab, rank, size, *arguments, **options) for rank in ranks]
    printed = [process.communicate(timeout=TIMEOUT)[1] for process in started]
    assert {process.returncode for process in started} == {status}, printed
    return printed


def launcher(lab, name, ranks, program):
    """A launcher that ignores its arguments, and starts these ranks. None is a process with no rank."""
    starts = [("" if rank is None else f"RANK={rank} ") + " ".join(program) + " &" for rank in ranks]
    path = lab.folder / name
    path.write_text("\n".join(["#!/bin/sh", *starts, "wait\n"]))
    path.chmod(0o755)
    return f"./{name}"


def report(lab, *inputs):
    done = lab.kerntime("report", *inputs, "--json", "-")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def notes(result):
    return {note["kind"]: note["message"] for note in result["notes"]}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def without_pids(folder):
    return sorted(name.rsplit("-", 1)[0] for name in names_in(folder))


@pytest.mark.parametrize("variables", VARIABLES, ids=[rank for rank, _ in VARIABLES])
def test_ranks_that_start_at_once_each_leave_a_file_and_share_a_finding(lab, program, variables):
    run_ranks(lab, range(4), 4, "-o", "job", "--", *program, variables=variables)
    assert without_pids(lab.folder / "job") == [f"{HOST}-rank{rank}of4" for rank in range(4)]
    result = report(lab, "job")
    (finding,) = result["findings"]
    assert (place(finding), finding["ranks"], finding["count"]) == (marked("ranks", "early_stop"), [0, 1, 2, 3], 4)
    assert result["job"] == {"size": 4, "missing_ranks": [], "arrival": None}
    assert result["summary"]["complete"]
    assert names_in(lab.logs) == []


def test_the_text_gives_each_timer_wait_and_kernel_once(lab, program):
    run_ranks(lab, range(3), 3, "-o", "job/", "--", *program)
    text = " ".join(lab.kerntime("report", "job").stdout.split())
    assert "Found in ranks 0-2, 3 times in all." in text
    for row in ("Clock from", "cuCtxSynchronize at", "scale 64"):
        assert text.count(f": {row}") == text.count(f"ranks 0-2: {row}") == 1


def test_an_outer_kerntime_writes_a_file_for_each_rank_and_one_for_the_rest(lab, program):
    script = launcher(lab, "start", [1, 0, 1, None, None], program)
    done = lab.kerntime("run", "-o", "job/", "--json", "-", "--", script)
    assert without_pids(lab.folder / "job") == [HOST, f"{HOST}-rank0", f"{HOST}-rank1"]
    for result in (json.loads(done.stderr), report(lab, "job")):
        assert [process["rank"] for process in result["processes"]] == [None, None, 0, 1, 1]
        assert len({process["name"] for process in result["processes"]}) == 5
        assert [(finding["ranks"], finding["count"]) for finding in result["findings"]] == [([0, 1], 5)]


def test_a_launcher_inside_a_rank_gives_the_inner_ranks(lab, program):
    run_ranks(lab, [1], 2, "-o", "job/", "--", launcher(lab, "start", [2, 3], program), variables=VARIABLES[3])
    assert without_pids(lab.folder / "job") == [f"{HOST}-rank2", f"{HOST}-rank3"]


def test_a_name_that_is_taken_or_reserved_is_never_replaced(lab, program):
    # exec keeps the pid, so the script knows the name that kerntime will choose.
    script = 'mkdir job; echo old > "job/$0-$$.kt"; touch "job/.kerntime-$0-$$-2.kt"; exec "$@"'
    done = lab.execute(["sh", "-c", script, HOST, lab.executable, "run", "-o", "job", "--", *program])
    assert done.returncode == 0, done.stderr
    _, new, old = (lab.folder / "job" / name for name in names_in(lab.folder / "job"))
    assert (old.read_text(), new.name) == ("old\n", f"{old.stem}-3.kt")
    assert report(lab, new)["summary"]["kernels"] == 1


def test_a_restart_keeps_both_attempts_and_says_so(lab, program):
    for _ in range(2):
        run_ranks(lab, range(2), 2, "-o", "job/", "--", *program)
    result = report(lab, "job")
    assert result["summary"]["kernels"] == 4
    assert "ranks 0-1" in notes(result)["repeated-ranks"]


def test_missing_ranks_are_named_and_a_file_still_being_written_is_not_read(lab, program):
    run_ranks(lab, [0, 2], 6, "-o", "job/", "--", *program)
    first = min((lab.folder / "job").iterdir())
    (lab.folder / "job/.kerntime-Ab12Cd").write_bytes(first.read_bytes()[:5000])
    result = report(lab, "job")
    assert result["job"]["missing_ranks"] == [[1, 1], [3, 5]]
    assert list(notes(result)) == ["missing-ranks"]
    assert "ranks 1, 3-5 of this job's 6" in notes(result)["missing-ranks"]
    assert not result["summary"]["complete"]
    assert notes(report(lab, first)) == {}


def test_ranks_that_end_alike_share_a_note_and_are_not_missing(lab, program):
    run_ranks(lab, [0], 3, "-o", "job/", "--", *program)
    run_ranks(lab, [1, 2], 3, "-o", "job/", "--", "false", status=1)
    result = report(lab, "job")
    assert [note["kind"] for note in result["notes"]] == ["failed", "no-cuda"]
    assert all(note["message"].startswith("On ranks 1-2: ") for note in result["notes"])


def test_ranks_that_are_given_one_name_get_one_each(lab, program):
    printed = run_ranks(lab, range(2), 2, "-o", "run.kt", "--json", "out.json", "--html", "/dev/null", "--", *program)
    assert names_in(lab.folder) == ["out.rank0.json", "out.rank1.json", "run.rank0.kt", "run.rank1.kt"]
    assert "run.rank0.kt, out.rank0.json" in printed[0]
    assert json.loads((lab.folder / "out.rank1.json").read_text())["findings"][0]["ranks"] == [1]


def test_a_name_that_ends_in_the_rank_stays_that_ranks_alone(lab, program):
    run_ranks(lab, range(2), 2, "-o", "run01.kt", "--", *program)
    assert names_in(lab.folder) == ["run01.kt", "run01.rank0.kt"]


@pytest.mark.parametrize("step", [{}, {"SLURM_STEP_NUM_TASKS": "1"}])
def test_a_batch_script_is_no_rank_and_nor_is_a_lone_task(lab, program, step):
    lab.environment |= {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"} | step
    run = lab.record(*program)
    assert "rank 0" not in run.text and run.report["processes"][0]["rank"] is None


def test_a_launcher_inside_a_task_gives_the_jobs_size(lab, program):
    command = ["env", "WORLD_SIZE=4", launcher(lab, "workers", [0, 1], program)]
    run_ranks(lab, [0], 2, "-o", "job", "--", *command, variables=VARIABLES[-1])
    assert report(lab, "job")["job"] == {"size": 4, "missing_ranks": [[2, 3]], "arrival": None}


def test_only_rank_0_prints_a_report(lab, program):
    first, *others = run_ranks(lab, range(3), 3, "-o", "job/", "--", *program)
    assert "[timer-misses-gpu-work]" in first
    assert first.endswith("kerntime report job/\n")
    assert others == ["", ""]


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["-o", "job/", "--fail-on", "error"], 3)])
def test_another_rank_says_one_line_if_its_findings_are_not_kept_or_fail_it(lab, program, flags, status):
    file, line = marked("ranks", "early_stop")
    printed = run_ranks(lab, [2], 3, *flags, "--", *program, status=status)
    assert printed == [f"kerntime: rank 2 has 1 error, first timer-misses-gpu-work at {file}:{line}\n"]


def test_logs_stay_out_of_the_shared_folder(lab, program):
    script = '"$@"; ls -A job > in_job; find "$TMPDIR" -type f -size +0 > in_logs'
    run_ranks(lab, [0], 2, "-o", "job/", "--", "sh", "-c", script, "sh", *program)
    assert (lab.folder / "in_job").read_text() == ""
    assert (lab.folder / "in_logs").read_text() != ""


def test_a_rank_that_the_launcher_keeps_terminating_still_saves_its_file(lab):
    command = lab.command("endings", "await_interrupt")
    with start_rank(lab, 1, 2, "-o", "job/", "--", *command, stdout=subprocess.PIPE) as rank:
        assert rank.stdout.readline() == "ready\n"
        while rank.poll() is None:
            rank.terminate()
    assert rank.returncode == 128 + signal.SIGTERM
    assert notes(report(lab, "job"))["ended-early"].startswith("On rank 1: ")


def test_a_folder_that_cannot_be_made_is_refused_before_the_rank_starts(lab):
    (lab.folder / "file").touch()
    lab.environment |= {"RANK": "1", "WORLD_SIZE": "2"}
    assert_refused(lab.kerntime("run", "-o", "file/job", "--", "touch", "ran"), "cannot write file/job")
    assert names_in(lab.folder) == ["file"]


@pytest.mark.parametrize(("name", "flags"), [("srun", ["-n4"]), ("mpirun", ["-np", "4", "--hostfile", "hosts"])])
def test_ranks_on_other_hosts_are_warned_of_at_the_start_and_in_the_report(lab, program, name, flags):
    done = lab.kerntime("run", "-o", "job", "--", launcher(lab, name, [0, 1], program), *flags)
    assert done.stderr.startswith(f"kerntime: {name} may start ranks on other hosts")
    result = report(lab, "job")
    assert result["job"]["missing_ranks"] == [[2, 3]]
    assert f"{name} ... kerntime run" in notes(result)["other-hosts"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_mpirun_may_leave_the_host_only_if_the_allocation_has_others(lab, program, nodes):
    lab.environment["SLURM_JOB_NUM_NODES"] = str(nodes)
    run = lab.record(launcher(lab, "mpirun", [0, 1], program), "-np", "2")
    assert ("other hosts" in run.text) == (nodes > 1)
    assert run.notes == {}


def test_a_ranks_needless_wait_is_only_likely(lab):
    assert [finding["confidence"] for finding in lab.run("ranks", "wait").findings] == ["certain"]
    lab.environment["PMI_RANK"] = "0"
    assert [finding["confidence"] for finding in lab.run("ranks", "wait").findings] == ["likely"]


@pytest.mark.parametrize(
    ("library", "confidences"),
    [
        ("libmpi.so.40", []),
        ("mpi4py/MPI.cpython-312-x86_64-linux-gnu.so", []),
        ("libnccl.so.2", ["likely"]),
        ("libgloo.so", ["likely"]),
        ("libother.so", ["certain"]),
    ],
)
def test_a_library_that_talks_to_other_processes_casts_doubt_on_a_wait(lab, library, confidences):
    path = lab.folder / library
    path.parent.mkdir(exist_ok=True)
    lab.environment["LIBRARY"] = str(shutil.copy(Path(lab.environment["INSTALLED_PLUGIN"]), path))
    assert [finding["confidence"] for finding in lab.run("ranks", "wait_with_library").findings] == confidences


def test_a_recording_has_its_collectives_apart_and_keeps_its_waits(lab):
    run = lab.run("ranks", "all_reduce")
    assert run.report["processes"][0]["collectives"]["count"] == 1
    assert run.wait_at(marked("ranks", "between"))["verdict"] == "unjudged"


@pytest.mark.parametrize(
    ("onlooker", "worker", "ranks"),
    [("", "", [None]), ("", "RANK=0", [0]), ("RANK=0", "RANK=0", [0]), ("RANK=1", "RANK=0", [0, 1])],
)
def test_a_process_that_only_starts_cuda_counts_only_if_it_is_all_of_a_rank(lab, program, onlooker, worker, ranks):
    run = lab.record("sh", "-c", f"{onlooker} {' '.join(lab.command('ranks', 'look'))}; {worker} {' '.join(program)}")
    assert [process["rank"] for process in run.report["processes"]] == ranks
