"""A long wait for a report shows progress. Here the trace comes through a pipe, for as long as the test holds it."""

import gzip
import json
import os
import pty
import subprocess
import time
from pathlib import Path

import pytest

TRACE = gzip.decompress((Path(__file__).parents[1] / "traces/wait_after_each_op.json.gz").read_bytes())


def report_on_stdin(kerntime, *arguments, **streams):
    command = [kerntime, "report", "/dev/stdin", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env={}, **({"stdout": subprocess.PIPE} | streams))


def test_a_log_gets_a_plain_line_and_the_json_none(kerntime):
    report = report_on_stdin(kerntime, "--json", "-", stderr=subprocess.PIPE)
    assert report.stderr.readline().startswith(b"kerntime: reading (")
    out, errors = report.communicate(TRACE)
    assert json.loads(out)["summary"]["kernels"] > 0
    assert b"\x1b" not in errors


def test_a_terminal_gets_a_line_that_is_wiped(kerntime):
    screen, terminal = pty.openpty()
    report = report_on_stdin(kerntime, stderr=terminal)
    shown = os.read(screen, 4096)
    report.communicate(TRACE)
    shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"kerntime: reading (" in shown and b"\n" not in shown and shown.endswith(b"\r\x1b[K")


@pytest.mark.parametrize("name", ["-", "/dev/stderr"])
def test_json_on_the_same_stream_gets_no_progress(kerntime, name):
    streams = (
        {"stderr": subprocess.STDOUT} if name == "-" else {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    )
    report = report_on_stdin(kerntime, "--json", name, **streams)
    time.sleep(2.5)
    out, errors = report.communicate(TRACE)
    assert json.loads(out or errors)["summary"]["kernels"] > 0
