"""tune on the simulator. Its kernels are quickest with blocks of 256, and quicker still if they skip work."""

import os
import pty
import re
from contextlib import suppress

import pytest

ELEMENTS = 40_000


def threads(result):
    return result["grid"][0] * result["block"][0]


@pytest.mark.parametrize("scenario", ["needs_its_grid", "already_filled"])
def test_the_best_shape_is_the_quickest_that_does_all_the_work(simulator, scenario):
    done = simulator.on("tune", scenario)
    (result,) = done.results
    assert (result["best"]["grid"], result["best"]["block"]) == ([157, 1, 1], [256, 1, 1])
    assert result["speedup"] == pytest.approx(6640 / 2800) and result["speedup_ci"][0] > 2
    assert {shape["same_output"] for shape in result["tried"]} == {True, False}
    assert all(shape["same_output"] == (threads(shape) >= ELEMENTS) for shape in result["tried"])
    assert "<<<157, 256>>>" in done.stderr and "on this input only" in done.words
    assert len(set(simulator.runs)) == 1


def test_output_behind_a_pointer_is_overwritten_too(simulator):
    (result,) = simulator.on("tune", "filled_through_a_pointer").results
    assert all(shape["same_output"] == (threads(shape) >= ELEMENTS) for shape in result["tried"])


def test_fewer_threads_cannot_win_where_other_launches_were_not_checked(simulator):
    done = simulator.on("tune", "growing")
    assert done.results[0]["paste"] == "fill<<<157, 256>>>"
    assert "launch 1 of 2" in done.words and "has fewer threads, and not every launch was checked" in done.words


def tuned(simulator, scenario, *flags):
    return simulator.measure("tune", *flags, "--", *simulator.command("changes", scenario))


@pytest.mark.parametrize("scenario", ["finds_early", "largest_is_early"])
def test_fewer_threads_cannot_win_because_this_input_needed_no_more(simulator, scenario):
    done = tuned(simulator, scenario)
    assert threads(done.results[0]["best"]) >= ELEMENTS
    assert "nothing shows that it would do all the work" in done.words or "once the input was changed" in done.words


def test_fewer_threads_win_where_they_are_shown_to_do_all_the_work(simulator):
    simulator.environment["STRIDES"] = "1"
    (result,) = tuned(simulator, "largest_is_early").results
    assert threads(result["best"]) < ELEMENTS and not result["must_cover"]


def test_a_shape_that_is_off_by_rounding_is_shown_with_a_tolerance_that_admits_it(simulator):
    words = tuned(simulator, "centre_rows").words
    assert re.search(r"<<<\d+, \d+>>> took [^.]+\.\d+ µs, but its output differs by up to 0.5\.", words)
    assert "centre_rows<<<100, 128>>> took 4.800 µs, but its output differs by up to 1.2e-07." in words
    tolerance = re.search(r"give --tolerance (\S+)\.", words)[1]
    assert tuned(simulator, "centre_rows", "--tolerance", tolerance).results[0]["paste"] == "centre_rows<<<100, 128>>>"


def test_the_line_to_paste_keeps_the_stream(simulator):
    simulator.environment["STREAM"] = "1"
    assert simulator.on("tune", "needs_its_grid").results[0]["paste"] == "add_one<<<157, 256, 0, stream>>>"


@pytest.mark.parametrize("variables", [{}, {"ON_HOST": "1"}])
def test_a_shape_that_writes_past_the_array_is_rejected(simulator, variables):
    simulator.environment |= variables
    (result,) = simulator.on("tune", "has_no_bounds_check").results
    assert {threads(shape) for shape in result["tried"] if shape["same_output"]} == {ELEMENTS}
    assert result["best"] == result["original"] and result["paste"] is None


def test_a_launch_that_changes_nothing_is_refused(simulator):
    (result,) = simulator.on("tune", "changes_nothing").results
    assert "changes no byte" in result["refused"] and (result["best"], result["tried"]) == (None, [])


def test_the_search_goes_on_after_a_shape_crashes_or_hangs(simulator):
    done = simulator.on("tune", "fragile")
    (result,) = done.results
    failed = {shape["block"][0]: shape["outcome"] for shape in result["tried"] if shape["median_ns"] is None}
    assert failed == {192: "faulted", 384: "timed-out"}
    assert result["best"]["block"][0] == 256 and result["untried"] == 0
    assert "could not be checked with the output overwritten" in done.words
    assert done.stdout == "sum 40000\n" and set(simulator.runs) == {40000}


def test_after_a_crash_grids_at_least_as_large_are_not_tried(simulator):
    done = simulator.on("tune", "overruns_far")
    crashed = [threads(shape) for shape in done.results[0]["tried"] if shape["outcome"] == "faulted"]
    assert crashed == sorted(set(crashed), reverse=True) and "would have crashed too" in done.words


def test_output_that_varies_needs_a_tolerance_that_covers_it(simulator):
    assert "give --tolerance" in simulator.on("tune", "rounding").results[0]["refused"]
    assert "more than the tolerance" in simulator.on("tune", "rounding", "--tolerance", "1e-8").results[0]["refused"]
    (result,) = simulator.on("tune", "rounding", "--tolerance", "1e-4").results
    assert result["original_varies"] and result["best"]["block"][0] == 256
    assert all(shape["same_output"] == (threads(shape) >= ELEMENTS) for shape in result["tried"])


def test_a_lock_that_a_crash_left_behind_is_removed_before_the_next_rerun(simulator):
    script = f"mkdir lock && {' '.join(simulator.command('replays', 'fragile'))} && rmdir lock"
    done = simulator.measure("tune", "--", "sh", "-c", script)
    assert not (simulator.folder / "lock").exists()
    (result,) = done.results
    assert {shape["block"][0] for shape in result["tried"] if shape["median_ns"] is None} == {192, 384}
    assert result["best"]["block"][0] == 256 and result["untried"] == 0
    assert "rerun ended with status" not in done.words


def test_a_kernel_too_long_for_the_budget_is_refused(simulator):
    assert "--budget" in simulator.on("tune", "long_kernel").results[0]["refused"]


def test_progress_shows_on_a_terminal_only(simulator):
    assert "\r" not in simulator.on("tune", "needs_its_grid").stderr
    ours, theirs = pty.openpty()
    simulator.kerntime("tune", "--", *simulator.command("replays", "fragile"), stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while part := os.read(ours, 4096):
            shown += part
    assert b"\rkerntime: trying shapes in a rerun [#" in shown
