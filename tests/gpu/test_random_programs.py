"""kerntime's verdicts on random programs, against a model that knows what each operation really touches."""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import programs
import pytest
import random_programs
from programs import Program
from random_programs import hazards, needed_waits, waits_in

FILES = 4
PROGRAMS_IN_A_FILE = 300


@dataclass
class Outcome:
    watched: bool
    counts: Counter = field(default_factory=Counter)
    harmful_advice: list = field(default_factory=list)
    false_alarms: list = field(default_factory=list)
    contradictions: list = field(default_factory=list)


@pytest.fixture(scope="module")
def batches(tmp_path_factory):
    """Each executable, with its programs and their first lines."""
    folder = tmp_path_factory.mktemp("random")
    made = {}
    for number in range(FILES):
        batch = [random_programs.generate(number * PROGRAMS_IN_A_FILE + n) for n in range(PROGRAMS_IN_A_FILE)]
        text, first_lines = random_programs.source_of(batch)
        source = folder / f"random_{number}.cu"
        source.write_text(text)
        made[Program(source.stem, source, ("-g", "-arch=native"))] = list(zip(batch, first_lines, strict=True))
    programs.build(list(made), folder)
    return {folder / program.name: batch for program, batch in made.items()}


def listing(program, marked, remark):
    lines = [f"{'>>' if n in marked else '  '} {n:2} {step.text}" for n, step in enumerate(program.operations)]
    return "\n".join([f"seed {program.seed}, {program.pages} pages: {remark}", *lines])


def lines_of(report, rule, executable):
    findings = [finding for finding in report["findings"] if finding["rule"] == rule]
    assert {Path(finding["file"]).stem for finding in findings} <= {executable.name}
    return {finding["line"] for finding in findings}


def judge(outcome, program, redundant, missing):
    """`redundant` and `missing` are the indices of the operations that kerntime named."""
    operations = program.operations
    existing = hazards(operations)
    in_a_hazard = {index for pair in existing for index in pair}
    created = hazards(operations, redundant) - existing
    wrong = redundant - set(waits_in(operations))
    if created:
        wrong |= {wait for wait in redundant if any(first < wait < second for first, second in created)}
    if wrong or created:
        outcome.harmful_advice.append(listing(program, redundant, f"removing these unorders {sorted(created)}"))
    if missing - in_a_hazard:
        outcome.false_alarms.append(listing(program, missing - in_a_hazard, "these are in no hazard"))
    between_kernels = {
        second for first, second in existing if all("<<<" in operations[n].text for n in (first, second))
    }
    outcome.counts.update(
        {
            "programs": 1,
            "waits": len(waits_in(operations)),
            "truly needed": len(needed_waits(operations)),
            "reported redundant": len(redundant),
            "wrongly reported": len(wrong),
            "hazard lines": len(in_a_hazard),
            "found": len(missing & in_a_hazard),
            "host lines found": sum(operations[index].kind == "host" for index in missing & in_a_hazard),
            "launches that race with an earlier one": len(between_kernels),
            "of those found": len(between_kernels & missing),
            "false alarms": len(missing - in_a_hazard),
        }
    )


@pytest.fixture(scope="module", params=[(), ("--watch-memory",)], ids=["unwatched", "watched"])
def outcome(request, kerntime, batches):
    outcome = Outcome(watched=bool(request.param))
    for executable, batch in batches.items():
        output = f"{executable}{'.watched' if outcome.watched else ''}"
        command = [kerntime, "run", "-o", f"{output}.kt", "--json", f"{output}.json", *request.param, "--", executable]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stdout) == (0, f"finished {len(batch)} programs\n"), done.stderr[-2000:]
        report = json.loads(Path(f"{output}.json").read_text())
        assert report["summary"]["gpu_records"] >= report["summary"]["kernels"] > 0
        outcome.contradictions.append(report["summary"]["order_contradictions"])

        named = [lines_of(report, rule, executable) for rule in ("redundant-sync", "missing-sync")]
        elsewhere = set().union(*named)
        for program, first in batch:
            own = set(range(first, first + len(program.operations)))
            judge(outcome, program, *({line - first for line in lines & own} for lines in named))
            elsewhere -= own
        outcome.false_alarms += [f"{executable.name}.cu:{line} is no operation" for line in sorted(elsewhere)]
    return outcome


def test_removing_every_wait_called_redundant_makes_no_new_hazard(outcome):
    assert len(outcome.harmful_advice) == 0, "\n\n".join(sorted(outcome.harmful_advice, key=len)[:5])


def test_every_missing_sync_is_on_a_line_in_a_hazard(outcome):
    assert len(outcome.false_alarms) == 0, "\n\n".join(sorted(outcome.false_alarms, key=len)[:5])


def test_no_gpu_timestamp_contradicts_the_order_model(outcome):
    assert outcome.contradictions == [0] * FILES


def test_many_waits_are_needed_and_many_faults_are_reported(outcome, capsys):
    counts = outcome.counts
    with capsys.disabled():
        figures = ", ".join(f"{name} {count}" for name, count in counts.items())
        print(f"\n{'with' if outcome.watched else 'without'} --watch-memory: {figures}")
    assert counts["truly needed"] >= 1000
    assert counts["reported redundant"] >= 300
    assert counts["found"] >= 50
    assert counts["host lines found"] >= 50 or not outcome.watched
    assert (
        counts["of those found"] >= 0.95 * counts["launches that race with an earlier one"] > 0 or not outcome.watched
    )
