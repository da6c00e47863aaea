"""Any framework's arrays, through DLPack or __cuda_array_interface__. src/library/python/arrays.cpp does the work."""

import contextlib
import ctypes
import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass, field
from typing import Any

from ._native import Error, native

UNTYPED, SIGNED, UNSIGNED, FLOATING, BFLOAT = range(5)
DLPACK_KINDS = {0: SIGNED, 1: UNSIGNED, 2: FLOATING, 4: BFLOAT, 5: FLOATING, 6: UNSIGNED}
DLPACK_COMPLEX = 5
DLPACK_ON_HOST = {1: True, 2: False, 3: True, 13: False}  # plain, device, pinned and managed memory
NUMPY_KINDS = {"i": SIGNED, "u": UNSIGNED, "b": UNSIGNED, "f": FLOATING, "c": FLOATING}
DEEPEST = 4  # of containers within containers


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("axes", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_uint64),
    )


class Packed(ctypes.Structure):
    _fields_ = (("bytes", c_void_p), ("size", c_uint64), ("kind", c_uint8), ("width", c_uint8))


def address_of(data: bytearray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(data))


@dataclass(frozen=True)
class Values:
    """An array's elements on the host, in row-major order."""

    data: bytearray
    kind: int
    width: int

    def __len__(self) -> int:
        return len(self.data) // self.width

    @property
    def is_real(self) -> bool:
        return self.kind in (FLOATING, BFLOAT)

    @property
    def may_be_indices(self) -> bool:
        return self.kind in (SIGNED, UNSIGNED) and self.width >= ctypes.sizeof(c_int32)

    def packed(self) -> Any:
        return ctypes.pointer(Packed(address_of(self.data), len(self.data), self.kind, self.width))


@dataclass(frozen=True)
class Array:
    """Where an array's elements are. Its extent is all the memory from the lowest of them to the highest."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    kind: int
    width: int
    on_host: bool
    read_only: bool = field(compare=False)
    owner: object = field(compare=False, repr=False)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def layout(self) -> object:
        return self.shape, self.strides, self.kind, self.width

    @property
    def extent(self) -> range:
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        start = self.address + sum(each for each in reaches if each < 0)
        return range(start, start + sum(map(abs, reaches)) + self.width)

    def copy(self, to: int, source: int, to_gpu: bool) -> None:
        if self.on_host:
            ctypes.memmove(to, source, len(self.extent))
        elif why := native("copy", c_char_p, c_void_p, c_void_p, c_uint64, c_bool)(
            to, source, len(self.extent), to_gpu
        ):
            raise Error(why.decode())

    def read(self) -> bytearray:
        extent = bytearray(len(self.extent))
        self.copy(address_of(extent), self.extent.start, False)
        return extent

    def write(self, extent: bytearray) -> None:
        self.copy(self.extent.start, address_of(extent), True)

    def values_in(self, extent: bytearray) -> Values:
        if self.strides == row_major(self.shape, self.width):
            return Values(extent, self.kind, self.width)
        values, axes = Values(bytearray(self.count * self.width), self.kind, self.width), len(self.shape)
        native("gather", None, *[c_void_p] * 4, c_uint64)(
            values.packed(),
            address_of(extent) + self.address - self.extent.start,
            (c_int64 * axes)(*self.shape),
            (c_int64 * axes)(*self.strides),
            axes,
        )
        return values

    @property
    def can_shrink(self) -> bool:
        """Host memory may be a file's, and a framework may remember what it has read of an array that never changes."""
        return self.kind in (FLOATING, BFLOAT) and not self.on_host and not self.read_only

    def shrunk(self, extent: bytearray, salt: int) -> bytearray:
        """Other valid input. Each salt gives another factor, or a copy from one array to the next would not show."""
        values = Values(extent.copy(), self.kind, self.width)
        native("shrink", None, c_void_p, ctypes.c_uint)(values.packed(), 16 + 7 * salt % 16)
        return values.data


