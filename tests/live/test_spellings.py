"""A timer is seen however it is written, and what only looks like one is not.

A spelling must give timer-misses-gpu-work once, unless its name starts with `right` (it has a timer, and no finding),
`no_timer` (it has neither) or `unpaired` (its timer cannot be followed, and a note says so).
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import pythons
import tomllib
from live_harness import PROGRAMS

MISSES = "timer-misses-gpu-work"
PYTHON, CPP = (
    tomllib.loads((Path(__file__).parent / f"spellings/{name}.toml").read_text()) for name in ("python", "cpp")
)
SCRIPT = """from time import perf_counter as now
import torch
a = torch.Tensor(60_000)
a @ a
torch.cuda.synchronize()
{}
a.item()
"""
HEADERS = """atomic cassert chrono functional iostream map memory optional random stack thread utility vector
sys/resource.h sys/time.h"""
PRELUDE = """#include "gpu.hpp"
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
void show(Clock::duration d) { std::cout << d.count(); }
"""


def script_of(body):
    body = body.replace("LAUNCH", "a @ a").replace("WAIT", "torch.cuda.synchronize()")
    return SCRIPT.format(body.replace("GAP", "\n" * 100))


def program_of(spellings):
    """Each is a function, which the program's argument names. What is above a `---` goes outside it."""
    text, calls = "".join(f"#include <{name}>\n" for name in HEADERS.split()) + PRELUDE, ""
    for name, body in spellings.items():
        outside, _, inside = body.rpartition("---\n")
        text += f"namespace {name}_ {{\n{outside}void run(CUfunction f) {{\n{inside}WAIT\n}}\n}}\n"
        calls += f'if (std::string(argv[1]) == "{name}") {name}_::run(f);\n'
    text += f'int main(int, char** argv) {{\nCUfunction f = start_with("scale");\nLAUNCH\nWAIT\n{calls}}}\n'
    return text.replace("LAUNCH", "launch(f);").replace("WAIT", "check(cuCtxSynchronize());").replace("GAP", "\n" * 100)


def compile_program(built, folder, *words):
    include = json.loads((built / "toolkit.json").read_text())["include"].split(";")
    flags = ["-w", "-std=c++20", "-g", f"-I{PROGRAMS}", *(f"-isystem{each}" for each in include)]
    subprocess.run(["c++", *flags, *words, built / "driver/libcuda.so.1", "-o", "program"], cwd=folder, check=True)
    return folder / "program"


def check(name, run):
    assert run.status == 0, run.text
    faults = [finding["rule"] for finding in run.findings if finding["rule"].startswith("timer-")]
    is_wrong = not name.startswith(("right", "no_timer", "unpaired"))
    assert faults == [MISSES] * is_wrong, run.text
    assert bool(run.report["timers"]) == (not name.startswith(("no_timer", "unpaired"))), run.text
    assert ("unpaired-reads" in run.notes) == (not run.summary["complete"]) == name.startswith("unpaired"), run.text


