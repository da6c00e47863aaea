"""Stands for a framework: its kernels run on the simulator, for as many nanoseconds as they are told."""

import ctypes
import os

_native = ctypes.CDLL(os.environ["FRAMEWORK"])
launch = _native.launch
launch_on_side_stream = _native.launch_on_side_stream
launch_on_gpu = _native.launch_on_gpu
launch_named = _native.launch_named
launch_after_next_marker = _native.launch_after_next_marker
persist_in_cache = _native.persist_in_cache
fault = _native.fault
for _function in (launch, launch_named):
    _function.restype = None


def loaded_cupti():
    with open("/proc/self/maps") as maps:
        return sorted({line.split()[-1] for line in maps if "libcupti" in line})
