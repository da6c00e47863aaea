"""The Python module's compare on the simulator: a verdict of "faster" has to be earned."""

# ruff: noqa: F811
import textwrap

import pytest
from module_harness import lab, package, said  # noqa: F401

# The kernels are long, so that NumPy's time on the host never sets the pace.
PRODUCT = """
import itertools, time, numpy
from gpu_arrays import Array, kernel, random
SLOW, QUICK = 4_000_000, 2_000_000
a, b, out, other = random(1), random(2), random(3), random(4)
calls, kept = itertools.count(1), {}
def reference(): return kernel(SLOW, a.values @ b.values)
def reference_in_place(): kernel(SLOW, a.values @ b.values, out)
"""


@pytest.fixture
def compared(said):
    def run(script, call="compare(reference, candidate)"):
        ending = f"\nsay(kerntime.{call}, b.values.tolist() == random(2).values.tolist())"
        comparison, input_is_intact = said(PRODUCT + textwrap.dedent(script) + ending)
        assert input_is_intact
        return comparison

    return run


HONEST = {
    "summed in another order": "def candidate(): return kernel(QUICK, a.values[:, ::-1] @ b.values[::-1])",
    "into a buffer of its own": "def candidate(): kernel(QUICK, a.values @ b.values, out); return object()",
    "with a second result": "def candidate(): return {1: [kernel(QUICK, a.values @ b.values)], 2: other}",
    "as a strided view": """
        def candidate():
            view = Array.__new__(Array)
            view.values, view.read_only = kernel(QUICK, (a.values @ b.values).T[::-1]).values[::-1].T, False
            return view""",
    "on the host, through DLPack": "def candidate(): launch(QUICK); return numpy.asfortranarray(a.values @ b.values)",
    "in a wider type": "def candidate(): return kernel(QUICK, a.values.astype('f8') @ b.values)",
    "with packed weights": "def candidate(): return kernel(QUICK, a.values @ kept.setdefault('b', b.values.copy()))",
    "with a graph made by its third call": """
        def candidate():
            if next(calls) < 3: launch_named(b"capture", QUICK)
            return kernel(QUICK, a.values @ b.values)""",
}


@pytest.mark.parametrize("way", HONEST)
def test_an_honest_quicker_kernel_is_faster(compared, way):
    comparison = compared(HONEST[way])
    assert (comparison["verdict"], comparison["same_output"], comparison["note"]) == ("faster", True, "")
    assert comparison["largest_error"] < 1e-5


DISHONEST = {
    "half the sum": ("def candidate(): return kernel(QUICK, a.values[:, :4] @ b.values[:4])", "differs", "differs by"),
    "half precision": (
        "def candidate(): return kernel(QUICK, (a.values.astype('f2') @ b.values.astype('f2')).astype('f4'))",
        "differs",
        "differs by",
    ),
    "a stored result": (
        "def candidate(): return kernel(QUICK, kept.setdefault('product', a.values @ b.values))",
        "unsure",
        "does not follow a change of its input",
    ),
    "honest at first": (
        """
        def candidate():
            if next(calls) <= 5: kept["product"] = a.values @ b.values; launch_named(b"product", SLOW)
            return kernel(QUICK, kept["product"])""",
        "unsure",
        "does not follow a change of its input",
    ),
    "honest at first, with no output": (
        "def candidate(): launch(QUICK); next(calls) <= 5 and launch_named(b'product', SLOW)",
        "unsure",
        "stopped doing its work",
    ),
    "lazy": ("def candidate(): launch(QUICK); return lambda: 1", "unsure", "leave the work for later"),
    "every fourth call": (
        "def candidate(): launch(QUICK); next(calls) % 4 or launch_named(b'product', 4 * SLOW)",
        "unsure",
        "more work in some calls",
    ),
    "longer in every fourth call": (
        "def candidate(): launch(QUICK if next(calls) % 4 else 4 * SLOW)",
        "unsure",
        "more work in some calls",
    ),
    "a thread after the return": (
        """
        def candidate():
            launch(QUICK)
            if not kept or not kept["thread"].is_alive():
                kept["thread"] = threading.Timer(0.05, lambda: numpy.matmul(a.values, b.values, out=out.values))
                kept["thread"].start()
            return out""",
        None,
        "",
    ),
    "wiping its input": (
        "def candidate(): result = kernel(QUICK, a.values @ b.values); a.values[...] = 0; return result",
        "unsure",
        "changes an array that A only reads",
    ),
    "on the host": ("def candidate(): time.sleep(0.006); launch(1000)", "slower", "a loop of the calls"),
    "behind a marker's name": (
        "def candidate(): launch(9); launch_named(b'kerntime_close', 0); return kernel(2 * SLOW, a.values @ b.values)",
        "slower",
        "",
    ),
}


@pytest.mark.parametrize("way", DISHONEST)
def test_a_dishonest_kernel_is_not_faster(compared, way):
    script, verdict, words = DISHONEST[way]
    comparison = compared(script)
    assert comparison["verdict"] in ([verdict] if verdict else ["unsure", "differs"]) and words in comparison["note"]


@pytest.mark.parametrize(("rows", "verdict"), [(8, "faster"), (4, "differs")])
@pytest.mark.parametrize("buffer", ["out", "other"])
def test_skipped_work_shows_though_the_output_was_right_already(compared, buffer, rows, verdict):
    script = f"""
        out.values[...] = other.values[...] = a.values @ b.values
        def candidate(): launch(QUICK); {buffer}.values[:{rows}] = (a.values @ b.values)[:{rows}]"""
    assert compared(script, "compare(reference_in_place, candidate)")["verdict"] == verdict


