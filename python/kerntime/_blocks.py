"""check(): the report on a block of a program that kerntime run has started. src/wire/blocks.hpp is the other side."""

import contextlib
import ctypes
import json
import os
import socket
from collections.abc import Iterator

from ._native import Error
from ._report import Record, Report

HOW_TO_START = (
    "kerntime.check() needs a process that kerntime has started. Run: kerntime run --blocks-only -- python script.py. "
    "For tests, run pytest --kerntime. For a notebook, run python -m kerntime.jupyter once, and choose that kernel"
)
REFUSALS = {
    1: "kerntime.check() has no report to give in a rerun, as under --try-fixes or kerntime bench",
    2: "kerntime.check() cannot be used in a run that records a window",
    3: "kerntime records this process no longer: its logs reached --max-size or filled the disk, or it was forked "
    "after CUDA had started. Start it again",
}


class Block(ctypes.Structure):
    _fields_ = (("start", ctypes.c_int64), ("end", ctypes.c_int64), ("folder", ctypes.c_char * 4096))


def is_recorded() -> bool:
    return hasattr(ctypes.CDLL(None), "kerntime_open_block")


def ask_runner(block: Block) -> Record:
    logs, process = os.path.split(block.folder)
    try:
        with contextlib.ExitStack() as stack:
            folder = os.open(logs, os.O_PATH)  # a socket's own path is limited to 107 bytes
            stack.callback(os.close, folder)
            runner = stack.enter_context(socket.socket(socket.AF_UNIX))
            runner.settimeout(None)
            runner.connect(f"/proc/self/fd/{folder}/blocks")
            runner.sendall(b"%s %d %d" % (process, block.start, block.end))
            runner.shutdown(socket.SHUT_WR)
            answer: Record = json.load(stack.enter_context(runner.makefile("rb")))
    except (OSError, ValueError) as error:
        raise Error(f"no kerntime run answers for this process on this host ({error})") from None
    if "error" in answer:
        raise Error(answer["error"])
    return answer


@contextlib.contextmanager
def check() -> Iterator[Report]:
    """Gives the findings, the account and the lines of a block. Its end waits for the GPU."""
    if not is_recorded():
        raise Error(HOW_TO_START)
    probe, holding_gil = ctypes.CDLL(None), ctypes.PyDLL(None)
    block, report = Block(), Report()
    close, argument = holding_gil.kerntime_close_block, ctypes.byref(block)
    if refusal := probe.kerntime_open_block(argument):
        raise Error(REFUSALS[refusal])
    try:
        try:
            yield report
        except Exception:
            close(argument)
            probe.kerntime_settle_block(argument)
            with contextlib.suppress(Error):  # the block's own exception comes first
                report._fill(ask_runner(block))
            raise
        close(argument)
        probe.kerntime_settle_block(argument)
        report._fill(ask_runner(block))
    finally:
        if not block.end:  # as after Ctrl-C, which must not wait for the GPU
            close(argument)
        probe.kerntime_leave_block(argument)
