"""Jobs under a real Slurm of one node, which this starts. It needs root, and Debian's slurm-wlm and munge."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import time

import pytest
from live_harness import marked, place

pytestmark = pytest.mark.skipif(not shutil.which("slurmd") or os.geteuid() != 0, reason="needs Slurm, and root")

CONFIGURATION = """ClusterName=one
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES
"""


def wait_until(is_ready):
    deadline = time.monotonic() + 60
    while not is_ready():
        assert time.monotonic() < deadline, "Slurm did not start"
        time.sleep(0.1)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = [first.getsockname()[1], second.getsockname()[1]]
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=ports, folder=folder))
    (folder / "key").write_bytes(os.urandom(1024))
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    options = {"cwd": folder, "env": os.environ | variables}
    munge = f"munged -Ff --key-file key --socket {folder}/munge --pid-file munge.pid --seed-file seed"
    daemons = [subprocess.Popen(munge.split(), **options)]
    try:
        wait_until((folder / "munge").exists)
        daemons += [subprocess.Popen([name, "-D"], **options) for name in ("slurmctld", "slurmd")]
        wait_until(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True, **options).stdout)
        yield variables
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


@pytest.fixture
def batch(lab, cluster):
    """Runs a batch script, in which $RUN records a program into job/, and gives the report on that."""

    def submit(script):
        run = shlex.join([str(lab.executable), "run", "-o", "job/", "--"])
        lab.environment |= cluster | {"RUN": run, "PROGRAM": shlex.join(lab.command("ranks", "wrong_timer"))}
        assert lab.execute(["sbatch", "--wait", "--ntasks=3", "--wrap", script]).returncode == 0
        return json.loads(lab.kerntime("report", "job", "--json", "-").stdout)

    return submit


def test_a_batch_script_has_no_rank(batch):
    assert [process["rank"] for process in batch("$RUN $PROGRAM")["processes"]] == [None]


def test_the_tasks_of_a_step_share_a_finding(batch):
    report = batch("srun $RUN $PROGRAM")
    assert [(place(each), each["ranks"]) for each in report["findings"]] == [(marked("ranks", "early_stop"), [0, 1, 2])]
    assert (report["job"]["size"], report["job"]["missing_ranks"]) == (3, [])


def test_a_task_whose_workers_never_ran_is_missed(lab, batch):
    workers = "for i in 0 1; do WORLD_SIZE=6 RANK=$((SLURM_PROCID * 2 + i)) $PROGRAM; done"
    (lab.folder / "workers").write_text(workers)
    report = batch("srun --ntasks=2 $RUN sh workers")
    assert (report["job"]["size"], report["job"]["missing_ranks"]) == (6, [[4, 5]])
