"""The Python module's compare on the simulator: a verdict of "faster" has to be earned."""

# ruff: noqa: F811
import textwrap

import pytest
from module_harness import lab, package, said  # noqa: F401

# The kernels are long, so that NumPy's time on the host never sets the pace.
PRODUCT = """
import itertools, time, numpy
from gpu_arrays import Array, kernel, random, view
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
    "as a strided view": "def candidate(): return view(kernel(QUICK, (a.values @ b.values).T[::-1]).values[::-1].T)",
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


def test_a_rate_that_writes_left_in_the_cache_explain_is_still_faster(said):
    (comparison,) = said(
        "say(kerntime.compare(lambda: launch(8_000_000), lambda: launch(3_998_700), bytes=1.00005e10))"
    )
    assert (comparison["verdict"], comparison["b"]["above_peak"]) == ("faster", True)


NO_ALARM = {
    "in place, each on a clone that it returns": """
        clone = Array(a.values)
        def reference(): return kernel(SLOW, a.values * 0.5 + 1, a)
        def candidate(): return kernel(QUICK, clone.values * 0.5 + 1, clone)""",
    "each into part of a buffer that it returns": """
        def reference(): launch(SLOW); out.values[:4] = a.values[:4]; return out
        def candidate(): launch(QUICK); other.values[:4] = a.values[:4]; return other""",
    "into a buffer, after a workspace of its size": """
        space = random(5)
        def reference(): kernel(SLOW, a.values @ b.values, out)
        def candidate(): space.values[...] = 2 * a.values; kernel(QUICK, a.values @ b.values, other)""",
    "with a workspace that a common helper names": """
        def run(time):
            if time == QUICK: other.values[...] = 2 * a.values
            return kernel(time, a.values @ b.values)
        reference, candidate = lambda: run(SLOW), lambda: run(QUICK)""",
    "with buffers that its first call fills": """
        order = Array(numpy.full(8, 1 << 30))
        def candidate():
            if next(calls) == 1: other.values[...], order.values[...] = b.values, range(8)
            return kernel(QUICK, a.values[order.values] @ other.values)""",
    "with packed weights, and views of one array": """
        left, right = view(a.values[:, :4]), view(a.values[:, 4:])
        def reference(): return kernel(SLOW, left.values * right.values @ b.values[:4])
        def candidate(): return kernel(QUICK, left.values * right.values @ kept.setdefault(0, b.values[:4].copy()))""",
}


@pytest.mark.parametrize("way", NO_ALARM)
def test_buffers_and_workspaces_raise_no_alarm(compared, way):
    comparison = compared(NO_ALARM[way])
    assert (comparison["verdict"], comparison["same_output"], comparison["note"]) == ("faster", True, "")


@pytest.mark.parametrize(("added", "verdict"), [("0", "faster"), ("second.values", "differs")])
def test_a_given_array_may_be_scratch_space_only_if_a_does_not_read_it(compared, added, verdict):
    script = f"""
        def side(time):
            def call(x, second):
                result = kernel(time, x.values + {added})
                second.values[...] = x.values * time
                return result
            return call"""
    comparison = compared(script, "compare(side(SLOW), side(QUICK), inputs=lambda: (a, random(5)))")
    assert comparison["verdict"] == verdict and not comparison["same_output"]


@pytest.mark.parametrize(("factor", "verdict"), [(1, "faster"), (2, "differs")])
def test_indices_of_ties_may_differ_where_the_values_agree(compared, factor, verdict):
    script = f"""
        def reference(): return kernel(SLOW, a.values.max(1)), numpy.zeros(8, int)
        def candidate(): return kernel(QUICK, {factor} * a.values.max(1)), numpy.ones(8, int)"""
    comparison = compared(script)
    assert comparison["verdict"] == verdict and ("ties" in comparison["note"]) == (factor == 1)


def test_a_sign_that_is_yet_to_be_flipped_counts(compared):
    script = """
        class Negated(Array):
            def resolve_conj(self): return self
            def resolve_neg(self): return Array(-self.values)
        def candidate(): launch(QUICK); return Negated(-a.values @ b.values)"""
    assert compared(script)["same_output"]


def test_a_plain_number_is_not_work_left_for_later(compared):
    comparison = compared("def candidate(): launch(QUICK); return float(a.values.sum())")
    assert (comparison["verdict"], comparison["same_output"]) == ("faster", None)


def test_a_hidden_sum_that_both_add_to_is_not_called_the_same(compared):
    script = """
        class Leaf: grad = Array(numpy.zeros((8, 8)))
        def backward(time, factor): return kernel(time, Leaf.grad.values + factor * a.values, Leaf.grad)"""
    comparison = compared(script, "compare(lambda: backward(SLOW, 1), lambda: backward(QUICK, 0))")
    assert comparison["same_output"] is None and "adds to the last" in comparison["note"]


def test_a_wrong_output_shows_though_changed_input_is_refused(compared):
    script = """
        total = a.values.sum()
        def reference(): assert a.values.sum() == total; return kernel(SLOW, a.values)
        def candidate(): return kernel(QUICK, -a.values)"""
    assert compared(script)["verdict"] == "differs"


def test_a_stored_result_is_noticed_though_a_varies_by_rounding(compared):
    script = """
        def reference(): other; return kernel(SLOW, a.values.astype("f8") * (1 + 1e-14 * next(calls)))
        def candidate(): other, a; return kernel(QUICK, kept.setdefault(0, a.values.astype("f8")))"""
    assert compared(script)["verdict"] == "unsure"


def test_buffers_that_only_the_functions_know_end_with_the_real_result(said):
    script = """
        class Graph: static = random(5)
        def candidate(): return kernel(QUICK, a.values @ kept.setdefault(0, b.values.copy()), Graph.static)
        kerntime.compare(reference, candidate)
        say(Graph.static.values.tolist() == (a.values @ b.values).tolist())"""
    assert said(PRODUCT + textwrap.dedent(script)) == [True]


def test_memory_that_an_array_has_left_is_never_written(said):
    script = """
        class Pool: freed, seen = out.values, set()
        def candidate():
            if out.values is Pool.freed: out.values, Pool.freed[...] = random(5).values, 7
            Pool.seen.add(float(Pool.freed[0, 0]))
            return kernel(QUICK, a.values @ b.values, out)
        say(kerntime.compare(reference, candidate).same_output, list(Pool.seen))"""
    assert said(PRODUCT + textwrap.dedent(script)) == [True, [7]]


def test_an_array_with_only_dlpack_and_no_operator_in_place_is_neither_written_nor_held(said):
    script = """
        import ctypes
        class Immutable:
            def __dlpack__(self):
                capsule = b.values.__dlpack__()
                pointer = ctypes.pythonapi.PyCapsule_GetPointer
                pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
                ctypes.c_int32.from_address(pointer(capsule, b"dltensor") + 8).value = 2  # on the GPU
                return capsule
        class Seen: values, holders, source = set(), [], b
        fixed, unheld = Immutable(), sys.getrefcount(b.values)
        def use(time):
            fixed, Seen.values.add(Seen.source.values.tobytes())
            Seen.holders.append(sys.getrefcount(Seen.source.values) - unheld)
            launch(time)
        kerntime.compare(lambda: use(SLOW), lambda: use(QUICK))
        say(len(Seen.values), Seen.holders[0], Seen.holders[-1] > 0)"""
    assert said(PRODUCT + textwrap.dedent(script)) == [1, 0, True]
