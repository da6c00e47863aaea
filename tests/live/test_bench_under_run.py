"""The libraries, in a program that kerntime run records. An empty kernel takes 800 ns on the simulator."""

import json
import sys

from module_harness import lab, package  # noqa: F401

SCRIPT = """import json, time
import kerntime
from framework import launch, launch_named
{}
start = time.perf_counter()
launch_named(b"after", 50_000_000)
elapsed = time.perf_counter() - start
"""


def record(lab, middle, *flags):  # noqa: F811
    (script := lab.folder / "script.py").write_text(SCRIPT.format(middle))
    run = lab.record(sys.executable, script, flags=flags)
    assert run.status == 0, run.text
    assert not {"no-gpu-times", "lost-gpu-records", "unknown-entry-point"} & set(run.notes), run.text
    assert [(kernel["count"], kernel["total_ns"]) for kernel in run.report["kernels"] if kernel["name"] == "after"] == [
        (1, 50_000_800)
    ]
    return run


def test_bench_is_exact_and_the_rules_go_on_after_it(lab):  # noqa: F811
    sweep = "results = [kerntime.bench(lambda: launch(1000 * size), warm=True) for size in range(1, 9)]"
    run = record(lab, f"launch_named(b'before', 1000)\n{sweep}\nprint([[r.net_ns, int(r.by_events)] for r in results])")
    assert json.loads(run.stdout) == [[1000 * size, 0] for size in range(1, 9)]
    assert run.kernel_counts == {"before": 1, "after": 1}
    assert [finding["rule"] for finding in run.findings] == ["timer-misses-gpu-work"]


def test_compare_and_do_bench_draw_no_finding(lab):  # noqa: F811
    run = record(
        lab,
        "print(kerntime.compare(lambda: launch(9000), lambda: launch(1000)).verdict)\n"
        "kerntime.do_bench(lambda: launch(1000))",
    )
    assert run.stdout == "faster\n"
    assert [finding["rule"] for finding in run.findings] == ["timer-misses-gpu-work"]


def test_recording_goes_on_after_a_function_that_raises(lab):  # noqa: F811
    record(lab, "try: kerntime.bench(lambda: 1 / 0)\nexcept ZeroDivisionError: pass")


def test_the_cpp_library_gives_what_it_gives_alone(simulator):
    command = simulator.command("library_user", "json")
    alone = json.loads(simulator.execute(command).stdout)["results"]
    run = simulator.record(*command)
    assert [each["median_ns"] for each in json.loads(run.stdout)["results"]] == [each["median_ns"] for each in alone]
    assert run.findings == [] and "no-gpu-times" not in run.notes


def test_a_graphs_time_says_that_the_recorder_may_have_slowed_it(simulator):
    assert "can slow a graph" in simulator.record(*simulator.command("library_user", "graph")).stdout
