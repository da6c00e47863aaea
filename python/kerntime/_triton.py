"""do_bench, with the arguments and the answers of triton.testing.do_bench."""

import math
import statistics
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, overload

from ._arguments import amount
from ._measuring import bench
from ._native import Work

Statistic = Literal["min", "max", "mean", "median"]

SUMMARIES: dict[str, Callable[[list[float]], float | list[float]]] = {
    "min": min,
    "max": max,
    "mean": statistics.fmean,
    "median": statistics.median,
    "all": list,
}


def quantile(ordered: list[float], share: float) -> float:
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)


def clearing_gradients(tensors: Iterable[Any]) -> Work:
    listed = list(tensors)

    def clear() -> None:
        for tensor in listed:
            tensor.grad = None

    return clear


@overload
def do_bench(
    fn: Work,
    warmup: float = ...,
    rep: float = ...,
    grad_to_none: Iterable[Any] | None = ...,
    quantiles: None = ...,
    return_mode: Statistic = ...,
) -> float: ...


@overload
def do_bench(
    fn: Work,
    warmup: float = ...,
    rep: float = ...,
    grad_to_none: Iterable[Any] | None = ...,
    quantiles: Sequence[float] | None = ...,
    return_mode: Statistic | Literal["all"] = ...,
) -> Any: ...


def do_bench(
    fn: Work,
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: Statistic | Literal["all"] = "mean",
) -> float | list[float]:
    """The GPU time of `fn()` in milliseconds, with a cold cache; or its time in a loop, where that is far longer.

    It warms up for `warmup` milliseconds, and samples for at most `rep`. The gradients of the tensors in
    `grad_to_none` are cleared before each call. With `quantiles` it gives a list of those, or a number if there is
    only one. Otherwise it gives the statistic `return_mode`, where "all" is the list of samples.
    """
    if return_mode not in SUMMARIES:
        raise ValueError(f"return_mode must be one of {', '.join(SUMMARIES)}, but is {return_mode!r}")
    shares = None if quantiles is None else [amount("a quantile", share) for share in quantiles]
    if shares and max(shares) > 1:
        raise ValueError(f"a quantile must be from 0 to 1, but is {max(shares)}")
    result = bench(
        fn,
        set_up=None if grad_to_none is None else clearing_gradients(grad_to_none),
        warm_up_seconds=amount("warmup", warmup) / 1000,
        budget_seconds=amount("rep", rep) / 1000,
    )
    if result.by_events or result.irregular or result.neighbours:  # a bare number has no place for the note
        warnings.warn(f"kerntime: {result.note}", RuntimeWarning, stacklevel=2)
    least = result.wall_ns if result.paced_by_wall else 0
    times = [max(sample, least) / 1e6 for sample in result.samples_ns]
    if shares is None:
        return SUMMARIES[return_mode](times)
    times.sort()
    values = [quantile(times, share) for share in shares]
    return values[0] if len(values) == 1 else values
