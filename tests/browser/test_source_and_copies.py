"""The source with its times, and the tables of copies and operators."""

from output_tools import AWKWARD_NAMES
from programs import RECORDINGS


def rows(page, selector):
    script = "[...document.querySelectorAll(arguments[0])].map((row) => [...row.cells].map((cell) => cell.textContent))"
    return page.value(script, selector)


def test_lines_are_in_order_with_their_figures_and_gaps(page, open_loss):
    open_loss("allocation_in_loop")
    [file], *listing = rows(page, "#source tbody tr")
    assert file.endswith("/allocation_in_loop.cu")
    assert [row[-2] for row in listing] == ["22", "⋮", "29", "30", "31", "32", "⋮", "34", "⋮", "39", "40", "41"]
    assert listing[1][-1] == "6 lines not shown"
    assert listing[4][2:] == ["200", "31", "    churn<<<bytes / 1024, 256>>>(tile, 20);"]
    assert listing[4][0].startswith("2.1 ms") and listing[4][0].endswith("35%")


def test_at_most_a_hundred_lines_are_listed_and_the_rest_are_summed(page, open_sample):
    found = open_sample("lines", 150)
    assert len(page.all("#source tbody td.code")) == 100
    [rest] = rows(page, "#source tfoot tr")
    assert rest[-1] == f"{len(found['lines']) - 100} cheaper lines"


def test_a_line_and_a_copy_lead_to_the_timeline(page, open_loss):
    open_loss("allocation_in_loop")
    page.click("#source", "29")
    assert (page.selected["Selected"], page.selected["Place"]) == ("cudaMalloc", "allocation_in_loop.cu:29")
    page.click("#copies", "allocation_in_loop.cu:41")
    assert (page.selected["Selected"], page.selected["Place"]) == ("download", "allocation_in_loop.cu:41")


def test_copies_have_their_route_size_and_rate(page, open_loss):
    open_loss("allocation_in_loop")
    expected = ["allocation_in_loop.cu:32", "download", "pageable", "200", "800 B", "290 µs", "2.76 MB/s"]
    assert rows(page, "#copies tbody tr")[0] == expected


def test_operators_are_listed_costliest_first(page, open_loss):
    found = open_loss("item_in_a_timed_loop")
    assert page.texts("#operators td:first-child") == [row["name"] for row in found["operators"]] != []


def test_markup_in_a_file_or_line_stays_text(page, make):
    name = AWKWARD_NAMES["html"]
    page.open(make.renamed(name).path("html"))
    for where in ("#source", "#copies", "#account"):
        assert name.split("/")[-1] in page.texts(where)[0]
    page.all(".frame.of-user")[0].click()
    assert name in page.one(".picked code").text
    assert page.all("img") == [] and page.value("window.broken") is None


def test_no_figure_of_any_recording_is_undefined(page, make):
    page.open(make.report(RECORDINGS).path("html"))
    text = page.value("document.querySelector('main').textContent")
    assert [word for word in ("NaN", "undefined ", "Infinity", "[object") if word in text] == []


def test_modules_are_listed_costliest_first(page, open_loss):
    found = open_loss("batch_of_one_latency")
    assert page.texts("#modules td:first-child") == [row["name"] for row in found["modules"]] != []


def test_sampled_host_work_and_moved_pages_are_shown(page, open_sample):
    open_sample("stalled")
    assert page.texts("#copies td:first-child")[0].startswith("pages for ")
    assert "host, sampled" in page.texts("#timeline")[0]
