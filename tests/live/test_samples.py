"""Samples of the host, which name the line that keeps the GPU waiting."""

import json
import re
import sys

import pytest
import pythons
from live_harness import marked, place

BUILDS = ["host_work", "host_work_optimised", "host_work_with_frame_pointers"]
NEXT_CALL = "gpu.hpp"

LOOP = """
import torch
for _ in range(14):
    prepare()
    x = torch.Tensor(100)
    x @ x
x.item()
"""


def starved(run):
    if "no-samples" in run.notes:
        pytest.skip(run.notes["no-samples"])
    return run.places("gpu-starved")


def run_loop(lab, module, python=sys.executable, name="données"):
    (lab.folder / f"{name}.py").write_text(module, encoding="utf-8")
    (lab.folder / "train.py").write_text(f"from {name} import prepare" + LOOP, encoding="utf-8")
    run = pythons.add_packages(lab).record(python, "train.py")
    assert run.status == 0, run.text
    return run


@pytest.mark.parametrize("program", BUILDS)
@pytest.mark.parametrize("scenario", ["computes", "sleeps", "spins"])
def test_the_slow_line_of_native_code_is_named(lab, program, scenario):
    run = lab.run(program, scenario)
    line = marked("host_work", scenario)
    assert starved(run) == [line], run.text
    assert place(run.report["steps"]["place"]) == place(run.report["lines"][0]) == line
    assert place(run.findings[0]["stack"][1]) == marked("host_work", "prepares")


def test_time_that_is_spread_over_a_function_goes_to_the_line_that_calls_it(lab):
    assert starved(lab.run("host_work", "spread")) == [marked("host_work", "prepares")]


def test_without_lines_the_function_is_named(lab):
    assert [each["function"] for each in lab.run("host_work_without_lines", "sleeps").findings] == ["read_input"]


def test_a_thread_that_takes_over_a_log_is_sampled(lab):
    assert starved(lab.run("host_work", "on_threads")) == [marked("host_work", "sleeps")]


def test_no_sleep_is_cut_short(lab):
    assert lab.run_unharmed("host_work", "sleeps_in_full").summary["host_samples"] > 0


def test_the_lines_hold_the_same_idle_time_with_samples(lab):
    run = lab.run("host_work", "sleeps")
    idle = sum(run.report["account"].values()) - sum(run.report["account"][f"{x}_ns"] for x in ("kernels", "recorder"))
    assert sum(line["idle_ns"] for line in run.report["lines"]) == idle
    assert json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)["lines"] == run.report["lines"]


def test_samples_can_be_turned_off(lab):
    run = lab.run("host_work", "sleeps", flags=["--no-samples"])
    assert run.summary["host_samples"] == 0 and starved(run)[0][0] == NEXT_CALL


@pytest.mark.parametrize(("refusal", "call"), [("no_perf", "perf_event_open"), ("no_reading", "process_vm_readv")])
def test_where_sampling_is_not_permitted_it_says_so_and_gives_the_rest(lab, refusal, call):
    command = [lab.executable, "run", "--json", "run.json", "--", *lab.command("host_work", "computes")]
    assert lab.execute([lab.built / "host_work", refusal, *command]).returncode == 0
    report = json.loads((lab.folder / "run.json").read_text())
    assert [(each["rule"], place(each)[0]) for each in report["findings"]] == [("gpu-starved", NEXT_CALL)]
    assert [(note["kind"], call in note["message"]) for note in report["notes"]] == [("no-samples", True)]
    assert report["summary"]["complete"]


@pytest.mark.parametrize("where", [NEXT_CALL, "read_input"])
def test_a_suppression_may_name_the_slow_line_or_the_call_after_it(lab, where):
    (lab.folder / "accepted").write_text(f"gpu-starved {where}\n")
    run = lab.run("host_work", "sleeps", flags=["--suppress", "accepted"])
    assert run.findings == [] and len(run.report["suppressed"]) == 1


def test_the_timeline_has_the_samples_between_the_calls(lab):
    lab.run("host_work", "sleeps", flags=["--perfetto", "trace.json"])
    events = json.loads((lab.folder / "trace.json").read_text())["traceEvents"]
    samples, calls = ([each for each in events if each.get("cat") == kind] for kind in ("sample", "submission"))
    assert sum(each["dur"] for each in samples if each["name"] == "read_input") > 29 * 40_000 / 2
    assert not [a for a in samples for b in calls if a["ts"] < b["ts"] + b["dur"] / 2 < a["ts"] + a["dur"]]


