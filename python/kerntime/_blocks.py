"""check(): the report on a block of a program that kerntime run has started. src/wire/blocks.hpp is the other side."""

import ctypes
from json import loads  # bound now, since a test may mock it
from types import TracebackType

from ._native import Error
from ._report import Report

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


PROBE, PROBE_WITH_GIL = ctypes.CDLL(None), ctypes.PyDLL(None)


class Block(ctypes.Structure):
    _fields_ = (("start", ctypes.c_int64), ("end", ctypes.c_int64), ("answer", ctypes.c_char_p))


def is_recorded() -> bool:
    return hasattr(PROBE, "kerntime_open_block")


class Check:
    def __enter__(self) -> Report:
        if not is_recorded():
            raise Error(HOW_TO_START)
        self.block, self.report = Block(), Report()
        if refusal := PROBE.kerntime_open_block(ctypes.byref(self.block)):
            raise Error(REFUSALS[refusal])
        return self.report

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        block = ctypes.byref(self.block)
        try:
            PROBE_WITH_GIL.kerntime_close_block(block)
            if isinstance(error, KeyboardInterrupt):  # which must not wait for the GPU
                return
            PROBE.kerntime_report_block(block)
            answer = loads(self.block.answer or '{"error": "no kerntime run answers for this process on this host"}')
        finally:
            PROBE.kerntime_leave_block(block)
        if "error" not in answer:
            self.report._answer = {**answer, "json": loads(answer["json"])}
        elif error is None:  # else the block's own exception comes first
            raise Error(answer["error"])


def check() -> Check:
    """`with check() as report:` gives the findings, the account and the lines of a block. Its end waits for the GPU."""
    return Check()
