"""What compare sees beyond the times of paired kernels: the total, and the outputs."""

import json

import pytest


@pytest.fixture
def compared(simulator):
    def run(scenario, *flags, status=0, new="NEW=1"):
        command = " ".join(simulator.command("changes", scenario))
        return simulator.measure("compare", "--fail-on", "slower", *flags, command, f"{new} {command}", status=status)

    return run


def save(simulator, name, scenario, *flags, **variables):
    settings = [f"{key}={value}" for key, value in variables.items()]
    simulator.kerntime("bench", "--json", name, *flags, "--", "env", *settings, *simulator.command("changes", scenario))


def as_first_released(path):
    saved = json.loads(path.read_text())
    del saved["kernel_pattern"], saved["left_out_ns"]
    for row in saved["results"]:
        del row["total_ns"], row["share"], row["varies"], row["operator"]
    path.write_text(json.dumps(saved))


REGRESSIONS = {"renamed": 80_800 / 10_800, "split": 91_600 / 20_800, "more_often": 41 / 3}


@pytest.mark.parametrize("scenario", REGRESSIONS)
def test_the_gate_fails_on_the_total_though_no_paired_kernel_is_slower(compared, scenario):
    done = compared(scenario, status=3)
    assert "slower" not in [each["verdict"] for each in done.results]
    assert (done.report["total"]["verdict"], done.report["total"]["ratio"]) == (
        "slower",
        pytest.approx(REGRESSIONS[scenario]),
    )
    assert [line.split()[:2] for line in done.stderr.splitlines() if "slower" in line][0] == ["total", "slower"]


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("scenario", REGRESSIONS)
def test_so_it_does_for_saved_results(simulator, scenario, released):
    save(simulator, "old.json", scenario)
    save(simulator, "new.json", scenario, NEW=1)
    for name in ["old.json", "new.json"] if released else []:
        as_first_released(simulator.folder / name)
    total = simulator.measure("compare", "--fail-on", "slower", "old.json", "new.json", status=3).report["total"]
    assert total["ratio"] == pytest.approx(REGRESSIONS[scenario])
    assert simulator.measure("compare", "--fail-on", "unsure", "new.json", "new.json").report["total"]["ratio"] == 1


def test_the_total_holds_only_the_kernels_that_were_asked_for(compared):
    assert compared("more_often", "--kernel", "other").report["total"]["verdict"] == "same"


def test_kernels_that_were_left_out_of_a_file_are_no_regression(simulator):
    save(simulator, "old.json", "more_often", "--kernel", "other")
    arguments = ["compare", "--fail-on", "slower", "old.json", " ".join(simulator.command("changes", "more_often"))]
    assert simulator.measure(*arguments).report["total"]["verdict"] == "same"
    as_first_released(simulator.folder / "old.json")
    done = simulator.measure(*arguments)
    assert done.report["total"]["verdict"] == "unsure" and "Save them again" in done.words


def test_half_the_work_differs_and_fails_the_gate(compared):
    done = compared("half_the_work", "--markdown", "-", status=3)
    (result,) = done.results
    assert (result["verdict"], result["same_output"], done.report["total"]["verdict"]) == ("differs", False, "differs")
    assert result["largest_error"] == pytest.approx(1.998) and "output differs by up to 2" in done.words


@pytest.mark.parametrize(("new", "verdict"), [("0", "faster"), ("1", "differs")])
def test_an_earlier_kernels_result_in_the_output_hides_nothing(simulator, new, verdict):
    simulator.environment["NEW"] = new
    command = " ".join(simulator.command("changes", "two_in_one_buffer"))
    done = simulator.measure("compare", "--kernel", "naive", "--against", "tiled", command)
    assert (done.results[0]["verdict"], done.results[0]["same_output"]) == (verdict, verdict == "faster")
    assert done.report["total"] is None


def test_rounding_is_the_same_output_unless_the_tolerance_is_tighter(compared):
    (result,) = compared("rounds_otherwise").results
    assert (result["verdict"], result["same_output"]) == ("faster", True)
    assert result["largest_error"] == pytest.approx(1.2e-7, rel=0.01)
    assert compared("rounds_otherwise", "--tolerance", "0", status=3).results[0]["verdict"] == "differs"


@pytest.mark.parametrize(("mean", "verdict"), [(10, "faster"), (12, "differs")])
def test_b_may_differ_from_a_as_a_does_from_itself(compared, mean, verdict):
    done = compared("noisy", new=f"NEW=1 MEAN={mean}", status=3 if verdict == "differs" else 0)
    assert done.results[0]["verdict"] == verdict and ("A's own change" in done.words) == (mean == 10)


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("other_input", "given different inputs"),
        ("other_argument", "given different inputs"),
        ("in_two_steps", "a step on the way"),
        ("block_sums", "a step on the way"),
        ("crashes_on_zeros", "crashed or hung with one of its arrays set to zero"),
    ],
)
def test_outputs_that_may_rightly_differ_are_not_compared_and_that_is_said(compared, scenario, words):
    done = compared(scenario, status=3 if scenario == "in_two_steps" else 0)
    (result,) = done.results
    assert (result["verdict"], result["same_output"], result["replayed"]) == ("same", None, True)
    assert words in result["output"] and words in done.words


def test_a_saved_pattern_is_not_trusted_to_be_sound(simulator):
    save(simulator, "old.json", "split")
    saved = json.loads((simulator.folder / "old.json").read_text())
    for pattern, status in [("(" * 200_000, 0), ("(", 2), (7, 2)]:
        (simulator.folder / "odd.JSON").write_text(json.dumps(saved | {"kernel_pattern": pattern}))
        done = simulator.kerntime("compare", "odd.JSON", "old.json")
        assert done.returncode == status and ("kernel_pattern" in done.stderr) == (status == 2)