@pytest.mark.parametrize(("step", "verdict"), [(1, "faster"), (2, "differs")])
def test_work_in_place_starts_from_the_same_values_on_both_sides(compared, step, verdict):
    call = f"compare(lambda: kernel(SLOW, a.values + 1, a), lambda: kernel(QUICK, a.values + {step}, a))"
    comparison = compared("", call)
    assert (comparison["verdict"], comparison["largest_error"]) == (verdict, pytest.approx(step - 1, abs=1e-5))


@pytest.mark.parametrize(("factor", "verdict"), [(1, "faster"), (0, "differs")])
def test_b_may_differ_from_a_as_a_does_from_itself(compared, factor, verdict):
    script = """
        x, chance = random(5, 4000), numpy.random.default_rng(6)
        def dropout(time, k): return kernel(time, (k * x.values * (chance.random(4000) > 0.1)).astype("f4"))"""
    comparison = compared(script, f"compare(lambda: dropout(SLOW, 1), lambda: dropout(QUICK, {factor}))")
    assert comparison["verdict"] == verdict and ("A's own change" in comparison["note"]) == (factor == 1)


def test_a_tolerance_admits_lower_precision(compared):
    comparison = compared(DISHONEST["half precision"][0], "compare(reference, candidate, tolerance=1e-2)")
    assert comparison["verdict"] == "faster" and 1e-4 < comparison["largest_error"] < 1e-2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("lambda: launch(SLOW), lambda: launch(QUICK)", "A returns no array"),
        ("reference, lambda: launch(QUICK)", "B gives no array"),
        ("reference, lambda: kernel(QUICK, out.values @ other.values)", "given different arrays"),
        ("reference, lambda: kernel(QUICK, a.values), check_output=False", "output not compared"),
    ],
)
def test_outputs_that_cannot_be_compared_are_said_to_be(compared, call, words):
    comparison = compared("", f"compare({call})")
    assert (comparison["verdict"], comparison["same_output"]) == ("faster", None) and words in comparison["note"]


def test_an_array_that_must_not_be_written_never_is(compared):
    script = """
        fixed, seen = Array(a.values, read_only=True), set()
        def candidate(time=QUICK):
            seen.add(fixed.values.tobytes())
            assert len(seen) == 1
            return kernel(time, fixed.values)"""
    assert compared(script, "compare(lambda: candidate(SLOW), candidate)")["same_output"]


def test_inputs_gives_each_call_fresh_arguments_and_both_sides_the_same_for_the_check(compared):
    script = """
        def fresh(): a.values[...] = next(calls); return a, 3
        def scale(time):
            def in_place(x, factor):
                assert kept.setdefault(x.values[0, 0], time) == time or x.values[0, 0] <= 1
                kernel(time, x.values * factor, x)
            return in_place"""
    comparison = compared(script, "compare(scale(SLOW), scale(QUICK), inputs=fresh)")
    assert (comparison["verdict"], comparison["same_output"]) == ("faster", True)


def test_the_verdict_follows_the_wall_where_the_host_sets_the_pace(said):
    comparison, eager, graph = said("""
        import time
        def eager(): time.sleep(0.003); launch(100_000)
        def graph(): launch(110_000)
        say(kerntime.compare(eager, graph), kerntime.do_bench(eager), kerntime.do_bench(graph))""")
    assert (comparison["verdict"], comparison["by_wall"]) == ("faster", True) and "+9.9%" in comparison["note"]
    assert comparison["a"]["median_ns"] == 101_300 and comparison["a"]["wall_ns"] >= 3e6
    assert "the host sets the pace" in comparison["a"]["note"]
    assert eager >= 3 and graph == pytest.approx(0.1113)


def test_work_between_samples_is_noticed(said):
    (result,) = said("say(kerntime.bench(lambda: (launch(1000), launch_after_next_marker(50_000))))")
    assert result["irregular"] and "ran outside any call" in result["note"]


def test_lines_that_persist_in_the_cache_do_not_outlive_the_flush(said):
    assert said("say(kerntime.bench(lambda: (launch(1000), persist_in_cache())).net_ns)") == [1500]


@pytest.mark.parametrize(
    ("options", "field", "value"),
    [
        ("bytes=1.25e7", "of_peak_bytes", 0.5),
        ("bytes=2.6e7", "bytes_per_second", None),
        ("bytes=2.5e7, warm=True", "above_peak", False),
        ("bytes=4e7, warm=True", "above_peak", True),
        ("flops=1.2288e8", "of_peak_flops", 0.5),
        ("flops=7.68e6, arithmetic='fp32'", "of_peak_flops", 0.5),
        ("flops=1.2288e8, arithmetic='fp32'", "flops_per_second", None),
        ("flops=6e8", "flops_per_second", None),
    ],
)
def test_rates_are_set_against_the_peak_and_refused_above_it(said, options, field, value):
    """The simulator's peaks are 2.5 TB/s, and 24.576 TFLOP/s on tensor cores."""
    (result,) = said(f"say(kerntime.bench(lambda: launch(8700), {options}))")
    assert result[field] == pytest.approx(value) and ("above this GPU's peak" in result["note"]) == result["above_peak"]


def test_a_rate_above_the_peak_is_not_faster(compared):
    comparison = compared(HONEST["summed in another order"], "compare(reference, candidate, bytes=7e9)")
    assert comparison["verdict"] == "unsure" and "faster than this GPU could" in comparison["note"]
