"""compare on the simulator. By default, sweep takes 50 µs, scale 10 and scale_fast 5."""

import json

import pytest
from live_harness import assert_refused


@pytest.fixture
def program(simulator):
    return " ".join(simulator.command("replays", "versions"))


def verdicts(done):
    return {result["kernel"]: result["verdict"] for result in done.results}


def test_a_program_is_the_same_as_itself(simulator, program):
    done = simulator.measure("compare", "--fail-on", "unsure", program, program)
    assert verdicts(done) == {"sweep": "same", "scale": "same", "scale_fast": "same"}
    assert all(result["reasons"] == [] and result["pairs"] >= 4 for result in done.results)
    assert done.report["paired"] and done.report["unpaired"] == []


@pytest.mark.parametrize(
    ("time", "flags", "verdict", "status"),
    [(50_200, [], "slower", 3), (48_200, [], "faster", 0), (50_200, ["--threshold", "5"], "same", 0)],
)
def test_the_ratio_is_b_over_a_and_the_gate_follows_the_threshold(simulator, program, time, flags, verdict, status):
    done = simulator.measure(
        "compare", "--fail-on", "slower", *flags, program, f"SWEEP={time} {program}", status=status
    )
    assert done.results[0]["verdict"] == verdict
    assert done.results[0]["ratio"] == pytest.approx((time + 800) / 50_000)


def test_a_range_pairs_a_renamed_kernel_and_what_is_left_is_listed(simulator, program):
    done = simulator.measure("compare", "--markdown", "table.md", program, f"RENAMED=1 EXTRA=1 BLOCK=32 {program}")
    first = done.results[0]
    assert (first["a"]["kernel"], first["b"]["kernel"]) == ("sweep", "sweep_tiled")
    assert first["reasons"] == ["shape: 8 blocks of 64 → 8 blocks of 32", "occupancy: 100% → 50%"]
    assert [(each["side"], each["kernel"]) for each in done.report["unpaired"]] == [("b", "extra")]
    table = [line for line in (simulator.folder / "table.md").read_text().splitlines() if line.startswith("|")]
    assert len(table) == 6 and {line.count("|") for line in table} == {9} and r"sweep\_tiled" in table[3]


def test_two_kernels_of_one_program(simulator, program):
    (result,) = simulator.measure("compare", "--kernel", "scale", "--against", "scale_fast", program).results
    assert (result["a"]["kernel"], result["b"]["kernel"], result["verdict"]) == ("scale", "scale_fast", "faster")
    assert result["ratio"] == pytest.approx(0.5)


def test_a_ranges_whole_gpu_time(simulator, program):
    (result,) = simulator.measure("compare", "--range", "solve", program, f"SWEEP=99200 {program}").results
    assert (result["range"], result["verdict"], result["replayed"]) == ("solve", "slower", False)
    assert result["ratio"] == pytest.approx(2)


def test_kernels_that_cannot_be_replayed_are_compared_in_place(simulator):
    command = " ".join(simulator.command("replays", "shared_with_a_thread"))
    done = simulator.measure("compare", command, command)
    assert verdicts(done) == {"bump": "same"} and "timed in place" in done.words
    assert done.stdout == "sum 40000\n" * 2


def test_launches_that_differ_in_length_are_compared_by_their_mean(simulator):
    command = " ".join(simulator.command("replays", "short_first_launch"))
    (result,) = simulator.measure("compare", command, f"LEVEL=300000 {command}").results
    assert result["ratio"] == pytest.approx((2800 + 8 * 300_800) / (2800 + 8 * 100_800))


def test_a_sweep_pairs_by_size_though_the_grids_have_halved(simulator):
    command = " ".join(simulator.command("replays", "sizes"))
    assert [each["verdict"] for each in simulator.measure("compare", command, f"EACH=2 {command}").results] == [
        "faster"
    ] * 4


def test_a_program_too_long_for_the_budget_runs_once(simulator):
    command = "echo 1 >> runs; " + " ".join(simulator.command("replays", "long_kernel"))
    done = simulator.measure("compare", command, command)
    assert verdicts(done) == {"count": "unsure"} and simulator.runs == [1, 1] and "Give --budget 3521" in done.words


def test_saved_results_compare_with_each_other_and_with_a_command(simulator, program):
    for name, time in {"old": 49_200, "new": 54_200}.items():
        simulator.environment["SWEEP"] = str(time)
        simulator.kerntime("bench", "--json", f"{name}.json", "--", *program.split())
    for other in ["new.json", program]:
        done = simulator.measure("compare", "old.json", other)
        assert verdicts(done) == {"sweep": "slower", "scale": "same", "scale_fast": "same"}
        assert done.report["paired"] is False and ", unpaired" in done.stdout + done.stderr


def test_a_command_that_fails_gives_its_status(simulator, program):
    done = simulator.kerntime("compare", program, f"STATUS=5 {program}")
    assert done.returncode == 5 and "ended with status 5" in done.stderr


def test_a_gate_with_nothing_to_judge_does_not_pass(simulator):
    done = simulator.measure("compare", "--fail-on", "slower", "true", "true", status=2)
    assert "nothing was compared" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give two commands"),
        (["true"], "give two commands"),
        (["./old", "1000", "./new", "1000"], "each in quotes"),
        (["true", "./absent"], "cannot run ./absent"),
        (["true", " "], "is empty"),
        (["--fail-on", "error", "true", "true"], "--fail-on"),
        (["--range", "[", "true", "true"], "--range [ is not a regular expression"),
        (["absent.json", "true"], "cannot read absent.json: No such file"),
    ],
)
def test_bad_input_gets_one_line(simulator, arguments, words):
    assert_refused(simulator.kerntime("compare", *arguments), words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"schema": 1, "resul', "not complete JSON"),
        (json.dumps({"schema": 1, "findings": []}), "does not hold the results of kerntime bench"),
        (json.dumps({"schema": 2, "results": []}), "its schema is 2"),
        (json.dumps({"schema": 1, "results": [{"kernel": "k", "median_ns": "soon"}]}), 'median_ns cannot be "soon"'),
        (json.dumps({"schema": 1, "results": [{"kernel": "k", "median_ns": -4}]}), "median_ns cannot be -4"),
    ],
)
def test_a_damaged_file_of_results_is_refused(simulator, text, words):
    (simulator.folder / "old.json").write_text(text)
    assert_refused(simulator.kerntime("compare", "old.json", "old.json"), words)
