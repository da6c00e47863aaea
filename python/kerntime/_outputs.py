"""Whether B gives A's output, and works it out from its input.

The check comes after the timing, so that it sees the code that was timed, and not that of a first call.

- In the survey every array has other values. That shows which ones each side writes, even if they were right already.
- In the real trial only those arrays have other values. It decides whether the outputs are the same.

Further calls are made only to settle a doubt.
"""

import contextlib
import threading
import time
from dataclasses import dataclass

from ._arrays import Array, arrays_in
from ._named import arrays_named_by
from ._native import Work
from ._pairing import Pairing, paired
from ._trials import Call, Contents, Place, Trials, contents_of, within_limit

MOST_INPUTS_TRIED = 8
THREADS_MAY_TAKE = 0.1  # seconds


@dataclass(frozen=True)
class Finding:
    same: bool | None = None
    largest_error: float | None = None
    remark: str = ""
    is_suspect: bool = False  # B may not do its work, so it cannot be called faster


@dataclass(frozen=True)
class Uses:
    """The arrays that `inputs` gave, and those that each side is given or names."""

    given: list[Array]
    of_a: list[Array]
    of_b: list[Array]
    shared: list[Array]

    @staticmethod
    def of(functions: tuple[object, object], arguments: object) -> "Uses":
        given = list(arrays_in(arguments))
        of_a, of_b = (dict.fromkeys([*given, *arrays_named_by(each)]) for each in functions)
        return Uses(given, list(of_a), list(of_b), [array for array in of_a if array in of_b])

    @property
    def all(self) -> list[Array]:
        return [*self.shared, *self.of_a, *self.of_b]

    def may_go_back(self, array: Array) -> bool:
        """Whether it is to get its contents from before the timing.

        One side's own integers may be indices that its first call works out. An array that never changes is not even
        held, since its framework may want to reuse the memory.
        """
        return not array.read_only and (array.can_shrink or array in self.shared)


class OutputCheck:
    """Made before the timing, which may use up the inputs, and run after it."""

    def __init__(self, functions: tuple[object, object], arguments: object) -> None:
        self.functions, self.arguments = functions, arguments
        uses = Uses.of(functions, arguments)
        self.earlier = contents_of(within_limit(filter(uses.may_go_back, uses.all)), {})
        self.threads = set(threading.enumerate())

    def run(self, a: Work, b: Work, set_up: Work | None, tolerance: float | None) -> Finding:
        """`a` and `b` call the functions with the arguments."""
        end = time.monotonic() + THREADS_MAY_TAKE
        for thread in set(threading.enumerate()) - self.threads:
            with contextlib.suppress(AssertionError, RuntimeError):  # Python did not start it
                thread.join(max(0, end - time.monotonic()))
        uses = Uses.of(self.functions, self.arguments)  # afresh, since an array that was resized has left its memory
        trials = Trials(uses.all, self.earlier, set_up)
        with trials.undone_afterwards([b, a]):
            return Inquiry(a, b, uses, trials, tolerance).conclude()


def not_compared(why: str) -> Finding:
    return Finding(remark=f"output not compared: {why}")


