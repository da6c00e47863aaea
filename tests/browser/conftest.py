import lzma
import shutil
import subprocess

import pytest
from output_tools import Maker
from programs import RECORDINGS


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("selenium")
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not on PATH")
    import browser

    return browser


@pytest.fixture(scope="session")
def chromium(browser):
    driver = browser.start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def make(build_dir, tmp_path):
    return Maker(build_dir, tmp_path)


@pytest.fixture
def page(browser, chromium):
    """A script's error, or anything that the page's security policy refuses, fails the test."""
    yield browser.Page(chromium)
    assert chromium.get_log("browser") == []


@pytest.fixture
def open_loss(page, make):
    """Opens the page of one of recordings/losses, and gives its JSON report."""

    def open_page(name, **screen):
        packed = RECORDINGS / "losses" / f"{name}.kt.xz"
        (make.folder / "loss.kt").write_bytes(lzma.decompress(packed.read_bytes()))
        written = make.report("loss.kt")
        page.open(written.path("html"), **screen)
        return written.read("json")

    return open_page


@pytest.fixture
def open_sample(page, make):
    """Opens the page of what kerntime_samples makes, and gives its JSON report."""

    def open_page(*arguments):
        subprocess.check_call([make.samples, *map(str, arguments), make.folder / "sample.kt"])
        written = make.report("sample.kt")
        page.open(written.path("html"))
        return written.read("json")

    return open_page