def run_script(lab, text, name="script.py"):
    (lab.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return pythons.add_packages(lab).record(sys.executable, name)


@pytest.mark.parametrize("name", PYTHON)
def test_python(lab, name):
    check(name, run_script(lab, script_of(PYTHON[name])))


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_cpp(lab, optimisation):
    """One test for all, since compiling takes most of the time."""
    (lab.folder / "all.cpp").write_text(program_of(CPP))
    program, wrong = compile_program(lab.built, lab.folder, optimisation, "all.cpp"), {}
    for name in CPP:
        try:
            check(name, lab.record(program, name))
        except AssertionError as error:
            wrong[name] = error
    assert not wrong, "\n".join([*map(str, wrong.values()), *wrong])


def test_an_unpaired_read_in_a_shared_helper_is_named_by_its_caller(lab):
    run = run_script(lab, script_of("def get():\n    return now()\nt = get() + 1\nLAUNCH\nprint(get() - t)"))
    check("unpaired", run)
    assert "script.py:8," in run.text


def test_reads_that_only_their_source_can_pair_say_so_when_it_is_gone(lab):
    body = """auto a = Clock::now();
for (int i = 0; i < 3; ++i) {
  LAUNCH WAIT
  auto b = Clock::now();
  show(b - a);
  a = b;
}
"""
    (source := lab.folder / "main.cpp").write_text(program_of({"one": body}))
    program = compile_program(lab.built, lab.folder, "main.cpp")
    check("right", lab.record(program, "one"))
    source.unlink()
    run = lab.record(program, "one")
    check("unpaired", run)
    assert "leave the source files" in " ".join(run.text.split())


def test_a_warm_up_is_advised_where_the_timer_is_used_and_not_in_its_helper(lab):
    body = "def get():\n    return now()\nimport triton\nt = get()\ntriton.Kernel()(100)\nWAIT\nprint(get() - t)"
    assert run_script(lab, script_of(body)).places("timer-includes-startup") == [("script.py", 9)]


def test_a_clock_is_followed_through_modules_that_are_on_no_stack(lab):
    (lab.folder / "tools").mkdir()
    (lab.folder / "tools/units.py").write_text("def ms(a, b):\n    return (b - a) * 1e3\n")
    (lab.folder / "tools/clock.py").write_text("import time\n\ndef get():\n    return time.time()\n")
    body = "from tools import clock\nfrom tools.units import ms as f\nt = clock.get()\nLAUNCH\nprint(f(t, clock.get()))"
    run = run_script(lab, script_of(body))
    check("wrong", run)
    assert run.places(MISSES) == [("script.py", 10)]


def test_a_clock_is_followed_through_headers_and_files_that_are_on_no_stack(lab):
    (lab.folder / "include").mkdir()
    (lab.folder / "include/util.h").write_text(
        "#define MARK(t) auto t = Clock::now()\nvoid keep(long), report(long);\n"
    )
    (lab.folder / "include/util.cpp").write_text(
        "#include <cstdio>\nstatic long kept;\nvoid keep(long t) { kept = t; }\n"
        'void report(long t) { printf("%ld", t - kept); }\n'
    )
    body = "MARK(a);\nkeep(a.time_since_epoch().count());\nLAUNCH\nMARK(b);\nreport(b.time_since_epoch().count());\n"
    (lab.folder / "main.cpp").write_text('#include "util.h"\n' + program_of({"one": body}))
    program = compile_program(lab.built, lab.folder, "-Iinclude", "main.cpp", "include/util.cpp")
    check("wrong", lab.record(program, "one"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("mark", "départ").encode(),
        lambda text: (
            text.replace("import torch", "import torch  # coding: latin-1")
            .replace("from time import perf_counter as now", "# coding: latin-1")
            .replace("import torch", "import torch; from time import perf_counter as now")
            .replace("mark", "départ")
            .encode("latin-1")
        ),
    ],
    ids=["byte-order mark", "CRLF", "CR", "tabs", "UTF-8 names", "Latin-1 names"],
)
def test_a_script_may_be_saved_in_any_way(lab, saved):
    run = run_script(lab, saved(script_of("def f():\n    mark = now()\n    LAUNCH\n    print(now() - mark)\nf()")))
    assert run.places(MISSES) == [("script.py", 9)]
    assert "print(now() - " in run.findings[0]["source"]


def test_a_recording_holds_only_the_lines_that_a_report_can_quote_and_needs_no_source(lab):
    body = """# hunter1
token = "hunter2"
marks = {"hunter3": 0}
t0 = now()
hunter4 = 123456789
LAUNCH
# kerntime: ignore redundant-sync
t1 = now()
print({"hunter5": t1 - t0})  # hunter6"""
    run = run_script(lab, script_of(body))
    (lab.folder / "script.py").unlink()
    assert [word for word in (b"hunter", b"123456789", b"marks") if word in run.recording.read_bytes()] == []
    assert [line for (line,) in run.query("SELECT line FROM source_lines")] == [2, 4, 5, 9, 11, 12, 13, 15]
    assert json.loads(lab.kerntime("report", "run.kt", "--json", "-").stdout)["findings"] == run.findings
    assert run.places(MISSES) == [("script.py", 13)]
