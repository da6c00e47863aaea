"""pytest --kerntime: each test is a block of kerntime.check(), and its findings are listed under its name."""

# Every run of pytest imports this once kerntime is installed, so it must load with any version.
from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator
from typing import Any

import pytest

from ._blocks import Check, is_recorded
from ._native import Error
from ._report import Report, finding_in_words

RESTARTED = "KERNTIME_RESTARTED_PYTEST"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kerntime")
    group.addoption("--kerntime", action="store_true", help="Run under kerntime, and list each test's findings")
    group.addoption(
        "--kerntime-fail-on",
        choices=("error", "warning"),
        help="The same, and fail a test that has a finding of this severity or worse",
    )


def is_wanted(options: Any) -> bool:
    return bool(options.kerntime or options.kerntime_fail_on)


def restart_under_kerntime(config: pytest.Config) -> None:
    """The recorder must be in a process from its start."""
    main = getattr(sys.modules["__main__"], "__file__", "")
    is_the_command = re.fullmatch(r"py\.?test[-.\d]*", os.path.basename(main.removesuffix("/__main__.py")))
    if not is_the_command or os.environ.get(RESTARTED) == str(os.getppid()):
        raise pytest.UsageError(
            "--kerntime cannot start this program again. Start it with: kerntime run --blocks-only --"
        )
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    run = [sys.executable, "-m", "kerntime", "run", "--blocks-only", "--", sys.executable, *sys.orig_argv[1:]]
    os.execve(sys.executable, run, {**os.environ, RESTARTED: str(os.getpid())})


@pytest.hookimpl(tryfirst=True)  # before any conftest.py is imported, which may be slow or have effects
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if is_wanted(early_config.known_args_namespace) and not is_recorded():
        restart_under_kerntime(early_config)


def pytest_configure(config: pytest.Config) -> None:
    if not is_wanted(config.option):
        return
    if not is_recorded():  # a conftest.py has loaded this plugin
        restart_under_kerntime(config)
    config.pluginmanager.register(Checker(config.option.kerntime_fail_on))


class Checker:
    def __init__(self, fail_on: str | None) -> None:
        self.fail_on = fail_on
        self.lines: list[tuple[str, list[str]]] = []  # by test
        self.reports: dict[pytest.Item, Report | Error] = {}
        self.tests = self.gpu_tests = 0

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        block = Check()
        try:
            self.reports[item] = block.__enter__()
        except Error as error:
            self.reports[item] = error
            yield
            return
        raised = (yield).excinfo
        try:
            block.__exit__(None, raised[1] if raised and issubclass(raised[0], KeyboardInterrupt) else None, None)
        except Error as error:
            self.reports[item] = error

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, None]:
        result = (yield).get_result()
        report = self.reports.pop(item, None) if call.when == "call" else None
        if report is None:
            return
        if isinstance(report, Error):
            used_gpu, unchecked, findings, fails = False, str(report), [], True
        else:
            used_gpu = used_the_gpu(report)
            unchecked = (report.unchecked or "") if used_gpu else ""
            findings = [finding_in_words(each) for each in report.at_least("warning")]
            fails = bool(unchecked or report.at_least(self.fail_on or "error"))
        lines = findings + ([f"not checked: {unchecked}"] if unchecked else [])
        result.kerntime = {"used_gpu": used_gpu, "lines": lines}  # pytest-xdist carries a result's attributes
        item.user_properties += [("kerntime", line) for line in lines]
        if self.fail_on and fails and result.passed:
            result.outcome, result.longrepr = "failed", str(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if checked := getattr(report, "kerntime", None):
            self.tests += 1
            self.gpu_tests += checked["used_gpu"]
            if checked["lines"]:
                self.lines.append((report.nodeid, checked["lines"]))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("kerntime")
        for test, lines in self.lines:
            terminalreporter.line("\n  ".join([test, *lines]))
        counts = f"Tests: {self.tests}. Seen to use the GPU: {self.gpu_tests}."
        terminalreporter.line(f"{counts} With findings, or not checked: {len(self.lines)}.")


def used_the_gpu(report: Report) -> bool:
    summary = report.json["summary"]
    return bool(summary["kernels"] or summary["copies"] or summary["gpu_records"] or report.findings) or any(
        note["kind"] in ("recording-stopped", "unseen-process") for note in report.json["notes"]
    )