@dataclass(frozen=True)
class Inquiry:
    a: Work
    b: Work
    uses: Uses
    trials: Trials
    tolerance: float | None

    def conclude(self) -> Finding:
        try:
            survey = self.trial(self.trials.shrunk(self.trials.first))
            self.trials.keep_what_was_prepared(survey.a.changed | survey.b.changed)
            changes = self.other_outputs(survey)
            return self.finding(survey, self.trial(changes), changes)
        except Exception as error:  # changed input need not suit every function, and the times still hold
            failure = not_compared(f"a call on changed input raised {error!r}")
        with contextlib.suppress(Exception):
            plain = self.trial({})
            if (found := self.finding(plain, plain, {})).same is False:
                return found
        return failure

    def against(self, a: Call, changes: Contents, other: Call) -> Pairing:
        watched = [array for array in self.uses.shared if array in self.trials.first]
        return paired(a, other, lambda: self.trials.call(self.a, changes), watched, self.tolerance)

    def trial(self, changes: Contents) -> Pairing:
        b = self.trials.call(self.b, changes)  # first, so that no result of A's lies about
        return self.against(self.trials.call(self.a, changes, hold=True), changes, b)

    def other_outputs(self, survey: Pairing) -> Contents:
        """Where each side has a buffer of its own, the two start alike, since the work may be in place or partial."""
        first, changes = self.trials.first, self.trials.shrunk(survey.a.changed | survey.b.changed, alike=True)
        for place, partner in survey.partners.items():
            ours, theirs = survey.a.arrays[place], survey.b.arrays.get(partner)
            if ours not in survey.a.changed or theirs is None or theirs not in survey.b.changed:
                continue
            is_an_input = theirs in self.uses.of_a and ours not in self.uses.of_b
            is_a_clone = any(first[theirs] == first[each] for each in survey.a.changed)
            if ours.layout == theirs.layout and not is_an_input and not is_a_clone:
                changes[next(each for each in first if each == theirs)] = changes.get(ours, first[ours])
        return changes

    def finding(self, survey: Pairing, real: Pairing, changes: Contents) -> Finding:
        outputs = survey.a.changed | survey.b.changed
        if not real.agrees and not self.have_an_input_in_common(outputs):
            return not_compared("the two are given different arrays")
        if real.places(same=False):
            if why := self.why_may_differ(real, changes):
                return not_compared(why)
        elif real.a.was_cut_short or real.b.was_cut_short:
            return not_compared("the arrays are too large to keep")
        elif suspicion := self.suspicion(survey, real, changes):
            return Finding(remark=suspicion, is_suspect=True)
        elif why := self.left_unchecked(real):
            return not_compared(why)
        worst, errors = max(real.agreements.values()), [each.largest_error for each in real.agreements.values()]
        known = [error for error in errors if error is not None]
        largest = max(known) if worst.same is not None and known == errors else None
        return Finding(worst.same, largest, f"output {worst.words}" if worst.rank > 0 else "")

    def have_an_input_in_common(self, outputs: set[Array]) -> bool:
        first = self.trials.first
        a, b = (
            [first[each] for each in side if each in first and each not in outputs]
            for side in (self.uses.of_a, self.uses.of_b)
        )
        return bool(self.uses.given) or not a or not b or any(each in b for each in a)

    def a_reads(self, array: Array, other_contents: Contents, real: Pairing, changes: Contents) -> bool:
        moved = self.trials.call(self.a, changes | {array: other_contents[array]})
        return any(place != array for place in self.against(real.a, changes, moved).places(same=False))

    def why_may_differ(self, real: Pairing, changes: Contents) -> str:
        """Why the results that differ may be right all the same, given others that agree."""
        agreeing, results = real.places(same=True), real.a.results

        def may_be_scratch(place: Place) -> bool:
            if not isinstance(place, Array) or place not in self.uses.given:
                return isinstance(place, Array)
            returned_agrees = any(isinstance(each, int) for each in agreeing)
            return returned_agrees and not self.a_reads(place, real.a.contents, real, changes)

        def may_be_ties(place: Place) -> bool:
            sizes = [len(results[each]) for each in agreeing if results[each].is_real]
            return results[place].may_be_indices and len(results[place]) in sizes

        if agreeing and all(map(may_be_scratch, real.places(same=False))):
            return "an array that may be scratch space differs, and the rest agree"
        if all(map(may_be_ties, real.places(same=False))):
            return "the values agree, and what may be their indices differ, as those of ties may"
        return ""

    def suspicion(self, survey: Pairing, real: Pairing, changes: Contents) -> str:
        if survey.b.left_a_thread and not survey.a.left_a_thread:
            return "B leaves a thread running, which may do its work after the call"
        all_watched = all(array in self.trials.first for array in self.uses.of_b)
        if real.b.returned_an_object and 0 in real.a.results and not real.agreements and all_watched:
            return "B gives no array like A's, so it may leave the work for later"
        overwritten = [array for array in self.uses.of_a if array in real.extras and array not in real.a.changed]
        if any(self.a_reads(array, real.b.contents, real, changes) for array in overwritten):
            return "B changes an array that A only reads"
        if real.agrees and not survey.agrees and self.b_ignores_its_input(survey, real, changes):
            return "B's output does not follow a change of its input, so it may be a stored one"
        return ""

    def b_ignores_its_input(self, survey: Pairing, real: Pairing, changes: Contents) -> bool:
        """B may keep what it makes of some inputs, such as packed weights, but not of all."""
        inputs = set(self.trials.first) - survey.a.changed - survey.b.changed
        ignored = False
        for array in [each for each in self.uses.shared if each in inputs and each.can_shrink][:MOST_INPUTS_TRIED]:
            trial = self.trial(changes | self.trials.shrunk([array]))
            if not self.against(real.a, changes, trial.a).agrees:
                if trial.agrees:
                    return False
                ignored = True
        return ignored

    def left_unchecked(self, real: Pairing) -> str:
        if any(array not in self.trials.first for array in self.uses.shared):
            return "the arrays are too large to keep"
        if not real.a.results:
            return "A returns no array, and changes none that kerntime can see. Pass them by inputs="
        if not real.agreements or any(isinstance(each, int) or each in self.uses.given for each in real.unanswered):
            return "B gives no array of the size of A's"
        return ""
