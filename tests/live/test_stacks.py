"""Each call gets its own exact stack, though stacks are cached, and is named as well as the binary allows."""

from itertools import groupby, takewhile

import pytest
from live_harness import marked

FRAMES_OF_LAUNCHES = """
    SELECT c.id, k.grid_x, s.function, s.line FROM kernel_list k
    JOIN call_list c ON (c.process, c.id) = (k.process, k.call)
    JOIN stack_list s ON (s.process, s.stack) = (c.process, c.stack)
    ORDER BY c.id, s.depth"""


def paths(lab, scenario):
    """For each launch, its grid's width and the functions between it and the scenario."""
    rows = lab.run("stacks", scenario).query(FRAMES_OF_LAUNCHES)
    return [
        (width, list(takewhile(lambda function: function != scenario, (frame[2] for frame in frames))))
        for (_, width), frames in groupby(rows, key=lambda row: row[:2])
    ]


def test_two_callers_at_equal_depth_are_told_apart(lab):
    assert paths(lab, "two_callers") == [(1, ["leaf", "shared", "left"]), (2, ["leaf", "shared", "right"])] * 3


def test_two_lines_of_one_caller_are_told_apart(lab):
    rows = lab.run("stacks", "two_lines").query(FRAMES_OF_LAUNCHES)
    lines = [("stacks.cpp", line) for _, _, function, line in rows if function == "two_lines"]
    assert lines == [marked("stacks", "first_line"), marked("stacks", "second_line")] * 3


def test_recursion_gives_one_frame_for_each_level(lab):
    assert paths(lab, "recursion") == [(n, ["leaf"] + ["descend"] * n) for n in (1, 2, 3, 20, 3, 2, 1, 20)]


def test_a_very_deep_stack_keeps_its_innermost_frames(lab):
    ((_, functions),) = paths(lab, "very_deep")
    assert functions[:50] == ["leaf"] + ["descend"] * 49


KNOWN_LIMIT = pytest.mark.xfail(strict=True, reason="the depth of recursion through alloca: see stack_cache.hpp")


@pytest.mark.parametrize(
    ("scenario", "extra_frame"),
    [("alloca_or_detour", "detour"), pytest.param("alloca_or_recursion", "padded", marks=KNOWN_LIMIT)],
)
def test_stale_return_addresses_inside_an_alloca_are_not_taken_for_frames(lab, scenario, extra_frame):
    seen = {(width, *functions) for width, functions in paths(lab, scenario)}
    assert seen == {(1, "leaf", "padded"), (2, "leaf", "padded", extra_frame)}


MISTAKES = [
    ("timer_without_wait", "timer-misses-gpu-work", "early_stop"),
    ("needless_wait", "redundant-sync", "needless_wait"),
]


@pytest.mark.parametrize(("scenario", "rule", "mark"), MISTAKES)
def test_with_line_tables_a_finding_shows_its_source_line(lab, scenario, rule, mark):
    run = lab.run("timed", scenario)
    file, line = marked("timed", mark)
    heading, source = run.text.splitlines()[:2]
    assert run.places(rule) == [(file, line)]
    assert heading.startswith(f"{file}:{line}: ")
    assert heading.endswith(f"[{rule}]")
    assert source.endswith(f"// @{mark}")
    assert "no-line-tables" not in run.notes


@pytest.mark.parametrize(("scenario", "rule"), [mistake[:2] for mistake in MISTAKES])
@pytest.mark.parametrize("program", ["timed_without_lines", "timed_stripped"])
def test_without_line_tables_the_verdict_is_the_same_and_g_is_advised(lab, program, scenario, rule):
    run = lab.run(program, scenario)
    assert [(finding["rule"], finding["file"], finding["line"]) for finding in run.findings] == [(rule, None, None)]
    assert "-g" in run.notes["no-line-tables"]


@pytest.mark.parametrize("program", ["timed", "timed_without_lines", "timed_stripped"])
def test_a_right_program_is_clean_however_it_was_built(lab, program):
    run = lab.run(program, "right")
    assert run.findings == []
    assert "no problems found" in run.text


def test_without_line_tables_a_call_is_named_by_its_function(lab):
    (finding,) = lab.run("timed_without_lines", "needless_wait").findings
    assert "cuCtxSynchronize in" in finding["place"]
    assert "needless_wait" in finding["place"]


def test_a_function_that_the_compiler_split_is_not_its_own_caller(lab):
    rows = lab.record(lab.built / "split_function").query(FRAMES_OF_LAUNCHES)
    lines = [line for call, _, _, line in rows if call == rows[0][0] and line]
    assert [("split_function.cpp", line) for line in lines[:2]] == [
        marked("split_function", "launch"),
        marked("split_function", "caller"),
    ]
