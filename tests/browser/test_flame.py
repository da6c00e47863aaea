"""The flame graph."""

import pytest
from selenium.webdriver import ActionChains, Keys


def picked(page):
    return dict(zip(page.texts(".picked dt"), page.texts(".picked dd"), strict=True))


def boxes(page, text):
    return [each for each in page.all(".frame") if each.get_attribute("textContent") == text]


def share_of(page, box):
    return box.rect["width"] / page.one(".frames > div").rect["width"]


@pytest.mark.parametrize(("toggle", "field"), [(0, "gpu_ns"), (1, "idle_ns")])
def test_a_frame_is_as_wide_as_its_share(page, open_loss, toggle, field):
    lines = open_loss("item_in_a_timed_loop")["lines"]
    page.all(".flame .tools button")[toggle].click()
    [box] = boxes(page, "item_in_a_timed_loop.py:14")
    [time] = [line[field] for line in lines if line["line"] == 14]
    assert share_of(page, box) == pytest.approx(time / sum(line[field] for line in lines), abs=0.002)


def test_the_package_and_the_call_are_beneath_the_users_frames_outermost_first(page, open_loss):
    open_loss("item_in_a_timed_loop")
    frames = [{"file": "/a/b.py", "line": line, "function": f"f{line}", "exact_line": line == 1} for line in (1, 2)]
    stack = {"stack": frames, "within": "forward (resnet.py)", "call": "aten::mm"}
    names = page.value("pathOf(arguments[0]).map((step) => step.name)", stack)
    assert names == ["f2 (b.py)", "f1 (b.py:1)", "forward (resnet.py)", "aten::mm"]


def test_a_click_zooms_in_and_a_click_on_a_caller_zooms_out(page, open_loss):
    open_loss("allocation_in_loop")
    boxes(page, "main:31")[0].click()
    assert page.texts(".frame") == ["All GPU work", "main:31", "churn"]
    assert [share_of(page, box) for box in page.all(".frame")] == pytest.approx([1, 1, 1], abs=0.002)
    assert (picked(page)["Of all"], picked(page)["Launches"]) == ("35%", "200")
    assert picked(page)["Source"].startswith("churn<<<")
    page.all(".frame")[0].click()
    assert len(boxes(page, "churn")) == 2


def test_the_keyboard_selects_and_zooms(page, open_loss):
    open_loss("allocation_in_loop")
    page.value("document.querySelector('.frames').focus()")
    page.press(Keys.DOWN, Keys.RIGHT)
    assert picked(page)["Selected"] == "main (allocation_in_loop.cu:40)"
    page.press(Keys.ENTER, Keys.RIGHT, Keys.DOWN)
    assert page.texts(".frame") == ["All GPU work", "main:40", "churn"]
    assert page.texts(".frame[aria-current]") == ["churn"]
    page.press(Keys.ESCAPE)
    assert len(boxes(page, "main:31")) == 1


def test_the_keyboard_reaches_a_frame_too_narrow_to_draw(page, open_sample):
    open_sample("lines", 600)
    assert page.texts(".frame") == ["All GPU work", "600 narrow frames"]
    page.value("document.querySelector('.frames').focus()")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert len(page.all(".frame")) == 3 and picked(page)["Launches"] == "1"


def test_the_pointer_gets_a_frames_time_and_share(page, open_loss):
    open_loss("allocation_in_loop")
    page.value("document.querySelector('.flame').scrollIntoView()")
    ActionChains(page.driver).move_to_element(boxes(page, "main:31")[0]).perform()
    assert page.one(".flame .tip").text == "main (allocation_in_loop.cu:31)\n2.1 ms · 35% of all GPU work"


def test_the_stacks_that_the_report_leaves_out_keep_their_share(page, open_sample):
    found = open_sample("lines", 1250)
    listed, whole = (sum(row["gpu_ns"] for row in found[part]) for part in ("stacks", "lines"))
    [rest] = [box for box in page.all(".frame") if "cheaper stacks" in box.text]
    assert share_of(page, rest) == pytest.approx(1 - listed / whole, abs=0.002) and listed < whole
