"""Whether B gives A's output, and works it out from its input.

The check comes after the timing, so that it sees the code that was timed, and not that of a first call.
"""

import contextlib
import math
import threading
import time
from dataclasses import dataclass

from ._arrays import Agreement, Array, Values, arrays_in, judge
from ._named import arrays_named_by
from ._native import Work
from ._trials import Call, Contents, Place, Trials

REPEATS = 4  # of A, to see how it differs from itself
MOST_INPUTS_TRIED = 8
THREADS_MAY_TAKE = 0.1  # seconds


@dataclass(frozen=True)
class Finding:
    same: bool | None = None
    largest_error: float | None = None
    remark: str = ""
    is_suspect: bool = False  # B may not do its work, so it cannot be called faster


@dataclass(frozen=True)
class Trial:
    start: Contents
    a: Call
    b: Call
    agreements: dict[Place, Agreement]  # by A's place
    unanswered: set[Place]
    extras: set[Place]  # B's results that answer to none of A's

    @property
    def agrees(self) -> bool:
        return bool(self.agreements) and all(each.same for each in self.agreements.values())


class OutputCheck:
    def __init__(
        self,
        a: Work,
        b: Work,
        named_by: tuple[object, object],
        given: object,
        set_up: Work | None,
        tolerance: float | None,
    ) -> None:
        """`given` is what `inputs` gave, which both `a` and `b` pass on to the functions `named_by`."""
        self.a, self.b, self.tolerance = a, b, tolerance
        self.given = list(arrays_in(given))
        self.of_a, self.of_b = ([*self.given, *arrays_named_by(each)] for each in named_by)
        self.shared = [array for array in dict.fromkeys(self.of_a) if array in self.of_b]
        self.trials = Trials([*self.shared, *self.of_a, *self.of_b], set_up)
        self.threads = set(threading.enumerate())

    def answer_to(self, place: Place, ours: Values, b: Call, free: list[Place]) -> tuple[Place, Values] | None:
        """The same array if B changes it. Otherwise the first of B's results that is as large."""
        alike = [each for each in free if len(b.results[each]) == len(ours)]
        if alike:
            found = place if place in alike and isinstance(place, Array) else alike[0]
            return found, b.results[found]
        if isinstance(place, Array) and place in self.shared:
            return place, place.values_in(b.contents[place])
        return None

    def answers(self, a: Call, b: Call) -> dict[Place, tuple[Place, Values]]:
        free, found = list(b.results), {}
        changed_by_both_first = sorted(a.results, key=lambda place: isinstance(place, int) or place not in b.results)
        for place in changed_by_both_first:
            if answer := self.answer_to(place, a.results[place], b, free):
                found[place] = answer
                free = [each for each in free if each != answer[0]]
        return found

    def trial(self, start: Contents) -> Trial:
        b = self.trials.call(self.b, start)  # first, so that no result of A's lies about
        a = self.trials.call(self.a, start, keep=True)
        answers = self.answers(a, b)
        found = {place: judge(a.results[place], theirs, None, self.tolerance) for place, (_, theirs) in answers.items()}
        for _ in range(REPEATS):
            if not (differing := [place for place, each in found.items() if each.same is False]):
                break
            again = self.trials.call(self.a, start).results
            for place in differing:
                if place in again and len(again[place]) == len(a.results[place]):
                    found[place] = judge(a.results[place], answers[place][1], again[place], self.tolerance)
        extras = set(b.results) - {place for place, _ in answers.values()}
        return Trial(start, a, b, found, set(a.results) - set(answers), extras)

    def start_for_outputs(self, survey: Trial) -> Contents:
        """The real inputs. Outputs are changed, or work that is skipped would not show where they are right already."""
        start = self.trials.shrunk(survey.a.changed | survey.b.changed)
        for ours, (theirs, _) in self.answers(survey.a, survey.b).items():
            if isinstance(ours, Array) and isinstance(theirs, Array) and is_laid_out_alike(ours, theirs):
                start[theirs] = start[ours]
        return start

    def have_an_input_in_common(self, outputs: set[Array]) -> bool:
        first = self.trials.first
        a, b = (
            [first[each] for each in side if each in first and each not in outputs] for side in (self.of_a, self.of_b)
        )
        return bool(self.given) or not a or not b or any(each in b for each in a)

    def ignores_its_input(self, real: Trial, outputs: set[Array]) -> bool:
        """B may keep what it makes of some inputs, such as packed weights, but not of all."""
        inputs = [each for each in self.shared if each in self.trials.first and each.can_shrink and each not in outputs]
        ignored = False
        for array in inputs[:MOST_INPUTS_TRIED]:
            trial = self.trial(real.start | {array: self.trials.shrunk([array])[array]})
            if trial.a.results != real.a.results:
                if trial.agrees:
                    return False
                ignored = True
        return ignored

    def suspicion(self, survey: Trial, real: Trial) -> str:
        if survey.b.left_a_thread and not survey.a.left_a_thread:
            return "B leaves a thread running, which may do its work after the call"
        if (
            real.b.returned_something
            and any(isinstance(place, int) for place in real.unanswered)
            and not real.agreements
        ):
            return "B gives no array like A's, so it may leave the work for later"
        if any(place in self.of_a and place not in real.a.changed for place in real.extras):
            return "B changes an array that A only reads"
        if real.agrees and not survey.agrees and self.ignores_its_input(real, survey.a.changed | survey.b.changed):
            return "B's output does not follow a change of its input, so it may be a stored one"
        return ""

    def conclude(self) -> Finding:
        survey = self.trial(self.trials.shrunk(self.trials.first))
        real = self.trial(self.start_for_outputs(survey))
        if not real.agrees and not self.have_an_input_in_common(survey.a.changed | survey.b.changed):
            return Finding(remark="output not compared: the two are given different arrays")
        differing = [place for place, each in real.agreements.items() if each.same is False]
        may_be_scratch = all(isinstance(place, Array) and place not in self.given for place in differing)
        if differing and may_be_scratch and any(each.same for each in real.agreements.values()):
            return Finding(remark="output not compared: an array that may be scratch space differs, and the rest agree")
        if not differing and (suspicion := self.suspicion(survey, real)):
            return Finding(remark=suspicion, is_suspect=True)
        if not differing and (why := self.left_unchecked(real)):
            return Finding(remark=f"output not compared: {why}")
        worst = max(real.agreements.values())
        largest = max(
            math.inf if each.largest_error is None else each.largest_error for each in real.agreements.values()
        )
        known = worst.same is not None and largest < math.inf
        return Finding(worst.same, largest if known else None, f"output {worst.words}" if worst.rank > 0 else "")

    def left_unchecked(self, real: Trial) -> str:
        if real.a.was_cut_short or real.b.was_cut_short or any(each not in self.trials.first for each in self.shared):
            return "the arrays are too large to keep"
        if not real.a.results:
            return "A returns no array, and changes none that kerntime can see. Pass them by inputs="
        if not real.agreements or any(isinstance(place, int) or place in self.given for place in real.unanswered):
            return "B gives no array of the size of A's"
        return ""

    def run(self) -> Finding:
        end = time.monotonic() + THREADS_MAY_TAKE
        for thread in set(threading.enumerate()) - self.threads:
            with contextlib.suppress(AssertionError, RuntimeError):  # Python did not start it
                thread.join(max(0, end - time.monotonic()))
        with self.trials.started():
            try:
                return self.conclude()
            except Exception as error:  # changed input need not suit every function, and the times still hold
                return Finding(remark=f"output not compared: a call on changed input raised {error!r}")


def is_laid_out_alike(a: Array, b: Array) -> bool:
    return (a.shape, a.strides, a.kind, a.width) == (b.shape, b.strides, b.kind, b.width)
