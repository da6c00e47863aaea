"""The timeline, through keys, the pointer and its pixels."""

import pytest
from output_tools import recording

Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys
CONTROL, SHIFT = 2, 8


@pytest.fixture
def replace(page, make):
    written = make.report(recording("q2_replace"))
    page.open(written.path("html"))
    return written


def test_it_opens_on_the_first_findings_timer_beside_the_work_that_it_missed(page, replace):
    assert page.selected["Place"] == "from q2_replace.cu:30 to q2_replace.cu:32"
    assert page.selected["Missed"] == "swap_value"
    assert 1 < page.span / replace.read("json")["findings"][0]["cost_ns"] < 2
    for kind in ("wrong-timer", "missed"):
        assert page.pixel(*page.middle_of(kind)) == page.colour(kind)
    assert page.pixel(*page.middle_of("kernel")) in [page.colour(f"kernel-{shade}") for shade in range(5)]


def test_selecting_a_finding_moves_to_it(page, replace):
    page.click("#timeline", "Whole run")
    whole = page.span
    page.all(".finding")[1].click()
    assert (page.selected["Selected"], page.selected["Place"]) == ("launch swap_value", "q2_replace.cu:31")
    assert page.span < whole / 100
    assert [card.get_attribute("aria-current") for card in page.all(".finding")] == ["false", "true"]
    assert page.driver.switch_to.active_element == page.one(".lanes")


def test_the_keyboard_alone_reaches_a_finding_and_follows_it_to_its_launch(page, replace):
    for _ in range(12):
        page.press(Keys.TAB)
        if page.driver.switch_to.active_element.text == "Show on the timeline":
            break
    page.press(Keys.ENTER, "l")
    assert (page.selected["Selected"], page.selected["Shape"]) == ("swap_value", "<<<30, 768>>>")
    page.press("l")
    assert page.selected["Selected"] == "launch swap_value"
    launch = page.selected
    page.press(Keys.RIGHT)
    assert page.selected["Place"] == "q2_replace.cu:32"
    page.press(Keys.LEFT)
    assert page.selected == launch
    page.press(Keys.DOWN)
    assert page.selected["On"] == "GPU 0, default stream"
    page.press(Keys.ESCAPE)
    assert page.selected == {}
    page.press("n", "n")
    assert page.selected == launch


def test_keys_zoom_and_pan_within_the_run(page, replace):
    page.one(".lanes").send_keys(Keys.ESCAPE)
    span, (start, _) = page.span, page.window
    page.press("a")
    assert page.window[0] < start and page.span == pytest.approx(span)
    page.press("w")
    assert page.span < span
    page.press("w" * 40)
    assert page.span == pytest.approx(50)
    page.press("0", "s", "d", "d")
    start, end = page.window
    assert start <= 0 and 1 <= end / page.value("timeline.view.bars.length") < 1.02


def test_the_pointer_names_selects_pans_zooms_and_measures(page, replace):
    x, y = page.middle_of("kernel")
    page.mouse("mouseMoved", x, y)
    assert "swap_value" in page.one(".timeline .tip").text
    page.drag((x, y), (x, y))
    assert page.selected["Submitted by"] == "launch swap_value"

    time = page.value("timeline.view.time(arguments[0])", x)
    page.drag((x, y), (x - 100, y))
    span = page.span
    page.mouse("mouseWheel", x - 100, y, deltaX=0, deltaY=-100, modifiers=CONTROL)
    assert page.span < span
    assert page.value("timeline.view.x(arguments[0])", time) == pytest.approx(x - 100, abs=2)

    page.drag((300, y), (500, y), modifiers=SHIFT)
    ends = page.value("timeline.view.measured.map((time) => timeline.view.x(time))")
    assert ends == pytest.approx([300, 500], abs=1)


def test_launches_and_waits_get_arrows(page, replace):
    script = """const drawn = [], original = Painter.prototype.arrow, {bars} = timeline.view;
        Painter.prototype.arrow = (_, from, __, to) => drawn.push([from, to].map((bar) => bars.labelOf(bar).kind));
        timeline.select(NONE), timeline.paint();
        Painter.prototype.arrow = original;
        return drawn;"""
    drawn = {tuple(pair) for pair in page.driver.execute_script(script)}
    assert {("submission", "kernel"), ("kernel", "wait"), ("kernel", "missed")} <= drawn


