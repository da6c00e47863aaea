"""Calls of A and B on the same contents of the arrays that they use."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ._arrays import Array, Values, arrays_in
from ._native import Work

MOST_BYTES = 512 << 20  # of the arrays that are watched, and of those that a call returns

Contents = dict[Array, bytearray]
Place = int | Array  # the position of a returned array, or an array that was changed


def within_limit(arrays: Iterable[Array]) -> Iterator[Array]:
    room = MOST_BYTES
    for array in dict.fromkeys(arrays):
        if (size := max(len(array.extent), array.count * array.width)) <= room:
            room -= size
            yield array


@dataclass(frozen=True)
class Call:
    """What one call left."""

    results: dict[Place, Values]  # a changed array that is also returned counts as returned
    contents: Contents
    changed: set[Array]
    returned_something: bool
    was_cut_short: bool  # some of what it returned is too large to keep
    left_a_thread: bool


class Trials:
    def __init__(self, arrays: Iterable[Array], set_up: Work | None) -> None:
        """Saves the arrays, so it must come before either side is called."""
        self.first = {array: array.read() for array in within_limit(arrays)}
        self.set_up = set_up
        self.returned: list[object] = []  # or the next call could be handed the memory of a right result

    def read(self) -> Contents:
        return {array: array.read() for array in self.first}

    def write(self, contents: Contents) -> None:
        """Only what differs is written, so an array that nothing changes is never touched."""
        for array in [array for array, extent in contents.items() if array.read() != extent]:
            array.write(contents[array])

    @contextlib.contextmanager
    def started(self) -> Iterator[None]:
        """Goes back to the first contents, as the set-up leaves them. Afterwards all is as it was before."""
        latest = self.read()
        try:
            self.write(self.first)
            if self.set_up:
                self.set_up()
                self.first = self.read()
            yield
        finally:
            self.returned.clear()
            self.write(latest)

    def shrunk(self, arrays: Iterable[Array]) -> Contents:
        salts = {array: salt for salt, array in enumerate(self.first)}
        return self.first | {
            array: array.shrunk(self.first[array], salts[array]) for array in arrays if array.can_shrink
        }

    def call(self, function: Callable[[], object], start: Contents, keep: bool = False) -> Call:
        if self.set_up:
            self.set_up()
        self.write(start)
        before, threads = self.read(), set(threading.enumerate())  # arrays may overlap, so `start` will not do
        value = function()
        left_a_thread = not threads.issuperset(threading.enumerate())
        after, all_returned = self.read(), list(dict.fromkeys(arrays_in(value)))
        if keep:
            self.returned.append(value)
        returned = list(within_limit(all_returned))
        changed = {array for array in after if after[array] != before[array]}
        results: dict[Place, Values] = {at: array.values_in(array.read()) for at, array in enumerate(returned)}
        for array in after:
            if array in changed and not any(overlap(array, other) for other in returned):
                results[array] = array.values_in(after[array])
        contents = {array: after[array] if array in changed else before[array] for array in after}
        return Call(results, contents, changed, value is not None, returned != all_returned, left_a_thread)


def overlap(a: Array, b: Array) -> bool:
    return a.extent.start < b.extent.stop and b.extent.start < a.extent.stop
