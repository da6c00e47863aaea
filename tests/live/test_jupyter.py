"""A real ipykernel, on the stand-in for PyTorch."""

import os
import signal
import subprocess

import pytest
import pythons
from live_harness import TIMEOUT
from notebooks import notebook, run_cell

SET_UP = """import time, torch
a = torch.Tensor(30_000)
def train():
    for _ in range(6):
        (a @ a).item()
"""
WRONG_TIMER = """%%kerntime report

start = time.perf_counter()
a @ a
elapsed = time.perf_counter() - start
6 * 7"""


@pytest.fixture
def lab(lab, build_dir):
    return pythons.add_packages(lab, build_dir / "lib/kerntime/python")


def test_a_cell_shows_its_report_on_the_notebooks_own_lines(lab):
    with notebook(lab.logs, lab.environment) as (client, _):
        assert run_cell(client, SET_UP) == {}
        shown = run_cell(client, WRONG_TIMER)
        assert shown["execute_result"] == "42"
        assert "In[2]:5" in shown["display_data"] and "elapsed = time.perf_counter() - start" in shown["display_data"]
        assert "called from" not in shown["display_data"]
        kept = run_cell(client, "[finding['rule'] for finding in report.findings], elapsed > 0")
        assert kept == {"execute_result": "(['timer-misses-gpu-work'], True)"}

        shown = run_cell(client, "%%kerntime\ntrain()")["display_data"]
        assert "hidden-sync" in shown and "In[1]:5" in shown and "(a @ a).item()" in shown
        assert "timer-misses-gpu-work" not in shown

        assert run_cell(client, "%%kerntime\n1 / 0") == {"error": "division by zero"}
        assert "only the name of a variable" in run_cell(client, "%%kerntime --all\n1")["stream"]


def test_a_block_ends_with_its_own_cell(lab):
    with notebook(lab.logs, lab.environment) as (client, _):
        run_cell(client, SET_UP)
        run_cell(client, "%%kerntime outer\na @ a\nget_ipython().run_cell('x = 1')\nx = a.item()")
        assert "In[2]:4: .item()" in run_cell(client, "outer.assert_no_wait()")["error"]
        client.execute_interactive("%%kerntime\nx = a @ a", silent=True, output_hook=id, timeout=TIMEOUT)
        assert run_cell(client, "x = a @ a") == {}
        shown = run_cell(client, "%%kerntime\n%%time\nx = a @ a")
        assert "Wall time" in shown["stream"] and "1 kernel" in shown["display_data"]


def test_an_interrupt_ends_the_cell_and_a_shutdown_leaves_no_logs(lab):
    with notebook(lab.logs, lab.environment | {"JPY_PARENT_PID": str(os.getpid())}) as (client, process):
        assert run_cell(client, "import os; os.getpgid(0) == os.getpid()") == {"execute_result": "True"}
        run_cell(client, SET_UP)
        running = client.execute(
            "%%kerntime\nprint('on', flush=True)\nwhile True: time.sleep(0.01)", stop_on_error=False
        )
        while client.get_iopub_msg(timeout=TIMEOUT)["msg_type"] != "stream":
            pass
        client.control_channel.send(client.session.msg("interrupt_request", {}))
        reply = client.get_shell_msg(timeout=TIMEOUT)
        assert (reply["parent_header"]["msg_id"], reply["content"]["ename"]) == (running, "KeyboardInterrupt")
        assert "timer-misses-gpu-work" in run_cell(client, WRONG_TIMER)["display_data"]
        client.shutdown()
        assert process.wait(TIMEOUT) == 0
    assert list(lab.logs.glob("kerntime-*")) == []


def test_the_kernel_ends_with_a_server_that_is_killed(lab):
    with (
        subprocess.Popen(["sleep", "100"]) as server,
        notebook(lab.logs, lab.environment | {"JPY_PARENT_PID": str(server.pid)}) as (_, process),
    ):
        server.kill()
        assert process.wait(TIMEOUT) == 128 + signal.SIGKILL