def test_rows_of_the_tables_lead_to_their_bars(page, replace):
    page.click("#waits", "q2_replace.cu:24")
    assert (page.selected["Selected"], page.selected["Waited for"]) == ("cudaDeviceSynchronize", "swap_value")
    page.click("#timers", "from q2_replace.cu:26 to q2_replace.cu:28")
    assert page.selected["Length"].startswith("54.")
    page.click("#kernels", "swap_value")
    assert page.selected["Shape"] == "<<<30, 768>>>"


def test_a_search_goes_through_its_matches_and_dims_the_rest(page, replace):
    page.one("#timeline input").send_keys("cudaDeviceSync")
    page.settle()
    assert page.pixel(*page.middle_of("kernel")) not in [page.colour(f"kernel-{shade}") for shade in range(5)]
    page.press(Keys.ENTER)
    assert page.selected["Place"] == "q2_replace.cu:24"


def test_the_theme_follows_the_system_and_can_be_switched(page, make):
    page.open(make.report(recording("q2_replace")).path("html"), scheme="dark")
    assert page.pixel(1, 1) == page.colour("card") < "#300000"
    page.one("#theme").click()
    page.settle()
    assert page.pixel(1, 1) == page.colour("card") == "#ffffff"


def test_a_finding_brings_up_its_own_rank(page, make):
    page.open(make.ranks().path("html"))
    assert page.one("option:checked").text.startswith("rank 1")
    assert "invalid value" in page.selected["Detail"]
    page.all(".finding")[1].click()
    assert page.one("option:checked").text.startswith("rank 0")
    assert page.selected["Selected"] == "clock timer"


def test_work_with_no_call_is_shown_and_deep_ranges_unfold(page, make):
    page.open(make.ranks().path("html"))
    page.click("#kernels", "all_reduce")
    assert page.selected["On"] == "GPU, unknown stream"
    assert "Submitted by" not in page.selected
    ranges = "timeline.view.rows.filter((row) => row.lane.kind === 'ranges').length"
    assert page.value(ranges) == 4
    page.click("#timeline", "All levels")
    assert page.value(ranges) == 12


def test_lanes_that_do_not_fit_scroll_to_the_selection(page, make):
    page.open(make.ranks().path("html"), height=450)
    page.click("#kernels", "all_reduce")
    page.press("0")
    x, y = page.middle_of("wait")
    assert page.value("timeline.scroller.scrollTop") > 0 and y < page.value("timeline.view.height")
    page.drag((x, y), (x, y))
    assert page.selected["Selected"] == "cudaDeviceSynchronize"


def test_the_overview_counts_overlapping_work_once(page, make):
    page.open(make.ranks().path("html"))
    busy = """timeline.overview.shares.reduce((sum, share) => sum + share) / timeline.overview.shares.length *
        (timeline.view.bars.length - timeline.view.active)"""
    assert page.value(busy) == pytest.approx(1_000_000 + 300_000)


def test_every_event_is_kept_but_only_pixels_are_drawn(page, make):
    written = make.steps(2000)
    page.open(written.path("html"))
    page.click("#timeline", "Whole run")
    kernel_time = """timeline.view.bars.rows.filter((row) => row.lane.kind === "stream")
        .reduce((sum, row) => sum + row.before.at(-1), 0)"""
    assert page.value(kernel_time) == written.read("json")["summary"]["kernel_ns"]
    assert page.value("timeline.view.bars.count") == 200_000
    assert page.value("timeline.paint()") < page.value("timeline.view.rows.length * timeline.view.width") < 20_000
    x, y = page.middle_of("kernel")
    assert page.colour("card") not in [page.pixel(column, y) for column in range(200, x, 97)]


def test_a_timer_that_counts_cpu_time_is_drawn_as_wrong(page, open_sample):
    assert [finding["rule"] for finding in open_sample("asleep")["findings"]] == ["timer-counts-cpu-time"]
    assert page.value("timeline.view.bars.labelOf(timeline.view.selected).kind") == "wrong-timer"
