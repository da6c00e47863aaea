"""What check() gives."""

from typing import Any

from ._cells import with_cell_numbers
from ._native import Error

Record = dict[str, Any]
SEVERITIES = ("error", "warning", "note")


def place_of(record: Record) -> str:
    return f"{record['file']}:{record['line']}" if record["line"] else str(record["place"])


def finding_in_words(finding: Record) -> str:
    return f"{place_of(finding)}: {finding['severity']}: {finding['message']} [{finding['rule']}]"


class Report:
    """The report on one block. It is filled in when the block ends. docs/json.md describes the records."""

    __module__ = "kerntime"

    def __init__(self) -> None:
        self._answer: Record | None = None

    def _part(self, name: str) -> Any:
        if self._answer is None:
            raise Error("the report is ready only after its block has ended")
        return self._answer[name]

    @property
    def json(self) -> Record:
        """All that kerntime run --json would give."""
        return dict(self._part("json"))

    @property
    def findings(self) -> list[Record]:
        return list(self.json["findings"])

    @property
    def account(self) -> Record | None:
        """Where the time went, from the block's first GPU work to its last."""
        account: Record | None = self.json["account"]
        return account

    @property
    def lines(self) -> list[Record]:
        return list(self.json["lines"])

    @property
    def waits(self) -> list[Record]:
        """Each line at which the host waits for the GPU, whether it says so or not."""
        return list(self.json["waits"])

    @property
    def unchecked(self) -> str | None:
        """Why the lack of a wait or a finding shows nothing, if that is so."""
        reason: str | None = self._part("unchecked")
        return reason

    def at_least(self, severity: str) -> list[Record]:
        """The findings of that severity or worse."""
        if severity not in SEVERITIES:
            raise ValueError(f"severity must be 'error', 'warning' or 'note', but is {severity!r}")
        return [each for each in self.findings if SEVERITIES.index(each["severity"]) <= SEVERITIES.index(severity)]

    def assert_no_wait(self) -> None:
        __tracebackhide__ = True
        waits = [f"{place_of(wait)}: {wait['call']} ({wait['count']}×)" for wait in self.waits]
        self._require_none("the host waits for the GPU", waits)

    def assert_no_finding(self, severity: str = "note") -> None:
        __tracebackhide__ = True
        self._require_none("kerntime found", [finding_in_words(each) for each in self.at_least(severity)])

    def _require_none(self, heading: str, lines: list[str]) -> None:
        __tracebackhide__ = True
        if lines:
            raise AssertionError(with_cell_numbers("\n  ".join([f"{heading}:", *lines])))
        if self.unchecked:
            raise AssertionError(f"the block could not be checked. {self.unchecked}")

    def __repr__(self) -> str:
        return with_cell_numbers(self._answer["text"]) if self._answer else "<kerntime.Report: not filled in>"
