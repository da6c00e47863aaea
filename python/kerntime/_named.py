"""The arrays that a function names, as `lambda: f(x, out=y)` names x and y."""

import contextlib
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType

from ._arrays import Array, array_of

DEEPEST = 3  # of calls and containers
LONGEST = 16  # a longer list is a data set, and not the arguments of a call


def global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


def values_named_by(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is not yet bound
            yield cell.cell_contents
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    yield from (function.__globals__.get(name) for name in global_names(function.__code__))


def arrays_named_by(value: object, module: object = None, depth: int = 0) -> Iterator[Array]:
    """It follows helpers in the first function's own module, and gives only arrays in the GPU's memory."""
    parts: list[object] = []
    if array := array_of(value):
        if not array.on_host:
            yield array
    elif isinstance(value, functools.partial):
        parts = [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, FunctionType) and module in (None, value.__module__):
        module, parts = value.__module__, list(values_named_by(value))
    elif isinstance(value, list | tuple | dict) and len(value) <= LONGEST:
        parts = list(value.values() if isinstance(value, dict) else value)
    for part in parts if depth < DEEPEST else ():
        yield from arrays_named_by(part, module, depth + 1)
