"""compare on two recordings that a real GPU made, and on other profilers' traces."""

import gzip
import json
import shutil
import subprocess

import pytest
from programs import RECORDINGS

TWICE_RECORDED = sorted(path.name.removesuffix(".plain.kt") for path in RECORDINGS.glob("*.plain.kt"))
STEADY = RECORDINGS / "many_steps_keep_gpu_busy.kt"
SAVED = json.dumps({"schema": 1, "results": [{"kernel": "traceEvents", "median_ns": 900, "samples": 50}]})


@pytest.fixture
def compare(kerntime, tmp_path):
    def run(*arguments):
        command = [kerntime, "compare", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, timeout=60)

    return run


@pytest.fixture
def changes(compare):
    def read(*arguments):
        done = compare(*arguments, "--json", "-")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return read


def claims(found):
    parts = [found["total"], *found["causes"], *found["lines"]]
    return [part for part in parts if part["verdict"] in ("slower", "faster")]


def pytorch_trace(backward):
    """Thirty steps of two kernels. Times are microseconds."""
    events, now = [], 3000

    def add(category, name, start, length, **args):
        events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length, "args": args}
        )

    for _ in range(30):
        for name, length in [("forward", 1000), ("backward", backward)]:
            call = len(events) + 1
            add("user_annotation", f"<{name}>", call * 10 - 2, 10)
            add("cpu_op", "aten::mm", call * 10 - 1, 8)
            add("cuda_runtime", "cudaLaunchKernel", call * 10, 5, correlation=call)
            add("kernel", name, now, length, correlation=call, stream=7, device=0, grid=[999, 1, 1], block=[256, 1, 1])
            now += length + 1
    return json.dumps({"schemaVersion": 1, "traceEvents": events})


@pytest.mark.parametrize("name", TWICE_RECORDED)
def test_two_runs_of_one_program_claim_no_change(changes, recording, name):
    assert claims(changes(recording(name), recording(f"{name}.plain"))) == []


@pytest.mark.parametrize("name", ["many_steps_keep_gpu_busy", "loader_hidden_behind_kernels", "frames_until_deadline"])
def test_two_runs_of_a_gpu_bound_loop_are_the_same(changes, recording, name):
    total = changes(recording(name), recording(f"{name}.plain"))["total"]
    assert (total["verdict"], total["per"]) == ("same", "step") and total["ci"][0] < total["ratio"] < total["ci"][1]


def test_a_host_that_was_half_as_slow_again_is_shown_but_not_blamed(changes, recording):
    found = changes(recording("host_derives_key_for_each_block"), recording("host_derives_key_for_each_block.plain"))
    assert found["total"]["ratio"] > 1.45 and found["total"]["verdict"] == "unsure"
    assert found["causes"][0]["cause"] == "host" and "host work" in found["reason"]


def test_a_step_that_is_three_percent_slower_fails_the_gate_and_names_its_line(compare, tmp_path):
    (tmp_path / "old.json").write_text(pytorch_trace(2000))
    (tmp_path / "new.json").write_text(pytorch_trace(2090))
    done = compare("old.json", "new.json", "--fail-on", "slower", "--json", "out.json", "--markdown", "out.md")
    assert (done.returncode, done.stderr) == (3, "") and "Step: slower, +3.0%" in done.stdout
    assert done.stdout.index("Step:") < done.stdout.index("Causes") < done.stdout.index("Lines")
    found = json.loads((tmp_path / "out.json").read_text())
    assert (found["causes"][0]["cause"], found["lines"][0]["gpu_change_ns"]) == ("kernels", 90_000)
    assert r"| \<backward\> |  | **slower** | +90.0 µs |" in (tmp_path / "out.md").read_text()
    assert compare("old.json", "new.json", "--fail-on", "unsure", "--threshold", "5").returncode == 0
    assert compare("new.json", "old.json", "--fail-on", "unsure").returncode == 0