def row_major(shape: tuple[int, ...], width: int) -> tuple[int, ...]:
    return tuple(width * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def normal(array: Array, is_complex: bool) -> Array | None:
    """A complex number becomes two real ones, and an element of a strange size becomes its bytes."""
    parts = 2 if is_complex else 1
    widths = {FLOATING: (2, 4, 8), BFLOAT: (2,), UNTYPED: (1,)}.get(array.kind, (1, 2, 4, 8))
    if array.width // parts not in widths:
        parts, array = array.width, dataclasses.replace(array, kind=UNTYPED)
    if array.count == 0 or array.address == 0 or array.width == 0:
        return None
    width = array.width // parts
    return dataclasses.replace(array, shape=(*array.shape, parts), strides=(*array.strides, width), width=width)


def from_dlpack(source: Any, read_only: bool) -> Array | None:
    capsule = source.__dlpack__()  # never consumed, so it frees the tensor when it goes
    open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    tensor = DLTensor.from_address(open_capsule(capsule, b"dltensor"))
    if tensor.lanes != 1 or tensor.bits % 8 != 0 or tensor.device_type not in DLPACK_ON_HOST:
        return None
    shape, width = tuple(tensor.shape[: tensor.axes]), tensor.bits // 8
    strides = (
        tuple(width * each for each in tensor.strides[: tensor.axes]) if tensor.strides else row_major(shape, width)
    )
    kind, on_host = DLPACK_KINDS.get(tensor.code, UNTYPED), DLPACK_ON_HOST[tensor.device_type]
    array = Array(
        (tensor.data or 0) + tensor.offset, shape, strides, kind, width, on_host, read_only, (source, capsule)
    )
    return normal(array, tensor.code == DLPACK_COMPLEX)


def from_interface(source: object, interface: Mapping[str, Any]) -> Array | None:
    shape, letter, width = tuple(interface["shape"]), interface["typestr"][1], int(interface["typestr"][2:])
    strides = tuple(interface.get("strides") or row_major(shape, width))
    address, read_only = interface["data"]
    array = Array(address, shape, strides, NUMPY_KINDS.get(letter, UNTYPED), width, False, read_only, source)
    return normal(array, letter == "c")


def array_of(source: Any) -> Array | None:
    """Frameworks refuse some arrays, such as sparse ones, each with an exception of its own. Those give None."""
    if not any(hasattr(type(source), name) for name in ("__dlpack__", "__cuda_array_interface__")):
        return None
    described = None
    with contextlib.suppress(Exception):
        if getattr(source, "requires_grad", False) is True:
            source = source.detach()
        if hasattr(source, "resolve_conj"):  # neither protocol can say that PyTorch has yet to flip a sign
            source = source.resolve_conj().resolve_neg()
        described = from_interface(source, source.__cuda_array_interface__)
    # Only DLPack knows bfloat16, and only the other says what must not be written. Failing that, `+=` shows it.
    read_only = described.read_only if described else not hasattr(type(source), "__iadd__")
    try:
        return from_dlpack(source, read_only)
    except Exception:
        return described


def arrays_in(value: object, depth: int = 0) -> Iterator[Array]:
    if array := array_of(value):
        yield array
    elif depth < DEEPEST:
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = [getattr(value, each.name, None) for each in dataclasses.fields(value)]
        if isinstance(value, dict):
            value = list(value.values())
        for part in value if isinstance(value, list | tuple) else ():
            if not isinstance(part, int | float):  # there may be millions
                yield from arrays_in(part, depth + 1)


@dataclass(frozen=True, order=True)
class Agreement:
    """The greater of two is the worse."""

    rank: int
    same: bool | None = field(compare=False)
    largest_error: float | None = field(compare=False)
    words: str = field(compare=False)


def judge(a: Values, b: Values, repeat: Values | None, tolerance: float | None) -> Agreement:
    """`repeat` is A's on another call. B may differ from A as that does."""
    answer = native("judge", c_char_p, *[c_void_p] * 3, c_double)(
        a.packed(), b.packed(), None if repeat is None else repeat.packed(), -1 if tolerance is None else tolerance
    )
    return Agreement(**json.loads(answer))
