import os

import pytest
from export import Export


def waits_after_each(each=lambda export: None, first=lambda export: None, **wait):
    export = Export()
    first(export)
    for _ in range(5):
        export.launch(), each(export), export.wait(**wait)
    export.download()
    return export


def in_ranges(kind, domain):
    export = Export()
    row = {"globalTid": export.process | export.pid, "textId": None, "domainId": 1}
    export.tables["NVTX_EVENTS"].append(row | {"start": 0, "end": None, "eventType": 75, "text": domain})
    for _ in range(5):
        start = export.now
        export.launch(), export.wait()
        export.tables["NVTX_EVENTS"].append(
            row | {"start": start, "end": export.now, "eventType": kind, "text": "step"}
        )
    export.download()
    return export


@pytest.mark.parametrize("kind", [59, 60], ids=["push and pop", "start and end"])
def test_a_range_names_its_kernels_and_keeps_its_wait_unless_it_is_a_librarys(report, kind):
    own, cubs = report(in_ranges(kind, "solver")), report(in_ranges(kind, "CCCL"))
    assert ([each["range"] for each in own["kernels"]], own["findings"]) == (["step"], [])
    assert [each["range"] for each in cubs["kernels"]] == [None]
    assert [each["rule"] for each in cubs["findings"]] == ["redundant-sync"]


def test_a_wait_after_each_kernel_is_likely_redundant(report):
    result = report(waits_after_each())
    [finding] = result["findings"]
    assert (finding["rule"], finding["confidence"], finding["count"]) == ("redundant-sync", "likely", 5)
    assert finding["predicted_gain_ns"] > 0
    notes = " ".join(note["message"] for note in result["notes"])
    assert "timer-misses-gpu-work" in notes and "--cudabacktrace" in notes


def test_a_call_chain_gives_the_place_and_its_row_is_no_second_call(report):
    result = report(waits_after_each(chain=[("solve(int)", "/home/a/app"), ("main", "/home/a/app")]))
    assert [frame["function"] for frame in result["findings"][0]["stack"]] == ["solve", "main"]
    assert result["summary"]["syncs"] == 5


@pytest.mark.parametrize(
    ("module", "function"), [("/home/a/libcustom.so", "solve"), ("/opt/conda/lib/libfaiss.so", "main")]
)
def test_a_call_chain_is_laid_to_its_innermost_module_that_is_not_installed(report, module, function):
    result = report(waits_after_each(chain=[("solve(int)", module), ("main", "/home/a/app")]))
    assert {wait["function"] for wait in result["waits"] if wait["count"] == 5} == {function}


@pytest.mark.parametrize(
    "export",
    [
        waits_after_each(each=Export.record_event),
        waits_after_each(first=lambda export: export.call("cudaMallocManaged")),
        waits_after_each(first=lambda export: export.tables["MPI_P2P_EVENTS"].append({"start": 0})),
    ],
    ids=["events", "managed memory", "MPI"],
)
def test_a_wait_that_may_protect_something_is_kept(rules, export):
    assert rules(export) == []


def test_thrusts_wait_is_hidden_and_not_the_users(rules):
    export = Export()
    for _ in range(5):
        export.launch("void cub::for_each<int>(int)"), export.wait(7)
    assert rules(export) == ["hidden-sync"]


def test_a_failed_launch_is_found(rules):
    export = Export()
    export.launch(), export.call("cudaLaunchKernel", result=9)
    assert rules(export) == ["launch-failed"]


@pytest.mark.parametrize(
    ("kernels", "length", "expected"), [(3, 1000, ["launch-bound"]), (1, 1000, []), (3, 20_000, [])]
)
def test_only_a_loop_of_many_tiny_kernels_is_launch_bound_despite_its_copies(rules, kernels, length, expected):
    export = Export()
    for _ in range(1100):
        [export.launch(length=length) for _ in range(kernels)], export.download("cudaMemcpyFromSymbol")
    assert rules(export) == expected


def test_processes_keep_their_own_correlation_ids(report):
    export = Export()
    export.launch("first()")
    export.start_process(200)
    export.now += 1_000_000
    export.launch("second()")
    result = report(export)
    assert [process["pid"] for process in result["processes"]] == [100, 200]
    assert [(k["name"], k["process"], k["queue_ns"]) for k in result["kernels"]] == [
        ("first", 0, 1000),
        ("second", 1, 1000),
    ]


def test_a_whole_graph_keeps_the_gpu_busy_but_is_no_kernel(report):
    export = Export()
    export.call("cudaGraphLaunch"), export.work("GRAPH_TRACE", 70_000, 7)
    result = report(export)
    assert (result["summary"]["kernels"], result["summary"]["gpu_time"]["busy_ns"]) == (0, 70_000)
    assert "whole-graphs" in [note["kind"] for note in result["notes"]]


def test_an_export_cut_short_gives_what_is_there(report, save):
    export = Export()
    for _ in range(3000):
        export.launch()
    whole = save(export).read_bytes()
    result = report(whole[: len(whole) * 7 // 8])
    assert 1500 < result["summary"]["kernels"] < 3000
    assert result["notes"][1]["kind"] == "not-judged"
    assert "skipped the rest of 1 table" in result["notes"][0]["message"]


REPORT = b"NVIDIA Tegra Profiler Report 2025@5@1\n\0"


def test_a_report_with_no_nsys_gives_the_command(run_report, save):
    save(REPORT, "my run.nsys-rep")
    done = run_report("my run.nsys-rep", env={"PATH": "/nowhere"})
    assert done.returncode == 2
    assert b"nsys export --type sqlite -o 'my run.sqlite' 'my run.nsys-rep'" in done.stderr


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [('[ "$1 $3" = "export sqlite" ] && cp exported "$5"', 0, b"5 kernels"), ("echo too new; exit 1", 2, b"too new")],
)
def test_a_report_is_exported_to_a_folder_that_is_then_removed(run_report, save, tmp_path, body, status, said):
    save(waits_after_each(), "exported"), save(REPORT, "run.nsys-rep")
    save(f"#!/bin/sh\n{body}\n", "bin/nsys").chmod(0o755)
    (tmp_path / "scratch").mkdir()
    done = run_report("run.nsys-rep", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "TMPDIR": "scratch"})
    assert done.returncode == status
    assert said in done.stdout + done.stderr
    assert not list((tmp_path / "scratch").iterdir())


def test_page_faults_and_migrations_are_read(report):
    export = Export()
    export.launch(length=10_000_000)
    export.work("MEMCPY", 2_000_000, 8, bytes=1 << 20, srcKind=0, dstKind=4, copyKind=11, correlationId=None)
    start = export.tables["CUPTI_ACTIVITY_KIND_KERNEL"][0]["start"]
    fault = {"start": start, "end": start + 9_000_000, "globalPid": export.process, "numberOfPageFaults": 27}
    export.tables["CUDA_UM_GPU_PAGE_FAULT_EVENTS"].append(fault)
    export.wait()
    result = report(export)
    assert [(each["rule"], each["cost_ns"]) for each in result["findings"]] == [("managed-page-faults", 9_000_000)]
    assert (result["account"]["migration_ns"], result["account"]["kernels_ns"]) == (9_000_000, 1_000_000)
    assert result["summary"]["page_faults"] == 27
    assert [(each["migration"], each["direction"], each["bytes"]) for each in result["copies"]] == [
        (True, "upload", 1 << 20)
    ]
