"""The headline, and the bars that say where the time went."""

import pytest
from output_tools import recording


def test_the_headline_is_above_the_findings(page, open_loss):
    found = open_loss("item_in_a_timed_loop")
    assert page.texts("main > :first-child strong") == [found["steps"]["message"]]


def test_a_loop_too_short_to_matter_has_no_headline_and_no_step(page, open_sample):
    assert 0 < open_sample("steps", 10)["steps"]["total_ns"] < 20_000_000
    assert page.all(".headline, .plot.steps") == []
    assert [title.split(",")[0] for title in page.texts(".account h3 strong")] == ["The run"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_step_the_run_and_each_timer_are_divided_in_proportion(page, open_loss, scheme):
    found = open_loss("allocation_in_loop", scheme=scheme)
    accounts = [found["steps"]["account"], found["account"], *(timer["account"] for timer in found["timers"])]
    for bar, account in zip(page.all(".stacked"), accounts, strict=True):
        shares = [time / sum(account.values()) for time in account.values()]
        parts = bar.find_elements("css selector", "div")
        widths = [part.rect["width"] for part in parts]
        expected = [share for share in shares if share > 0.005]
        assert [width / sum(widths) for width in widths] == pytest.approx(expected, abs=0.01)
        colours = {part.value_of_css_property("background-color") for part in parts}
        assert len(colours - {"rgba(0, 0, 0, 0)"}) == len(parts)


def test_a_part_is_named_on_its_bar_and_has_its_figures_in_the_legend(page, open_loss):
    open_loss("allocation_in_loop")
    assert "allocation 70%" in page.all(".stacked")[0].text
    assert "allocation 70% 103 µs" in page.texts(".account .legend > span")


def test_the_plot_has_a_point_for_each_step(page, open_loss):
    found = open_loss("allocation_in_loop")
    assert page.value("document.querySelector('.lengths').points.length") == found["steps"]["count"]


def test_spikes_that_would_flatten_the_steps_get_a_logarithmic_axis(page, open_loss):
    open_loss("allocation_in_loop")
    plot = "stepPlot({lengths_ns: arguments[0], median_ns: 1000, count: 3, remarks: ''}).textContent"
    assert "logarithmic" in page.value(plot, [1000, 900_000, 1000])
    assert "logarithmic" not in page.value(plot, [1000, 3000, 1000])


def test_a_mostly_idle_loop_with_no_finding_does_not_read_as_clean(page, open_sample):
    open_sample("steps", 2)
    report = {
        "summary": {"processes": 1, "complete": True},
        "suppressed": [],
        "steps": {"median_ns": 100, "account": {"kernels_ns": 20, "recorder_ns": 0}},
    }
    verdict = "verdictOnNoFindings(arguments[0]).textContent"
    assert page.value(verdict, report) == "No rule's mistake found, but kernels take only 20% of a step."
    report["steps"]["account"]["kernels_ns"] = 90
    assert page.value(verdict, report) == "No problems found."


def test_every_section_is_one_click_away_from_the_foot_of_the_page(page, make):
    page.open(make.report(recording("q2_replace")).path("html"))
    for name in ("findings", "timeline"):
        page.value("scrollTo(0, document.body.scrollHeight)")
        assert page.value("document.querySelector('nav').getBoundingClientRect().top") == 0
        page.one(f"nav a[href='#{name}']").click()
        assert 30 < page.value(f"document.querySelector('#{name}').getBoundingClientRect().top") < 300
