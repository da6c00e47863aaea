"""Page faults and debug builds, from the stand-in CUPTI's records and from real modules."""

import shutil
import subprocess

import pytest
from live_harness import marked

LAUNCH = marked("slow_kernel", "launch")
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def test_page_faults_are_named_and_taken_out_of_the_kernels_time(lab):
    lab.environment["STAND_IN_FAULTS"] = "90"
    run = lab.run("slow_kernel", "managed")
    assert run.places("managed-page-faults") == [LAUNCH]
    assert run.findings[0]["cost_ns"] == run.report["account"]["migration_ns"] == 36_000_000
    assert run.report["account"]["kernels_ns"] == 4_000_000 and run.summary["page_faults"] == 24
    [pages] = run.report["copies"]
    assert (pages["migration"], pages["line"], pages["direction"], pages["bytes"]) == (True, LAUNCH[1], "upload", 8e6)
    assert "pages for slow_kernel.cpp" in run.text and "no-page-faults" not in run.notes


def test_a_few_faults_are_in_the_account_and_are_no_finding(lab):
    lab.environment["STAND_IN_FAULTS"] = "20"
    run = lab.run("slow_kernel", "managed")
    assert run.findings == [] and run.report["account"]["migration_ns"] == 8_000_000


def test_faults_are_followed_only_in_a_program_with_managed_memory(lab):
    lab.environment["STAND_IN_FAULTS"] = "90"
    assert lab.run("slow_kernel", "plain").summary["page_faults"] == 0


@pytest.mark.parametrize(("scenario", "complete"), [("managed", False), ("plain", True)])
def test_faults_that_cannot_be_followed_give_no_all_clear(lab, scenario, complete):
    lab.environment["STAND_IN_NO_FAULTS"] = "1"
    run = lab.run("slow_kernel", scenario)
    assert (run.summary["complete"], "no-page-faults" not in run.notes) == (complete, complete)


def test_pages_that_moved_for_faults_of_which_no_record_came_give_no_all_clear(lab):
    lab.environment.update(STAND_IN_FAULTS="90", STAND_IN_LOST_FAULTS="1")
    run = lab.run("slow_kernel", "managed")
    assert not run.summary["complete"] and "no-page-faults" in run.notes
    assert [pages["bytes"] for pages in run.report["copies"]] == [8e6]


def load_module(lab, **flags_of_kernels):
    def nvcc(*arguments):
        subprocess.run(["nvcc", "-arch=sm_90", *arguments], cwd=lab.folder, check=True)

    for name, flags in flags_of_kernels.items():
        (lab.folder / f"{name}.cu").write_text(f'extern "C" __global__ void {name}(int* p) {{ ++*p; }}')
        nvcc(*flags.split(), *(["-cubin", "-o", "m.cubin"] if len(flags_of_kernels) == 1 else ["-dc"]), f"{name}.cu")
    if len(flags_of_kernels) > 1:
        nvcc("-dlink", "-cubin", "-o", "m.cubin", *(f"{name}.o" for name in flags_of_kernels))
    lab.environment["STAND_IN_CUBIN"] = str(lab.folder / "m.cubin")


@needs_nvcc
@pytest.mark.parametrize(
    ("kernels", "is_debug"),
    [
        ({"spin": "-G"}, True),
        ({"spin": "-g -lineinfo"}, False),
        ({"spin": "-G -dopt on"}, False),
        ({"spin": "-G", "other": ""}, True),
        ({"spin": "", "other": "-G"}, False),
    ],
    ids=str,
)
def test_a_timed_kernel_is_named_if_it_was_built_for_debugging(lab, kernels, is_debug):
    load_module(lab, **kernels)
    assert lab.run("slow_kernel", "timed").places("debug-build") == [LAUNCH] * is_debug


@needs_nvcc
def test_a_debug_build_that_nobody_times_is_no_finding(lab):
    load_module(lab, spin="-G")
    run = lab.run("slow_kernel", "plain")
    assert run.findings == [] and run.query("SELECT count(*) FROM debug_kernels") == [(1,)]
