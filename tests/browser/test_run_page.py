"""The page of `run` and `report`, outside its timeline."""

import json
import subprocess

import pytest
from output_tools import AWKWARD_NAMES, recording
from programs import RECORDINGS


def test_findings_come_first_with_their_source_and_fix(page, make):
    written = make.report(recording("q2_replace"))
    page.open(written.path("html"))
    assert page.texts("h2")[:3] == ["Findings", "Where the time went", "Timeline"]
    for card, finding in zip(page.all(".finding"), written.read("json")["findings"], strict=True):
        assert f"q2_replace.cu:{finding['line']}" in card.text
        assert all(finding[part].strip() in card.text for part in ("message", "source", "detail", "fix", "rule"))


def test_a_finding_with_too_little_to_gain_is_folded_and_has_no_predicted_gain(page, make):
    page.open(make.report(recording("q5_columns_late_wait")).path("html"))
    assert [card.is_displayed() for card in page.all(".finding")] == [True, False]
    page.one("details.minor > summary").click()
    note = page.all(".finding")[1].text
    assert "redundant-sync" in note and "only a note" in note and "Predicted gain" not in note


def test_it_loads_nothing_and_its_policy_forbids_that(page, make):
    page.open(make.report(recording("q2_replace")).path("html"))
    assert page.value("performance.getEntriesByType('resource')") == []
    page.value("document.body.append(el('script', 'window.broken = 1'), el('img', {src: 'out.json'}))")
    page.settle()
    assert page.value("window.broken") is None
    assert ["Content Security Policy" in each["message"] for each in page.driver.get_log("browser")] == [True, True]


@pytest.mark.parametrize("name", ["q2_replace_fixed", "q5_columns_fixed", "q1_two_launches_fixed"])
def test_it_says_no_problems_only_when_the_text_does(page, make, name):
    written = make.report(recording(name))
    page.open(written.path("html"))
    assert ("No problems found." in page.one("#findings").text) == (b"no problems found" in written.text)


def test_notes_timers_and_waits_are_all_listed(page, make):
    written = make.report(recording("q2_replace.plain"))
    found = written.read("json")
    page.open(written.path("html"))
    assert page.texts("#notes li") == [note["message"] for note in found["notes"]] != []
    for part in ("timers", "waits"):
        assert page.texts(f"#{part} .badge") == [row["verdict"] for row in found[part]] != []


def test_the_gpus_time_is_divided_in_proportion(page, make):
    page.open(make.ranks().path("html"))
    assert page.texts("#gpu-use dd") == ["60% 6.0 ms", "10% 1.0 ms", "0% 0 ns", "30% 3.0 ms"]
    widths = [part.rect["width"] for part in page.all("#gpu-use .card > .shares i")]
    assert [width / sum(widths) for width in widths] == pytest.approx([0.6, 0.1, 0.3], abs=0.005)


def test_a_finding_names_its_ranks(page, make):
    page.open(make.ranks().path("html"))
    assert page.texts(".finding .who") == [
        "Found in rank 1 only.",
        "Found in ranks 0-1, 2 times in all. The figures are from rank 0.",
    ]


def test_collectives_have_a_section_of_their_own(page, make, tmp_path):
    kernel = {"ph": "X", "cat": "kernel", "name": "ncclDevKernel_AllReduce", "pid": 0, "tid": 7}
    for rank, length in enumerate([3000, 1000]):
        times = [{"ts": 10_000 * step - length, "dur": length} for step in range(1, 13)]
        events = [kernel | each | {"args": {"device": 0, "stream": 7}} for each in times]
        trace = {"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": events}
        (tmp_path / f"rank{rank}.json").write_text(json.dumps(trace))
    page.open(make.report("rank0.json", "rank1.json").path("html"))
    assert page.one("#collectives p").text.startswith("The last to arrive is rank 1")
    assert page.texts("#collectives td:last-child") == ["22.0 ms", "0 ns"]


def test_a_trial_gives_its_times_and_what_it_withdrew(page, make):
    page.open(make.ranks().path("html"))
    assert page.texts("#trial dd") == ["5.0 ms", "4.0 ms", "1.0 ms", "900 µs to 1.1 ms", "the same, on this input"]
    assert page.texts("#trial p") == ["Keep step (train.py). It looked redundant, but without it the output changed."]
    assert page.texts("#trial pre") == ["beforetook 5 ms", "aftertook 4 ms"]


def test_a_run_with_no_work_has_no_timeline_and_does_not_read_as_clean(page, make):
    page.open(make.steps(0).path("html"))
    assert page.texts("h2") == ["Findings", "Notes"]
    assert "incomplete" in page.one(".verdict").text


def test_a_place_with_no_exact_line_claims_none(page, make):
    page.open(make.ranks().path("html"))
    assert page.texts(".finding .where") == ["a launch in aten::mm", "step (train.py)"]
    assert page.all(".culprit") == []


def test_kernels_sort_by_value_and_not_by_text(page, make):
    page.open(make.report(recording("q2_replace")).path("html"))
    assert page.texts("#kernels td:nth-child(2)") == ["30", "19532", "19532"]
    page.click("#kernels", "Grid")
    assert page.texts("#kernels td:nth-child(2)") == ["19532", "19532", "30"]
    page.click("#kernels", "Execution")
    page.press(" ")
    assert page.texts("#kernels td:nth-child(7)") == ["12.9 µs", "31.0 µs", "176 µs"]
    assert page.one("#kernels [aria-sort=ascending]").text == "Execution"


def test_a_long_table_is_filtered_or_shown_in_parts(page, make):
    page.open(make.steps(2).path("html"))
    assert len(page.all("#kernels tbody tr")) == 25
    page.one("#kernels .more").click()
    assert len(page.all("#kernels tbody tr")) == 49
    page.one("#kernels input").send_keys("no such kernel")
    assert page.all("#kernels tbody tr") == []


@pytest.mark.parametrize("name", AWKWARD_NAMES.values(), ids=AWKWARD_NAMES)
def test_an_awkward_name_stays_text(page, make, name):
    page.open(make.renamed(name).path("html"))
    page.click("#kernels tbody tr:first-child", page.all("#kernels tbody button")[0].text)
    assert page.value("window.broken") is None
    assert (len(page.all("script")), page.all("img, main a")) == (2, [])
    shown = "".join(each if each.isprintable() or each == "\n" else "\ufffd" for each in name)
    for where in ("h1", ".culprit", ".inspector"):
        assert shown in page.texts(where)[0]


def test_every_finding_of_every_recording_can_be_shown(page, kerntime, tmp_path):
    script = """return timeline.findings.map((finding, index) => {
        timeline.showFinding(index);
        const {bars, selected, start, end} = timeline.view;
        const inView = start <= bars.start[selected] && bars.end[selected] <= end;
        return timeline.paint() > 0 && selected === finding.bar && inView;
    })"""
    subprocess.run([kerntime, "report", RECORDINGS, "--html", tmp_path / "all.html"], check=True, capture_output=True)
    page.open(tmp_path / "all.html")
    shown = page.driver.execute_script(script)
    assert len(shown) > 100 and all(shown)


def test_a_narrow_window_needs_no_sideways_scrolling(page, make):
    page.open(make.report(recording("q2_replace")).path("html"), width=420)
    assert page.value("document.documentElement.scrollWidth") <= 420