def test_lines_pair_across_an_edit_and_runs_without_steps_are_unsure(compare, changes, recording):
    sides = recording("q2_replace"), recording("q2_replace_fixed")
    found = changes(*sides)
    assert (found["doubt"], found["total"]["per"], found["total"]["ci"], claims(found)) == ("no-steps", "run", None, [])
    assert {(line["a"]["line"], line["b"]["line"]) for line in found["lines"][:2]} == {(23, 25), (31, 33)}
    assert [compare(*sides, "--fail-on", level).returncode for level in ("slower", "unsure")] == [0, 3]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("wait_after_every_time_step", "managed_sweeps_wait_each_time"),
        ("many_steps_keep_gpu_busy.plain", "many_long_launches_between_events.plain"),
    ],
)
def test_the_steps_of_two_programs_are_not_compared(changes, recording, a, b):
    found = changes(recording(a), recording(b))
    assert (found["doubt"], claims(found)) == ("different-code", [])


def test_different_gpus_are_noted(changes, recording):
    found = changes(recording("ring_automaton_steps"), recording("ring_automaton_steps.plain"))
    assert [note["kind"] for note in found["notes"]] == ["different-gpus"]


def test_pytorch_traces_are_told_from_saved_results_by_their_content(changes, tmp_path):
    (tmp_path / "old.json").write_text(pytorch_trace(2000))
    (tmp_path / "new.json.gz").write_bytes(gzip.compress(pytorch_trace(2300).encode()))
    (tmp_path / "saved.json").write_text(SAVED)
    assert changes("old.json", "new.json.gz")["total"]["verdict"] == "slower"
    assert [each["kernel"] for each in changes("saved.json", "saved.json")["results"]] == ["traceEvents"]


def test_a_command_that_ends_in_the_name_of_a_trace_is_no_recording(compare):
    for command in ["./program data.gz", "./program<data.gz"]:
        assert f"but {command} is not" in compare(STEADY, command).stderr


def test_a_folder_is_a_side(changes, tmp_path):
    (tmp_path / "job").mkdir()
    shutil.copy(STEADY, tmp_path / "job")
    assert changes("job", STEADY)["total"]["verdict"] == "same"


def test_a_gate_does_not_pass_a_run_without_gpu_work_or_one_that_crashed(compare, changes, recording, tmp_path):
    event = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 1, "dur": 5}
    (tmp_path / "cpu.json").write_text(json.dumps({"traceEvents": [event]}))
    assert changes("cpu.json", STEADY)["total"] is None
    for side, words in [("cpu.json", "nothing was compared"), (recording("kernel_fault_ignored"), "cannot pass")]:
        done = compare(STEADY, side, "--fail-on", "slower")
        assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give two recordings"),
        ([STEADY, STEADY], "give two recordings"),
        (["true"], "is a recording, but true is not"),
        (["saved.json"], "saved.json holds saved results"),
        (["absent.kt"], "cannot read absent.kt: No such file"),
        (["absent.json"], "cannot read absent.json: No such file"),
        (["empty.kt"], "empty.kt is empty"),
        (["empty.kt", "--json", "empty.kt"], "empty.kt"),
        ([STEADY, "--kernel", "k"], "--kernel does not apply"),
        ([STEADY, "--kernel", "k", "--against", "j"], "--against does not apply"),
        ([STEADY, "--kernel", "k", "--flops", "9"], "--flops does not apply"),
        ([STEADY, "--range", "r"], "--range does not apply"),
        ([STEADY, "--tolerance", "0"], "--tolerance does not apply"),
        ([STEADY, "--budget", "60"], "--budget does not apply"),
        ([STEADY, "--warm"], "--warm does not apply"),
        ([STEADY, "--counters"], "--counters does not apply"),
        ([STEADY, "--html", "out.html"], "--html does not apply"),
    ],
)
def test_what_makes_no_sense_for_recordings_gets_one_line(compare, tmp_path, arguments, words):
    (tmp_path / "saved.json").write_text(SAVED)
    (tmp_path / "empty.kt").touch()
    done = compare(STEADY, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and words in done.stderr
