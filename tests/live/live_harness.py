"""Runs programs under kerntime, on the stand-in driver, and reads what comes out."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from progress import without_progress

PROGRAMS = Path(__file__).parent / "programs"
PROBE_SOURCES = Path(__file__).parents[2] / "src/probe"
OPAQUE_SYMBOLS = PROBE_SOURCES / "opaque_symbols.def"
PROBE = "lib/kerntime/libkerntime_probe.so"
TIMEOUT = 60
WATCH = ["--watch-memory"]


def fetched(pattern):
    """A part of CUDA that scripts/test has put in build/cuda. The test is skipped without it."""
    found = sorted((Path(__file__).parents[2] / "build/cuda").glob(pattern))
    if not found:
        pytest.skip(f"there is no build/cuda/{pattern}")
    return found[0]


def toolkit_headers(built):
    return [Path(folder) for folder in json.loads((built / "toolkit.json").read_text())["include"].split(";")]


def marked(program, mark):
    """The file and line that carry the comment `// @mark`."""
    path = PROGRAMS / f"{program}.cpp"
    (line,) = (n for n, text in enumerate(path.read_text().splitlines(), 1) if text.endswith(f"// @{mark}"))
    return path.name, line


def place(row):
    return Path(row["file"]).name, row["line"]


def entry_point_rows():
    """(name, symbol, since, per-thread suffix) for each form in the probe's table."""
    text = (PROBE_SOURCES / "entry_points.def").read_text()
    rows = []
    for macro, arguments in re.findall(r"^(PLAIN|STREAMED)\((.*)", text, re.MULTILINE):
        name, tail, since, *rest = (word.strip() for word in arguments.split(","))
        rows.append((name, name + tail, int(since), ""))
        if macro == "STREAMED":
            rows.append((name, name + tail + rest[0], int(rest[1]), rest[0]))
    return rows


def wrapped_symbols():
    rows = {symbol for _, symbol, _, _ in entry_point_rows()} | {"cuGetProcAddress", "cuGetProcAddress_v2"}
    return rows | {"".join(parts) for parts in re.findall(r"OPAQUE\((\w+),(\w*)\)", OPAQUE_SYMBOLS.read_text())}


def harmless_names():
    listed = re.search(r"kHarmless =(.*?);", (PROBE_SOURCES / "../wire/entry_classes.hpp").read_text(), re.DOTALL)
    return {f"cu{stem}" for stem in re.findall(r"\w+", listed[1])}


def unclassed(symbols):
    """Those that the probe neither wraps nor knows to be harmless."""
    harmless = harmless_names()
    return {symbol for symbol in symbols - wrapped_symbols() if symbol.split("_")[0] not in harmless}


def assert_refused(done, words):
    (line,) = without_progress(done.stderr).splitlines()
    assert line.startswith("kerntime: ")
    assert words in line
    assert done.returncode == 2


def exported_symbols(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1].split("@")[0] for line in listing.splitlines()}


@dataclass
class Run:
    status: int
    stdout: str
    text: str
    report: dict
    recording: Path

    @property
    def summary(self):
        return self.report["summary"]

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def notes(self):
        return {note["kind"]: note["message"] for note in self.report["notes"]}

    @property
    def kernel_counts(self):
        return {kernel["name"]: kernel["count"] for kernel in self.report["kernels"]}

    def places(self, rule):
        return [place(finding) for finding in self.findings if finding["rule"] == rule]

    def wait_at(self, where):
        (wait,) = (wait for wait in self.report["waits"] if place(wait) == where)
        return wait

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.recording)) as database:
            return database.execute(sql, parameters).fetchall()

    def count_calls(self, kind):
        return self.query("SELECT count(*) FROM call_list WHERE kind = ?", kind)[0][0]


class Lab:
    """A working folder, and an environment that has the stand-ins and nothing of the caller's but its PATH."""

    def __init__(self, kerntime, built, folder):
        self.executable = kerntime
        self.built = built
        self.folder = folder / "work"
        self.logs = folder / "logs"
        self.folder.mkdir()
        self.logs.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "TMPDIR": str(self.logs),
            "LD_LIBRARY_PATH": str(built / "driver"),
            "KERNTIME_CUPTI": str(built / "cupti/libcupti.so"),
            "OWN_PLUGIN": str(built / "plugins/libown.so"),
            "INSTALLED_PLUGIN": str(built / "site-packages/libinstalled.so"),
            # Which processor scripts/aarch64 emulates.
            **{name: value for name, value in os.environ.items() if name.startswith("QEMU_")},
        }

    def command(self, program, scenario):
        return [str(self.built / program), scenario]

    def execute(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, encoding="utf-8", timeout=TIMEOUT, **(pipes | options)
        )

    def kerntime(self, *arguments, **options):
        return self.execute([self.executable, *arguments], **options)

    def record(self, *command, flags=(), **options):
        done = self.kerntime("run", *flags, "-o", "run.kt", "--json", "run.json", "--", *command, **options)
        assert (self.folder / "run.json").exists(), done.stderr
        report = json.loads((self.folder / "run.json").read_text())
        return Run(done.returncode, done.stdout, done.stderr, report, self.folder / "run.kt")

    def run(self, program, scenario, status=0, **options):
        run = self.record(*self.command(program, scenario), **options)
        assert run.status == status, run.stdout + run.text
        return run

    def run_unharmed(self, program, scenario, **options):
        """Runs it alone and under kerntime: both must succeed and print the same."""
        alone = self.execute(self.command(program, scenario))
        assert alone.returncode == 0, f"it fails even without kerntime: {alone.stdout}{alone.stderr}"
        run = self.run(program, scenario, **options)
        assert run.stdout == alone.stdout
        return run


class Simulator(Lab):
    """A lab whose driver really runs kernels, for bench, tune and compare."""

    def __init__(self, kerntime, built, folder):
        super().__init__(kerntime, built, folder)
        self.environment["LD_LIBRARY_PATH"] = f"{built / 'simulator'}:{built.parents[1] / 'lib'}"

    def measure(self, command, *arguments, status=0, **options):
        """The finished process, with its JSON as `.report`, and that file's results as `.results`."""
        done = self.kerntime(command, "--json", "out.json", *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        done.report = json.loads((self.folder / "out.json").read_text())
        done.results = done.report["results"]
        done.words = " ".join(done.stderr.split())
        return done

    def on(self, command, scenario, *flags, **options):
        return self.measure(command, *flags, "--", *self.command("replays", scenario), **options)

    @property
    def runs(self):
        """The result of each run that came to its end."""
        return [int(line) for line in (self.folder / "runs").read_text().split()]
