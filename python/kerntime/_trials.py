"""Calls of A and B on the same contents of the arrays that they use."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Number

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


def contents_of(arrays: Iterable[Array], known: Contents) -> Contents:
    """What equals the `known` contents shares their memory."""
    return {array: known[array] if (now := array.read()) == known.get(array) else now for array in arrays}


def write(contents: Contents) -> None:
    """Only what differs is written, so an array that nothing changes is never touched. The last of two views wins."""
    for array, extent in contents.items():
        if array.read() != extent:
            array.write(extent)


@dataclass(frozen=True)
class Call:
    """What one call left."""

    results: dict[Place, Values]  # a changed array that is also returned counts as returned
    arrays: dict[Place, Array]  # where the results were. That memory may since have been freed
    contents: Contents  # of the watched arrays
    changed: set[Array]
    returned_an_object: bool
    was_cut_short: bool  # some of what it returned is too large to keep
    left_a_thread: bool


class Trials:
    def __init__(self, arrays: Iterable[Array], earlier: Contents, set_up: Work | None) -> None:
        """Calls start from the `earlier` contents of the arrays that have any, as the set-up leaves those."""
        self.latest = contents_of(within_limit(arrays), earlier)
        self.first = {array: earlier.get(array, extent) for array, extent in self.latest.items()}
        self.set_up = set_up or (lambda: None)
        self.held: object = None  # or the next call could be handed the memory of a right result

    @contextlib.contextmanager
    def undone_afterwards(self, functions: Iterable[Work]) -> Iterator[None]:
        """It ends with calls on the real input, which refill the buffers that only the functions know of."""
        try:
            write(self.first)
            self.set_up()
            self.first = contents_of(self.first, self.first)
            yield
            self.held = None
            for function in functions:
                write(self.latest)
                with contextlib.suppress(Exception):  # as when a call uses up its input
                    self.set_up()
                    function()
        finally:
            write(self.latest)

    def keep_what_was_prepared(self, outputs: set[Array]) -> None:
        """An array that the timing changed, and that calls no longer write, was filled once for all of them."""
        self.first |= {array: extent for array, extent in self.latest.items() if array not in outputs}

    def shrunk(self, arrays: Iterable[Array], alike: bool = False) -> Contents:
        """Equal arrays stay equal if `alike`. Otherwise they do not, so that a copy from one to the next shows."""
        wanted = set(arrays)
        return {
            array: array.shrunk(extent, 1 if alike else salt)
            for salt, (array, extent) in enumerate(self.first.items())
            if array in wanted and array.can_shrink
        }

    def call(self, function: Work, changes: Contents, hold: bool = False) -> Call:
        """Starts from the first contents, with those changes."""
        start = {array: extent for array, extent in self.first.items() if array not in changes} | changes
        self.set_up()
        write(start)
        before, threads = contents_of(self.first, start), set(threading.enumerate())  # views may have changed `start`
        value = function()
        left_a_thread = not threads.issuperset(threading.enumerate())
        after, all_returned = contents_of(before, before), list(dict.fromkeys(arrays_in(value)))
        if hold:
            self.held = value
        returned = list(within_limit(all_returned))
        changed = [array for array in after if after[array] is not before[array]]
        arrays: dict[Place, Array] = {at: dataclasses.replace(each, owner=None) for at, each in enumerate(returned)}
        arrays |= {array: array for array in changed if not any(overlap(array, other) for other in returned)}
        return Call(
            results={place: each.values_in(after.get(each) or each.read()) for place, each in arrays.items()},
            arrays=arrays,
            contents=after,
            changed=set(changed),
            returned_an_object=value is not None and not isinstance(value, Number),
            was_cut_short=returned != all_returned,
            left_a_thread=left_a_thread,
        )


def overlap(a: Array, b: Array) -> bool:
    return a.extent.start < b.extent.stop and b.extent.start < a.extent.stop
