"""Drives a real ipykernel, started from the kernel spec that kerntime adds."""

import contextlib
import json
import os
import subprocess
import sys

from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

PATIENCE = 60


@contextlib.contextmanager
def notebook(folder, environment):
    """Gives a client, and the process that the spec starts."""
    environment = environment | {"JUPYTER_DATA_DIR": str(folder / "jupyter"), "IPYTHONDIR": str(folder / "ipython")}
    subprocess.run([sys.executable, "-m", "kerntime.jupyter"], env=environment, check=True, capture_output=True)
    spec = json.loads((folder / "jupyter/kernels/kerntime/kernel.json").read_text())
    file, _ = write_connection_file(str(folder / "connection.json"), key=os.urandom(16).hex().encode())
    command = [word.replace("{connection_file}", file) for word in spec["argv"]]
    environment.pop("PYTHONPATH", None)
    process = subprocess.Popen(command, env=environment | spec["env"], cwd=folder)
    client = BlockingKernelClient(connection_file=file)
    try:
        client.load_connection_file()
        client.start_channels(hb=False)  # a kernel that is slow to start would count as dead
        client.wait_for_ready(PATIENCE)
        yield client, process
    finally:
        client.stop_channels()
        process.terminate()
        process.wait(PATIENCE)


def run_cell(client, cell):
    """What it shows, by the kind of output."""
    shown = {}

    def keep(message):
        content = message["content"]
        if text := content.get("data", {}).get("text/plain") or content.get("text") or content.get("evalue"):
            shown[message["msg_type"]] = shown.get(message["msg_type"], "") + text

    client.execute_interactive(cell, output_hook=keep, stop_on_error=False, timeout=PATIENCE)
    return shown
