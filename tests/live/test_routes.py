"""However a program reaches the driver, its calls are seen, and arrive where they would have."""

import pytest

STREAMS_USED = """
    SELECT c.name, e.name FROM call_list c
    JOIN streams s ON (s.process, s.id) = (c.process, c.stream)
    JOIN enumerations e ON (e.field, e.value) = ('streams.kind', s.kind)
    WHERE c.kind IN ('launch', 'wait_stream', 'copy') ORDER BY c.id"""


@pytest.mark.parametrize(
    ("program", "stream", "symbol"),
    [("timed", "legacy", "cuMemcpyDtoH_v2"), ("timed_per_thread", "per_thread", "cuMemcpyDtoH_v2_ptds")],
)
def test_linked_calls_are_recorded_on_their_default_stream(lab, program, stream, symbol):
    run = lab.run(program, "right")
    assert run.stdout.split() == [symbol]
    assert run.query(STREAMS_USED) == [
        (name, stream) for name in ("cuLaunchKernel", "cuStreamSynchronize", "cuMemcpyDtoH")
    ]
    assert [run.summary[count] for count in ("kernels", "copies", "syncs")] == [1, 1, 1]


@pytest.mark.parametrize(
    "route",
    [
        "dlsym",
        "global_scope",
        "proc_address",
        "first_proc_address",
        "proc_address_of_itself",
        "newer_version_unchanged",
    ],
)
def test_calls_looked_up_at_run_time_are_recorded(lab, route):
    run = lab.run("lookup", route)
    assert run.stdout.split() == ["cuLaunchKernel", "cuStreamSynchronize"]
    assert run.query(STREAMS_USED) == [("cuLaunchKernel", "legacy"), ("cuStreamSynchronize", "legacy")]
    assert run.summary["complete"]


@pytest.mark.parametrize("route", ["dlsym_per_thread", "proc_address_per_thread"])
def test_per_thread_forms_looked_up_at_run_time_use_the_per_thread_stream(lab, route):
    run = lab.run("lookup", route)
    assert run.stdout.split() == ["cuLaunchKernel_ptsz", "cuStreamSynchronize_ptsz"]
    assert run.query(STREAMS_USED) == [("cuLaunchKernel", "per_thread"), ("cuStreamSynchronize", "per_thread")]


def test_an_unknown_newer_version_passes_through_and_makes_the_report_incomplete(lab):
    run = lab.run("lookup", "newer_version_changed")
    assert run.stdout.split() == ["cuLaunchKernel", "future_stream_synchronize"]
    assert run.query(STREAMS_USED) == [("cuLaunchKernel", "legacy")]
    assert "cuStreamSynchronize" in run.notes["unknown-entry-point"]
    assert not run.summary["complete"]
    assert "no problems" not in run.text


def test_a_form_newer_than_the_toolkit_is_recorded_and_gets_all_its_arguments(lab):
    run = lab.run("lookup", "host_function_with_mode")
    assert run.stdout.split() == ["cuLaunchKernel", "ran"]
    assert (run.count_calls("host_function"), run.count_calls("host_function_start")) == (1, 1)
    assert run.summary["complete"]


def test_a_launch_that_only_cupti_sees_is_named_and_makes_the_report_incomplete(lab):
    run = lab.run("lookup", "unwrapped_launch")
    assert "cuLaunchUnheardOf" in run.notes["unknown-entry-point"]
    assert run.summary["kernels"] == 2
    assert not run.summary["complete"]


def test_a_launch_from_a_later_cuda_is_seen_and_its_order_is_not_assumed(lab):
    run = lab.run("lookup", "unheard_of_launch")
    assert "LaunchUnheardOf" in run.notes["unknown-order"]
    assert run.summary["kernels"] == 2


def test_the_probes_exports_do_not_pass_for_a_driver(lab):
    assert lab.run("lookup", "ask_without_driver").stdout == "absent\n"


def test_an_entry_point_that_the_driver_lacks_stays_absent(lab):
    done = lab.kerntime("run", "--", *lab.command("lookup", "ask_for_what_is_missing"))
    assert done.stdout == "absent, with an error\n"
