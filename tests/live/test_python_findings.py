"""Findings on a script's own lines, with stand-ins for the frameworks. The scripts are model-labelled."""

import json
import re
import shutil
import sys

import pytest
import pythons
from live_harness import place
from pythons import SCRIPTS

# What differs between versions of CPython is how clocks are read and lines are found.
BY_VERSION = ["clocks.py", "stopwatches.py", "not_timers.py", "right_timers.py", "waits_beside_a_lock.py"]


@pytest.fixture
def lab(lab):
    return pythons.add_packages(lab)


def run_script(lab, name, python=sys.executable, **options):
    run = lab.record(python, SCRIPTS / name, **options)
    assert run.status == 0, run.text
    return run


def assert_labels_hold(run, name):
    lines = enumerate((SCRIPTS / name).read_text().splitlines(), 1)
    labels = [
        (rule, (name, n)) for n, line in lines for rule in re.findall(r"expect: ([\w-]+)", line) if rule != "clean"
    ]
    assert sorted((finding["rule"], place(finding)) for finding in run.findings) == sorted(labels), run.text
    assert run.summary["kernels"] > 0
    assert not [frame for finding in run.findings for frame in finding["stack"] if "site-packages" in frame["file"]]


@pytest.mark.parametrize("name", sorted(path.name for path in SCRIPTS.glob("*.py")))
def test_a_script_gets_its_labelled_findings_and_so_does_its_recording(lab, name):
    run = run_script(lab, name)
    assert_labels_hold(run, name)
    assert json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)["findings"] == run.findings


def test_a_folder_named_like_a_package_folder_is_the_users(lab):
    (folder := lab.folder / "my-packages").mkdir()
    assert_labels_hold(run_script(lab, shutil.copy(SCRIPTS / "clocks.py", folder)), "clocks.py")


@pytest.mark.parametrize("version", pythons.OTHERS)
@pytest.mark.parametrize("name", BY_VERSION)
def test_every_version_gives_the_same_findings(lab, name, version):
    assert_labels_hold(run_script(lab, name, pythons.OTHERS[version]), name)


def test_only_the_scripts_own_timers_are_listed(lab):
    assert run_script(lab, "not_timers.py").report["timers"] == []
    timers = run_script(lab, "right_timers.py").report["timers"]
    assert [(timer["count"], timer["verdict"]) for timer in timers] == [(4, "right")] * 2 + [(1, "right")] * 2


def test_hidden_waits_go_by_their_python_names(lab):
    findings = sorted(run_script(lab, "hidden_waits.py").findings, key=place)
    assert [re.match(r"this (.*) makes the host wait", finding["message"])[1] for finding in findings] == [
        ".item()",
        "float(tensor)",
        ".cpu()",
        "print(tensor)",
        "`if tensor:`",
        "nonzero()",
        "boolean mask",
        ".item() in step (grad_scaler.py)",
    ]
    assert "fused=True" in findings[-1]["fix"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("filling_queue.py", "torch.cuda.synchronize()"),
        ("cupy_arrays.py", "cupy.cuda.Device().synchronize()"),
        ("jax_arrays.py", "block_until_ready()"),
    ],
)
def test_a_fix_is_in_the_frameworks_words(lab, name, words):
    (finding,) = (finding for finding in run_script(lab, name).findings if finding["severity"] == "error")
    assert words in finding["fix"]


def test_a_rate_in_a_full_queue_is_right_on_average(lab):
    timers = run_script(lab, "full_queue.py").report["timers"]
    assert {timer["verdict"] for timer in timers} == {"right"}
    assert "on average" in timers[-1]["message"]


def test_autograds_work_is_laid_to_backward_as_likely_and_the_recording_keeps_its_thread(lab):
    run = run_script(lab, "backward.py")
    (finding,) = run.findings
    assert finding["confidence"] == "likely"
    assert "aten::mm at line 10 finished" in run.text
    assert run.query("SELECT count(DISTINCT tid) FROM call_list WHERE kind = 'launch'") == [(2,)]


def test_a_slow_loader_outranks_the_item_beside_it(lab):
    assert [finding["rule"] for finding in run_script(lab, "slow_loader.py").findings] == ["gpu-starved", "hidden-sync"]


def test_try_fixes_skips_and_inserts_waits_by_python_line(lab):
    run = run_script(lab, "other_mistakes.py", flags=["--try-fixes"])
    assert (run.report["trial"]["waits_skipped"], run.report["trial"]["waits_inserted"]) == (5, 1)
    assert run.report["trial"]["same_output"]


def test_a_comment_suppresses_a_finding(lab):
    script = lab.folder / "accepted.py"
    text = (SCRIPTS / "filling_queue.py").read_text()
    script.write_text(text.replace("expect:", "kerntime: ignore"))
    run = lab.record(sys.executable, script)
    assert run.findings == [] and len(run.report["suppressed"]) == 1


def test_code_that_has_no_file_gets_no_finding_and_a_note(lab):
    run = lab.record(sys.executable, "-c", (SCRIPTS / "filling_queue.py").read_text())
    assert run.findings == [] and run.summary["kernels"] == 8
    assert "no line of yours" in run.notes["no-script-lines"]


def test_a_script_that_has_gone_before_its_first_call_gets_no_timer_and_a_note(lab):
    script = lab.folder / "gone.py"
    script.write_text("import os\nos.remove(__file__)\n" + (SCRIPTS / "filling_queue.py").read_text())
    run = lab.record(sys.executable, script)
    assert run.findings == []
    assert "gone.py could not be read" in run.notes["no-script-lines"]


@pytest.mark.parametrize(("size", "rate"), [(1 << 20, 16 * 1_969_230_769), (1 << 10, 0)])
def test_only_a_large_copy_has_nvml_asked_for_the_links_rate(lab, size, rate):
    (script := lab.folder / "upload.py").write_text(f"""from ctypes import *
from torch._C import driver
driver.cuMemAlloc_v2(byref(address := c_uint64()), c_size_t({size}))
driver.cuMemcpyHtoDAsync_v2(address, create_string_buffer({size}), c_size_t({size}), None)""")
    assert lab.record(sys.executable, script).query("SELECT link_rate FROM devices") == [(rate,)]
