"""--try-fixes reruns a program with its fixes made, measures them, and takes back one that changes the output."""

import re

import pytest
from programs import ROOT, Program

TRIALS = Program("trials", ROOT / "tests/gpu/programs/trials.cu", ("-g", "-arch=native"))
PROGRAMS = [
    TRIALS,
    Program("remedies", ROOT / "bench/remedies.cu", ("-g", "-O2", "-arch=native")),
    Program("fp32_products", ROOT / "tests/gpu/programs/fp32_products.cu", ("-g",)),
]
TRY = ("--try-fixes",)


def line_of(comment):
    (number,) = [n for n, line in enumerate(TRIALS.source.read_text().splitlines(), 1) if f"// {comment}" in line]
    return number


def with_rule(findings, rule):
    return {finding["line"]: finding for finding in findings if finding["rule"] == rule}


def milliseconds_before_and_after(trial):
    (line,) = [line for line in trial["lines"] if "took" in line["before"]]
    return [float(re.search(r"took ([\d.]+) ms", line[when])[1]) for when in ("before", "after")]


def test_skipping_the_wait_after_each_launch_gains_time_with_the_same_output(run, built):
    done = run(built / TRIALS.name, "tiny_launches", options=TRY)
    trial = done.report["trial"]
    assert done.returncode == 0 and done.stdout.count("result: 20000\n") == 1
    assert trial["same_output"] is True and trial["withdrawn"] == [], done.stderr
    finding = with_rule(done.report["findings"], "redundant-sync")[line_of("the wait in the loop")]
    assert finding["measured_gain_ns"] > 0 and finding["predicted_gain_ns"] > 0
    assert with_rule(done.report["findings"], "redundant-sync")[line_of("the wait that costs")]["severity"] == "note"
    assert finding["measured_gain_ns"] == trial["gain_ns"], "beside a note, it needs no runs of its own"
    assert trial["after_ns"] < trial["before_ns"]
    before, after = milliseconds_before_and_after(trial)
    assert after < 0.8 * before
    assert len(re.findall(r"took [\d.]+ ms", done.stderr)) >= 2, done.stderr


def test_a_wrong_timer_reads_far_more_once_it_waits(run, built):
    done = run(built / TRIALS.name, "wrong_timer", options=TRY)
    assert list(with_rule(done.report["findings"], "timer-misses-gpu-work")) == [line_of("the early read")]
    assert done.report["trial"]["same_output"] is True, done.stderr
    before, after = milliseconds_before_and_after(done.report["trial"])
    assert after > max(10, 10 * before)


def test_every_run_gets_the_same_input_and_the_file_ends_up_right(run, built, tmp_path):
    numbers, path = range(1, 101), tmp_path / "sum.txt"
    done = run(built / TRIALS.name, "sum_of_input", path, options=TRY, input="".join(f"{n}\n" for n in numbers))
    assert (done.returncode, done.stdout) == (0, "result: 5050\n")
    assert path.read_text() == "5050\n"
    assert done.report["trial"]["same_output"] is True, done.stderr
    finding = with_rule(done.report["findings"], "redundant-sync")[line_of("the wait after each number")]
    assert finding["measured_gain_ns"] is not None


def test_only_the_wait_whose_removal_changes_the_output_is_withdrawn(run, built):
    done = run(built / TRIALS.name, "unseen_clock", options=TRY)
    assert (done.returncode, done.stdout) == (0, "the kernel had ended\nresult: 3\n")
    withdrawn = with_rule(done.report["trial"]["withdrawn"], "redundant-sync")
    assert list(withdrawn) == [line_of("the observed wait")], done.stderr
    assert list(with_rule(done.report["findings"], "redundant-sync")) == [line_of("the harmless wait")], done.stderr


@pytest.mark.parametrize(
    ("scenario", "rule"),
    [
        ("a_launch_for_each_row", "launch-bound"),
        ("uploads", "pageable-copy"),
        ("pinned_buffer_in_each_round", "setup-in-loop"),
        ("managed_inputs", "managed-page-faults"),
        ("memset_in_the_default_stream", "default-stream-serialises"),
    ],
)
def test_a_remedy_gains_time_with_the_same_output(run, built, scenario, rule):
    done = run(built / "remedies", scenario, options=TRY)
    (finding,) = with_rule(done.report["findings"], rule).values()
    assert done.report["trial"]["same_output"] is True and finding["measured_gain_ns"] > 0, done.stderr


def test_tf32_comes_with_its_error_and_stays_out_of_the_total(run, built):
    done = run(built / "fp32_products", options=TRY)
    (finding,) = with_rule(done.report["findings"], "tensor-cores-unused").values()
    assert finding["measured_gain_ns"] > 0 and 0 < finding["largest_change"] < 1e-2
    assert done.report["trial"]["gain_ns"] is None
