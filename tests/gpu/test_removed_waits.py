"""The GPU is the judge: each wait that kerntime calls redundant is left out, and the data must not change."""

import subprocess
from collections import Counter
from dataclasses import dataclass, field

import programs
import pytest
from widened_programs import FEATURES, WidenedProgram, source_of

FILES = 10
PROGRAMS_IN_A_FILE = 200


@dataclass
class Trials:
    counts: Counter = field(default_factory=Counter)
    racy: list = field(default_factory=list)
    harmful: list = field(default_factory=list)


def digests(command, runs):
    text = "".join(f"{number} {sum(1 << wait for wait in waits)} {int(serial)}\n" for number, waits, serial in runs)
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr[-2000:]
    return dict(zip(runs, done.stdout.split(), strict=True))


def listing(program, waits):
    marked = {program.waits[wait] for wait in waits}
    lines = [f"{'>>' if n in marked else '  '} {line}" for n, line in enumerate(program.lines)]
    return "\n".join([f"seed {program.seed}", *program.setup, *lines])


def try_batch(kerntime, executable, batch, wait_lines, trials):
    as_written = [(number, (), False) for number in range(len(batch))]
    recorded = digests([kerntime, "run", "-o", f"{executable}.kt", "--", executable], as_written)
    report = programs.report_on(kerntime, f"{executable}.kt")
    named = {finding["line"] for finding in report["findings"] if finding["rule"] == "redundant-sync"}
    trials.counts["contradictions"] += report["summary"]["order_contradictions"]

    removals, controls = {}, []
    for number, lines in enumerate(wait_lines):
        redundant = tuple(wait for wait, line in enumerate(lines) if line in named)
        kept = [wait for wait in range(len(lines)) if wait not in redundant]
        removals |= dict.fromkeys((number, waits, False) for waits in [*zip(redundant), redundant] if waits)
        controls += [(number, (kept[number % len(kept)],), False)] if kept else []
        trials.counts.update({"programs": 1, "waits": len(lines), "redundant": len(redundant)})
        trials.counts.update(batch[number].features if redundant else [])
    one_by_one = [(number, (), True) for number in range(len(batch))]
    found = digests([executable], [*one_by_one, *removals, *controls])

    def differs(run, among=found):
        return among[run] != found[run[0], (), True]

    trials.racy += [listing(batch[run[0]], ()) for run in as_written if differs(run, recorded)]
    trials.harmful += [listing(batch[run[0]], run[1]) for run in removals if differs(run)]
    trials.counts.update({"removals": len(removals), "controls": len(controls), "changed": sum(map(differs, controls))})


@pytest.fixture(scope="module")
def trials(kerntime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("widened")
    made = {}
    for number in range(FILES):
        batch = [WidenedProgram(number * PROGRAMS_IN_A_FILE + n) for n in range(PROGRAMS_IN_A_FILE)]
        text, wait_lines = source_of(batch)
        source = folder / f"widened_{number}.cu"
        source.write_text(text)
        made[programs.Program(source.stem, source, ("-g", "-arch=native", "-lcuda"))] = batch, wait_lines
    programs.build(list(made), folder)
    trials = Trials()
    for program, (batch, wait_lines) in made.items():
        try_batch(kerntime, folder / program.name, batch, wait_lines, trials)
    return trials


def test_with_all_its_waits_a_program_gives_what_it_gives_one_operation_at_a_time(trials):
    assert len(trials.racy) == 0, "\n\n".join(sorted(trials.racy, key=len)[:3])


def test_leaving_out_the_redundant_waits_alone_or_together_changes_no_data(trials):
    assert len(trials.harmful) == 0, "\n\n".join(sorted(trials.harmful, key=len)[:4])


def test_no_gpu_timestamp_contradicts_the_order_model(trials):
    assert trials.counts["contradictions"] == 0


def test_many_waits_go_beside_every_feature_and_leaving_out_others_does_change_data(trials, capsys):
    with capsys.disabled():
        print("\n" + ", ".join(f"{name} {count}" for name, count in trials.counts.items()))
    assert trials.counts["redundant"] >= 1000
    assert trials.counts["changed"] >= 200
    assert min(trials.counts[feature] for feature in FEATURES) >= 10
