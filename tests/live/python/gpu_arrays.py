"""Arrays in the simulator's memory, which NumPy can compute on directly."""

import ctypes

import numpy
from framework import launch

_driver = ctypes.CDLL("libcuda.so.1")


class Array:
    def __init__(self, values, read_only=False):
        values, address = numpy.asarray(values), ctypes.c_uint64()
        _driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(values.nbytes))
        memory = (ctypes.c_char * values.nbytes).from_address(address.value)
        self.values = numpy.frombuffer(memory, values.dtype).reshape(values.shape)
        self.values[...] = values
        self.read_only = read_only

    @property
    def __cuda_array_interface__(self):
        return self.values.__array_interface__ | {"data": (self.values.ctypes.data, self.read_only)}


def view(values):
    """Of another array's values."""
    array = Array.__new__(Array)
    array.values, array.read_only = values, False
    return array


def random(seed, shape=(8, 8), dtype="f4"):
    return Array(numpy.random.default_rng(seed).normal(size=shape).astype(dtype))


_buffers = {}


def kernel(nanoseconds, values, out=None):
    """Takes that long, and leaves the values in `out`, or else in a buffer that the next result of its kind reuses."""
    launch(nanoseconds)
    if out is None:
        key = nanoseconds, values.shape, values.dtype
        out = _buffers[key] = _buffers.get(key) or Array(values)
    out.values[...] = values
    return out
