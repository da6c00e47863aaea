"""Where the time went, on recordings made on a real GPU."""

import programs
import pytest

EVERY_KIND = programs.EXAMPLES_WITH_LINES + programs.TIMERS + programs.SCRIPTS


def share(account, cost):
    return account[f"{cost}_ns"] / sum(account.values())


@pytest.mark.parametrize("program", EVERY_KIND, ids=str)
def test_each_account_adds_up_and_the_lines_hold_the_gpus_work(report, program):
    found = report(program.name)
    totals = [(timer["account"], timer["reading_ns"]) for timer in found["timers"] if timer["account"]]
    totals += [(steps["account"], steps["median_ns"]) for steps in [found["steps"]] if steps]
    if use := found["summary"]["gpu_time"]:
        totals.append((found["account"], sum(use.values())))
        assert 0 <= use["busy_ns"] - found["account"]["kernels_ns"] <= found["account"]["copies_ns"]
        assert sum(line["idle_ns"] for line in found["lines"]) <= sum(use.values()) - use["busy_ns"]
        assert sum(line["gpu_ns"] for line in found["lines"]) >= 0.99 * use["busy_ns"]
    for account, total in totals:
        assert sum(account.values()) == total and min(account.values()) >= 0


@pytest.mark.parametrize(
    ("name", "rounds", "bound", "line"),
    [
        ("allocation_in_loop", 200, "allocation", 29),
        ("batch_of_one_latency", 500, "launching", 13),
        ("gain_of_the_last_wait", 40, "gpu", 9),
        ("item_in_a_timed_loop", 40, "waiting", 14),
        ("recompile_every_step", 7, "compiling", 10),
        ("short_launch_bound_timer", 8, "launching", 25),
        ("slow_dataset_under_lightning", 60, "input", 31),
        ("thrust_copy_for_each_record", 20_000, "copies", 16),
    ],
)
def test_the_step_is_found_with_what_bounds_it_and_where(report, printed, name, rounds, bound, line):
    steps = report(name)["steps"]
    assert (steps["count"] + steps["set_apart"] + 1, steps["bound"], steps["place"]["line"]) == (rounds, bound, line)
    assert share(steps["account"], "other") < 0.05
    assert printed(name).startswith(steps["message"][:40]) == (steps["total_ns"] >= 20e6)


def test_logging_now_and_then_is_not_taken_for_the_step(report):
    assert report("progress_bar_with_occasional_loss")["steps"]["count"] > 130


def test_a_program_with_no_loop_has_no_step(report):
    assert report("q2_replace")["steps"] is None


def test_a_timer_says_what_it_mostly_measured(report):
    pageable, _ = report("pageable_copy_fills_timer")["timers"]
    assert "mostly measured copies" in pageable["message"] and share(pageable["account"], "copies") > 0.9
    allocating, reusing = report("allocation_in_loop")["timers"]
    assert "largest part is allocation" in allocating["message"] and share(reusing["account"], "allocation") < 0.05


def test_events_get_the_account_of_the_time_between_them_on_the_gpu(report):
    (timer,) = report("many_long_launches_between_events")["timers"]
    assert share(timer["account"], "kernels") > 0.95 and timer["message"] is None


def test_copies_are_listed_by_line_with_their_memory(report, text_of):
    rows = [
        tuple(map(each.get, ["line", "direction", "memory", "count", "bytes"]))
        for each in report("pageable_copy_fills_timer")["copies"]
    ]
    assert rows[:2] == [(30, "download", "pageable", 1, 1 << 26), (33, "download", "pinned", 1, 1 << 26)]
    assert "download pinned 1 67.1 MB" in text_of("pageable_copy_fills_timer", "--all")


def test_lines_and_operators_have_their_launches(report):
    found = report("gain_of_the_last_wait")
    assert {each["line"]: each["launches"] for each in found["lines"] if each["launches"]} == {5: 1, 6: 2, 9: 80}
    assert (found["operators"][0]["name"], found["operators"][0]["launches"]) == ("aten::matmul", 41)


def test_a_packages_lines_and_the_modules_have_their_own_launches(report):
    found = report("batch_of_one_latency")  # ResNet-18: 8 blocks, with 20 normalisations in all
    by_line = {each["line"]: each["launches"] for each in found["lines"][0]["packages"]}
    assert by_line[93] == by_line[97] == 8 * 500
    modules = {each["name"]: each for each in found["modules"]}
    assert modules["_BatchNorm"]["launches"] == 20 * 501
    assert sum(each["own_ns"] for each in modules.values()) == modules["ResNet"]["gpu_ns"]


def test_the_tables_fit_100_columns_and_all_gives_the_rest(printed):
    brief, full = printed("batch_of_one_latency"), printed("batch_of_one_latency", "--all")
    assert max(len(line) for line in brief.splitlines() if line.startswith("  ")) <= 100
    assert len(brief.splitlines()) < 50 and "which --all lists" in brief
    assert "idle: launching" in full and full.count("aten::") > 15
