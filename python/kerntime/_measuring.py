"""bench and compare."""

import threading
from collections.abc import Callable
from typing import Any

from ._arguments import amount, require_function
from ._native import Work, measure
from ._outputs import Finding, OutputCheck
from ._results import Comparison, Result, Verdict

Function = Callable[..., object]

ARITHMETIC = ("fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp4")
ONE_AT_A_TIME = threading.RLock()  # the calls that check outputs must not land in another thread's samples


class Inputs:
    """The arguments of a call: a tuple of them, a dict of keywords, or a single one."""

    def __init__(self, make: Work | None, set_up: Work | None) -> None:
        for name, function in (("inputs", make), ("set_up", set_up)):
            if function is not None:
                require_function(name, function)
        self.make, self.own_set_up = make, set_up
        self.latest: object = ()

    def renewed(self) -> "Inputs":
        if self.make is not None:
            self.latest = self.make()
        return self

    @property
    def set_up(self) -> Work | None:
        if self.make is None or self.own_set_up is None:
            return self.own_set_up if self.make is None else self.renewed
        own = self.own_set_up
        return lambda: (own(), self.renewed())

    def passed_to(self, function: Function) -> Work:
        def call() -> object:
            if isinstance(self.latest, dict):
                return function(**self.latest)
            return function(*self.latest) if isinstance(self.latest, tuple) else function(self.latest)

        return function if self.make is None else call


def checked_options(warm: bool, sustained: bool, arithmetic: str | None, **amounts: float) -> dict[str, object]:
    if arithmetic not in (None, *ARITHMETIC):
        raise ValueError(f"arithmetic must be one of {', '.join(ARITHMETIC)}, but is {arithmetic!r}")
    checked = {name: amount(name, value) for name, value in amounts.items()}
    return {**checked, "warm": bool(warm), "sustained": bool(sustained), "arithmetic": arithmetic or ""}


def name_of(function: Function, otherwise: str) -> str:
    name = getattr(function, "__name__", None)
    return name if isinstance(name, str) and name != "<lambda>" else otherwise


def result_from(answer: dict[str, Any], name: str) -> Result:
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in answer.items()}
    return Result(name=name, **fields)


def bench(
    fn: Function,
    *,
    name: str | None = None,
    set_up: Work | None = None,
    inputs: Work | None = None,
    bytes: float = 0,
    items: float = 0,
    flops: float = 0,
    arithmetic: str | None = None,
    warm: bool = False,
    sustained: bool = False,
    precision: float = 0.005,
    budget_seconds: float = 2,
    warm_up_seconds: float = 0,
) -> Result:
    """Times the GPU work of `fn()`: all its kernels and copies, on any stream of the current GPU.

    `set_up` runs before every call, and is not timed. So does `inputs`, which gives that call's arguments. `bytes`,
    `items` and `flops` are those of one call, and give rates; `arithmetic` is the type of the last, such as "bf16".
    The L2 cache is emptied before each call, unless `warm`. The first call is never a sample, nor are those in the
    `warm_up_seconds` after it. Sampling stops when the median is known to the share `precision`, or after
    `budget_seconds`. `sustained` gives the time after a second without a pause, which the power limit may lengthen.

    Raises whatever `fn` or `set_up` raises, and kerntime.Error if the work cannot be timed.
    """
    require_function("fn", fn)
    options = checked_options(
        warm,
        sustained,
        arithmetic,
        bytes=bytes,
        items=items,
        flops=flops,
        precision=precision,
        budget_seconds=budget_seconds,
        warm_up_seconds=warm_up_seconds,
    )
    given = Inputs(inputs, set_up)
    with ONE_AT_A_TIME:
        return result_from(measure(given.passed_to(fn), None, given.set_up, options), name or name_of(fn, "work"))


def verdict_given(verdict: Verdict, b: Result, output: Finding) -> tuple[Verdict, str]:
    if output.same is False:
        return "differs", ""
    if output.is_suspect and verdict in ("faster", "same"):
        return "unsure", ""
    if verdict == "faster" and b.started_otherwise and not output.same:
        return "unsure", "B may have stopped doing its work after its first calls"
    return verdict, ""


def compare(
    a: Function,
    b: Function,
    *,
    set_up: Work | None = None,
    inputs: Work | None = None,
    bytes: float = 0,
    items: float = 0,
    flops: float = 0,
    arithmetic: str | None = None,
    warm: bool = False,
    sustained: bool = False,
    precision: float = 0.005,
    budget_seconds: float = 2,
    warm_up_seconds: float = 0,
    threshold_percent: float = 1,
    tolerance: float | None = None,
    check_output: bool = True,
) -> Comparison:
    """Samples `a()` and `b()` in turns, and says whether `b` is faster, slower or the same, or its output differs.

    `threshold_percent` is the smallest change that counts. `tolerance` is the share by which floating-point outputs may
    differ, and by default suits their type. To compare those, both are called a few more times, some of them with other
    values in the arrays that they name, which are then put back. `check_output=False` leaves that out.

    The other options are those of `bench`, and serve both.
    """
    require_function("a", a)
    require_function("b", b)
    options = checked_options(
        warm,
        sustained,
        arithmetic,
        bytes=bytes,
        items=items,
        flops=flops,
        precision=precision,
        budget_seconds=budget_seconds,
        warm_up_seconds=warm_up_seconds,
        threshold_percent=threshold_percent,
    )
    tolerance = None if tolerance is None else amount("tolerance", tolerance)
    given, output = Inputs(inputs, set_up), Finding(remark="output not compared")
    with ONE_AT_A_TIME:
        if check_output:
            kept = Inputs(inputs, None).renewed()
            check = OutputCheck((a, b), kept.latest)
        answer = measure(given.passed_to(a), given.passed_to(b), given.set_up, options)
        if check_output:
            output = check.run(kept.passed_to(a), kept.passed_to(b), set_up, tolerance)
    names = name_of(a, "A"), name_of(b, "B")
    if names[0] == names[1]:
        names = "A", "B"
    of_b = result_from(answer["b"], names[1])
    verdict, why = verdict_given(answer["verdict"], of_b, output)
    return Comparison(
        a=result_from(answer["a"], names[0]),
        b=of_b,
        ratio=answer["ratio"],
        ci=(answer["ci"][0], answer["ci"][1]),
        verdict=verdict,
        pairs=answer["pairs"],
        by_wall=answer["by_wall"],
        same_output=output.same,
        largest_error=output.largest_error,
        note="; ".join(filter(None, [output.remark, why, answer["note"]])),
    )