BUSY = """import time
class Pixel:
    def __init__(self, value):
        self.value = abs(value)
def pixels(until):
    while time.process_time() < until: yield sum(Pixel(i).value for i in range(200))
def prepare():
    time.sleep(0.005)
    list(pixels(time.process_time() + 0.09))
"""


@pytest.mark.parametrize("version", pythons.ALL)
def test_python_is_followed_through_generators_and_constructors_as_it_runs(lab, version):
    run = run_loop(lab, BUSY, pythons.ALL[version])
    assert starved(run) == [("données.py", 6)], run.text
    assert [(each["function"], each["line"]) for each in run.findings[0]["stack"][-2:]] == [
        ("prepare", 9),
        ("<module>", 4),
    ]


def test_a_wait_inside_a_package_is_named_under_the_users_line(lab):
    module = """import queue, contextlib
def prepare():
    with contextlib.suppress(queue.Empty):
        queue.Queue().get(timeout=0.09)
"""
    run = run_loop(lab, module)
    assert starved(run) == [("données.py", 4)]
    assert "mostly in get (queue.py)" in run.findings[0]["detail"]
    assert run.report["lines"][0]["packages"][0]["function"].endswith("get") and re.search(
        r"in queue.py:\d+ +(Queue.)?get", run.text
    )


def test_a_sampled_line_is_kept_without_its_strings(lab):
    module = """import time
def log_in(*arguments): time.sleep(0.09)
def prepare():
    log_in("hunter\\"2", 'sesame', 7, '''mellon
    ''')
"""
    run = run_loop(lab, module)
    assert run.findings[0]["stack"][1]["line"] == 4
    assert run.query("SELECT value FROM texts WHERE value LIKE '    log_in%'") == [
        ('    log_in("...", "...", 7, "..."',)
    ]
    assert not re.search(b"hunter|sesame|mellon", run.recording.read_bytes())


def test_a_sampled_line_inside_a_string_is_not_kept(lab):
    module = """import time
def prepare():
    return f'''
        -u admin:sesame {time.sleep(0.09)}
    '''  # mellon
"""
    run = run_loop(lab, module)
    assert starved(run)[0][0] == "données.py"
    assert not re.search(b"sesame|mellon", run.recording.read_bytes() + run.text.encode())


def test_a_line_with_many_callers_has_the_time_of_them_all(lab):
    run = run_loop(lab, "import time\ndef read():\n    time.sleep(0.018)\ndef prepare():\n" + "    read()\n" * 5)
    assert starved(run) == [("données.py", 3)] == [place(run.report["steps"]["place"])]


def test_the_headline_names_what_is_slow_in_the_usual_step(lab):
    module = """import itertools, time
steps = itertools.count()
def prepare():
    time.sleep(0.03)
    if next(steps) % 6 == 4: time.sleep(0.3)
"""
    steps = run_loop(lab, module).report["steps"]
    assert place(steps["place"]) == ("données.py", 4)


def test_a_line_with_a_generator_is_listed_once(lab):
    module = """import time
def prepare():
    return time.sleep(0.04), list(time.sleep(0.04) for _ in range(1))
"""
    assert [place(line) for line in run_loop(lab, module).report["lines"]].count(("données.py", 3)) == 1


def test_a_file_that_only_samples_saw_may_change_during_the_run(lab):
    run = run_loop(lab, "import time\ndef prepare():\n    time.sleep(0.09)\n    open(__file__, 'a').write('#')\n")
    assert starved(run) == [("données.py", 3)] and run.findings[0]["source"] is None
    assert run.summary["complete"]


def test_two_recordings_are_compared_by_the_lines_of_their_calls(lab):
    lab.run("host_work", "sleeps").recording.rename(lab.folder / "a.kt")
    lab.run("host_work", "sleeps", flags=["--no-samples"])
    assert "host_work.cpp" not in lab.kerntime("compare", "a.kt", "run.kt", "--json", "-").stdout
