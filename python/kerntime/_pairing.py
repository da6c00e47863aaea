"""Which of B's results answers to each of A's, and how well they agree."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ._arrays import Agreement, Array, judge
from ._trials import Call, Place

REPEATS = 4  # of A, to see how it differs from itself
MOST_PARTNERS_TRIED = 4
BUILDS_UP = Agreement(3, None, None, "not compared: each call adds to the last, so reset it in set_up")


@dataclass(frozen=True)
class Pairing:
    a: Call
    b: Call
    partners: dict[Place, Place]  # B's place by A's
    agreements: dict[Place, Agreement]  # by A's place

    def places(self, same: bool) -> list[Place]:
        return [place for place, each in self.agreements.items() if each.same is same]

    @property
    def agrees(self) -> bool:
        return bool(self.agreements) and all(each.same for each in self.agreements.values())

    @property
    def unanswered(self) -> set[Place]:
        return set(self.a.results) - set(self.partners)

    @property
    def extras(self) -> set[Place]:
        """B's results that answer to none of A's."""
        return set(self.b.results) - set(self.partners.values())


def partner_of(place: Place, a: Call, b: Call, free: list[Place], tolerance: float | None) -> Place | None:
    """Returned arrays pair in order. Changed ones have no order, so any will do that agrees."""
    ours = a.results[place]
    alike = [each for each in free if len(b.results[each]) == len(ours)]
    if isinstance(place, Array) and place in alike:
        return place
    if len(alike) > 1 and not (isinstance(place, int) and isinstance(alike[0], int)):
        for each in alike[:MOST_PARTNERS_TRIED]:
            if judge(ours, b.results[each], None, tolerance).same:
                return each
    return alike[0] if alike else None


def paired(
    a: Call, b: Call, repeat_a: Callable[[], Call], shared: Collection[Array], tolerance: float | None
) -> Pairing:
    """A `shared` array that only A changes is set against what B left in it, unless B has another like it."""
    free, partners, theirs = list(b.results), {}, {}
    for place in sorted(a.results, key=lambda place: isinstance(place, int) or place not in b.results):
        if (partner := partner_of(place, a, b, free, tolerance)) is not None:
            partners[place], theirs[place] = partner, b.results[partner]
            free.remove(partner)
        elif isinstance(place, Array) and place in shared:
            partners[place], theirs[place] = place, place.values_in(b.contents[place])
    agreements = {place: judge(a.results[place], values, None, tolerance) for place, values in theirs.items()}
    pairing = Pairing(a, b, partners, agreements)

    for _ in range(REPEATS):
        if not (differing := pairing.places(same=False)):
            break
        again = repeat_a()
        for place in differing:
            ours, repeated, array = a.results[place], again.results.get(place), a.arrays[place]
            if repeated is None or len(repeated) != len(ours):
                continue
            is_never_reset = array not in a.contents and array == again.arrays[place] == b.arrays.get(partners[place])
            if is_never_reset and not judge(ours, repeated, None, tolerance).same:  # as a gradient is
                agreements[place] = BUILDS_UP
            else:
                agreements[place] = judge(ours, theirs[place], repeated, tolerance)
    return pairing
