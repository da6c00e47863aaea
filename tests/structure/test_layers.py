"""Reads the sources, and holds them to the order of layers that docs/design.md gives."""

import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"

# What each folder builds on. It may include those, and whatever they may.
BUILDS_ON = {
    "base": [],
    "measure": ["base"],
    "wire": ["measure"],
    "cupti": ["wire"],
    "probe": ["cupti"],
    "trace": ["base"],
    "formats": ["trace", "wire"],
    "runner": ["trace", "cupti", "source"],
    "source": ["base"],
    "resolve": ["trace", "source", "wire"],
    "analysis": ["resolve"],
    "experiments": ["analysis", "runner"],
    "gpu": ["measure"],
    "report": ["analysis", "gpu"],
    "patch": ["report", "source"],
    "cli": ["experiments", "formats", "patch"],
    "sampling": ["cupti"],
    "replay": ["sampling", "probe"],
    "library": ["sampling", "report"],
}
# Source text is understood once, in resolve.
NEVER = {("analysis", "source"), ("report", "source")}

# The ways to ask who recorded a trace, or in which language a frame is.
PROVENANCE = re.compile(
    r"(\.|->)imported\b|\bimported(->| \?| &&|\))|\bis_in_python\b|\brecorded_by\(\)|\bRecordedBy::|\bProfiler::"
    r"|(recording\w*(\[\w+\]|\.front\(\))?|imported)(\.|->)source\b|([=!]=|,|case) Language::"
)
MAY_ASK = {"formats", "resolve"}
MOST_QUESTIONS = 19


def reach(folder):
    return {folder}.union(*(reach(below) for below in BUILDS_ON[folder]))


def lines_of(root):
    for path in sorted(root.rglob("*")):
        if path.suffix in (".cpp", ".hpp", ".def", ".cu"):
            name = path.relative_to(root)
            for number, line in enumerate(path.read_text().splitlines(), 1):
                yield name.parts[0], f"{name}:{number}", line


def forbidden_includes(root):
    found = []
    for folder, place, line in lines_of(root):
        if include := re.match(r'\s*#\s*include\s*["<]([^/">]+)/', line):
            other = include[1]
            is_ours = other in BUILDS_ON or other == ".."
            if is_ours and (other not in reach(folder) or (folder, other) in NEVER):
                found.append(f"{place}: {folder} -> {other}")
    return found


def questions_of_provenance(root):
    return [
        place
        for folder, place, line in lines_of(root)
        if folder not in MAY_ASK and PROVENANCE.search(line.partition("//")[0])
    ]


def test_every_folder_has_a_place():
    assert {path.name for path in SOURCES.iterdir() if path.is_dir()} == set(BUILDS_ON)


def test_includes_follow_the_layers():
    assert forbidden_includes(SOURCES) == []


def test_few_lines_ask_where_a_trace_came_from():
    questions = questions_of_provenance(SOURCES)
    assert len(questions) <= MOST_QUESTIONS, "ask resolve/visibility.hpp for what these need:\n" + "\n".join(questions)


def test_both_checks_find_what_they_look_for(tmp_path):
    for name, text in {
        "runner/a.cpp": '#include "trace/trace.hpp"\n#include "analysis/facts.hpp"\n#include "../report/json.hpp"',
        "analysis/b.cpp": '#include "source/line.hpp"\nif (trace.imported) return;  // recording.source',
        "resolve/c.cpp": '#include "source/line.hpp"\nif (trace.imported) return;',
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert forbidden_includes(tmp_path) == [
        "analysis/b.cpp:1: analysis -> source",
        "runner/a.cpp:2: runner -> analysis",
        "runner/a.cpp:3: runner -> ..",
    ]
    assert questions_of_provenance(tmp_path) == ["analysis/b.cpp:2"]
