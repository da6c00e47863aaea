"""The way into the C++ library. src/library/python is the other side."""

import ctypes
import functools
import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ._places import cupti_folders, installed

Work = Callable[[], object]


class Error(RuntimeError):
    """The work could not be timed. The message gives the cause."""

    __module__ = "kerntime"


@functools.cache
def library() -> ctypes.CDLL:
    path = installed("lib/kerntime/libkerntime_python.so")
    if not path.exists():
        raise Error(f"{path} is missing. To use a GPU, build kerntime with the CUDA toolkit (12.0 or later) installed")
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise Error(f"kerntime's library could not be loaded: {error}") from None


def native(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """One of the library's functions that need no GIL."""
    return ctypes.CFUNCTYPE(result, *parameters)((f"kerntime_{name}", library()))


def entry_point() -> Callable[..., str]:
    text, value = ctypes.c_char_p, ctypes.py_object
    return ctypes.PYFUNCTYPE(value, value, value, value, text, text, value)(("kerntime_measure", library()))


def torch_is_profiling() -> bool:
    """Its records would be lost to us, were it a version that takes them without subscribing to CUPTI."""
    return getattr(sys.modules.get("torch.autograd.profiler"), "_is_profiler_enabled", False) is True


def measure(a: Work, b: Work | None, set_up: Work | None, options: Mapping[str, object]) -> dict[str, Any]:
    """Times `a`, or compares it with `b`."""
    functions = [ctypes.py_object() if each is None else ctypes.py_object(each) for each in (a, b, set_up)]
    request = json.dumps({**options, "leave_cupti": torch_is_profiling()}).encode()
    return dict(json.loads(entry_point()(*functions, request, os.fsencode(":".join(cupti_folders())), Error)))
