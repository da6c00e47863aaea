"""What bench and compare give."""

from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["faster", "slower", "same", "unsure", "differs"]


def time_in_words(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= 0.99995 * size:
            return f"{nanoseconds / size:#.4g} {unit}"
    return f"{nanoseconds:.0f} ns"


def rate_in_words(rate: float, unit: str) -> str:
    for prefix, size in (("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if rate >= 0.9995 * size:
            return f"{rate / size:.3g} {prefix}{unit}"
    return f"{rate:.3g} {unit}"


def shares_in_words(*shares: tuple[str, float | None]) -> str:
    known = [f"{share:.0%} of {whole}" for whole, share in shares if share is not None]
    return f" ({', '.join(known)})" if known else ""


def change_in_words(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio >= 2 else f"{ratio - 1:+.1%}"


@dataclass(frozen=True, kw_only=True)
class Result:
    """The time of one call. docs/library.md describes each field."""

    name: str
    median_ns: float  # in which the GPU was doing any of the work, on any stream
    ci_ns: tuple[float, float]  # the median's 95% interval
    net_ns: float  # less what empty kernels in the same places take
    span_ns: float  # from the first start to the last end, with the gaps that the host left
    samples_ns: tuple[float, ...] = field(repr=False)
    throttled: int  # samples that were dropped
    kernels: int | None
    clock_mhz: int
    sampling_ns: float
    settled: bool  # the interval became as tight as was asked
    by_events: bool  # CUPTI was absent or taken, so the time is a span
    note: str  # what to know before trusting it, or empty
    bytes_per_second: float | None
    items_per_second: float | None
    of_copy_ceiling: float | None
    wall_ns: float  # what each call takes in a loop, with nothing recording
    paced_by_wall: bool  # that is far above the median
    irregular: bool  # some calls do more work than others, so the median may leave work out
    started_otherwise: bool  # the first few samples ran other kernels than the rest
    flops_per_second: float | None
    of_peak_bytes: float | None  # the rates, as shares of the most that this GPU can do
    of_peak_flops: float | None
    above_peak: bool  # a rate was impossible, and is left out
    timer: Literal["cupti", "held-events", "events"]
    witness_ns: float | None  # the time by a second clock
    sustained_ns: float | None  # without a pause, if the power limit makes that longer
    rested_ns: float | None  # on a rested GPU, if the median is the sustained time
    neighbours: float  # the share of the GPU's time that other processes took, if that matters

    @property
    def samples(self) -> int:
        return len(self.samples_ns)

    @property
    def median_ms(self) -> float:
        return self.median_ns / 1e6

    def __str__(self) -> str:
        low, high = self.ci_ns
        spread = f" ±{(high - low) / 2 / self.median_ns:.1%}" if self.samples > 1 else ""
        parts = [time_in_words(self.median_ns) + spread, f"net {time_in_words(self.net_ns)}"]
        if self.span_ns > 1.01 * self.median_ns:
            parts.append(f"span {time_in_words(self.span_ns)}")
        if self.wall_ns > 1.01 * self.median_ns:
            parts.append(f"wall {time_in_words(self.wall_ns)}")
        if self.kernels is not None and self.kernels > 1:
            parts.append(f"{self.kernels} kernels")
        if self.bytes_per_second is not None:
            shares = shares_in_words(("a copy's", self.of_copy_ceiling), ("the peak", self.of_peak_bytes))
            parts.append(rate_in_words(self.bytes_per_second, "B/s") + shares)
        if self.flops_per_second is not None:
            parts.append(
                rate_in_words(self.flops_per_second, "FLOP/s") + shares_in_words(("the peak", self.of_peak_flops))
            )
        if self.items_per_second is not None:
            parts.append(rate_in_words(self.items_per_second, "/s"))
        parts.append(f"{self.samples} sample{'' if self.samples == 1 else 's'}")
        return f"{self.name}: {', '.join(parts)}" + (f"\n  note: {self.note}" if self.note else "")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Whether `b` is faster or slower than `a`."""

    a: Result
    b: Result
    ratio: float  # b's time over a's
    ci: tuple[float, float]  # the ratio's 99% interval
    verdict: Verdict
    pairs: int  # of turns
    by_wall: bool  # the ratio and the verdict are those of wall_ns
    same_output: bool | None  # None if they were not compared
    largest_error: float | None
    note: str  # what to know beside the verdict, or empty

    def __str__(self) -> str:
        low, high = map(change_in_words, self.ci)
        change = f"{change_in_words(self.ratio)} ({low} to {high})"
        rest = (", same output" if self.same_output else "") + (f"; {self.note}" if self.note else "")
        return f"{self.a}\n{self.b}\n{self.b.name} against {self.a.name}: {self.verdict}, {change}{rest}"
