#!/usr/bin/env python3
"""Write the inputs that fuzzing starts from: seeds.py FOLDER [BUILD]. The logs need a BUILD that has the probe."""

import gzip
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import tomllib

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "traces"))

from export import Export  # noqa: E402
from script import Script, item_loop  # noqa: E402
from zstandard_data import zstd  # noqa: E402

LONGEST = 17_000


def varint(number):
    bits, out = (number << 1 ^ number >> 63) & (2**64 - 1), bytearray()
    while bits > 127:
        out.append(bits & 127 | 128)
        bits >>= 7
    return bytes([*out, bits])


def encoded(row):
    cells = [cell.encode() if isinstance(cell, str) else -1 if cell is None else cell for cell in row]
    return b"".join(varint(len(cell)) + cell if isinstance(cell, bytes) else varint(cell) for cell in cells)


def in_todays_format(layout, database):
    """The first process's rows of each table, with zeros for a column and no rows for a table that the file lacks."""
    for table, names in layout:
        stored = {column[1] for column in database.execute(f"PRAGMA table_info({table})")}
        cells = ", ".join(name if name in stored else "0" for name in names)
        yield database.execute(f"SELECT {cells} FROM {table} WHERE process = 0").fetchall() if stored else []


def recording():
    schema = (TESTS.parent / "src/formats/kt_schema.hpp").read_text()
    *rows, tables = (re.findall(r'visit\("(\w+)"', body) for body in re.split(r"\nvoid \w+\(Is<", schema)[1:])
    run, _gap, process, *others = rows
    layout = list(zip(["run", "processes", *tables], [run, process, *others], strict=True))
    for path in sorted([*TESTS.glob("recordings/*.kt"), *TESTS.glob("version_1/*.kt")]):
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
            (run,), (process,), *found = in_todays_format(layout, database)
        tables = [varint(len(table)) + b"".join(map(encoded, table)) for table in found]
        yield b"".join([encoded(run), encoded(process), *tables])


def pytorch():
    script = Script(sync_records=True)
    with script.python("train.py(3): train"), script.step(1):
        script.clock()
        script.operator(stream=8, kernel="ncclDevKernel_AllReduce")
        script.wait_for_stream(8)
        script.operator()
        script.clock()
        script.synchronize()
    for text in (script.stop().text(), item_loop(3).text(), item_loop(3, stacks=False).text()):
        yield from (text.encode(), text.replace("gemm", 'a"b\\').encode(), gzip.compress(text.encode()))
        yield zstd(text.encode())


def database():
    export = Export()
    for _ in range(3):
        export.launch()
        export.wait(chain=[("_Z4stepv", "/app/program")])
        export.record_event()
        export.download()
    with tempfile.TemporaryDirectory() as folder:
        path = export.save(Path(folder, "export"))
        with closing(sqlite3.connect(path)) as exported:
            exported.executescript("PRAGMA page_size = 512; VACUUM")
        yield path.read_bytes()
    yield (TESTS / "version_1/events.kt").read_bytes()


def binary():
    yield b".version 8.0\n.target sm_90\n"
    yield (TESTS / "live/programs/concat.fatbin").read_bytes()
    yield from (path.read_bytes() for path in sorted(TESTS.glob("recordings/profiles/*.cubin")))
    if not shutil.which("nvcc"):
        return
    with tempfile.TemporaryDirectory() as folder:
        for flags in (["--cubin"], ["--fatbin"], ["--fatbin", "-Xfatbin=-compress-all"], ["-lib", "-rdc=true"]):
            output = Path(folder, "output")
            command = ["nvcc", "-arch=sm_90", *flags, TESTS / "unit/measure/sample.cu", "-o", output]
            subprocess.run(command, check=True)
            yield output.read_bytes()
            output.unlink()


def source():
    for language, letters in (("python", "`bd"), ("cpp", "ac")):
        spellings = tomllib.loads((TESTS / f"live/spellings/{language}.toml").read_text())
        for number, body in enumerate(spellings.values()):
            yield (letters[number % len(letters)] + body.replace("---", "")).encode()


def text():
    yield b'dDevice 0: "K20m"\n CUDA Capability Major/Minor version number: 3.5\n (13) Multiprocessors, (192) CUDA'
    yield b"lmpirun -np 8 --host a,b ./solver"
    yield b"lpython -m torch.distributed.run --nnodes=2 --nproc-per-node 4 train.py"
    yield b"n_ZN6thrust6detail4fillIPKfLi4EEEvT_PiSt6vectorIfSaIfEE"
    yield b"o" + b"".join(b"sum 1.5e3\ntook %d.5 ms, 2 GB/s\n" % number for number in range(3))
    yield b"r" + b"".join((TESTS / "results/bench.json").read_bytes().split())
    yield b"s# accepted\nredundant-sync solver.cu:41\n* ns::step\n"


def logs():
    built = Path(sys.argv[2] if len(sys.argv) > 2 else "").resolve()
    live, probe = built / "tests/live", built / "lib/kerntime/libkerntime_probe.so"
    python = Path(__file__).parents[1] / "live/python"
    runs = [
        (live / "timed", "timer_without_wait"),
        (live / "timed", "needless_wait"),
        (live / "errors", "reset"),
        (live / "process", "exit_thread"),
        (sys.executable, "-B", python / "scripts/backward.py"),
    ]
    for command in runs if probe.exists() else []:
        with tempfile.TemporaryDirectory() as folder:
            variables = {"KERNTIME_LOG_DIR": folder, "LD_PRELOAD": probe, "LD_LIBRARY_PATH": live / "driver"}
            variables["KERNTIME_CUPTI"] = live / "cupti/libcupti.so"
            variables["PYTHONPATH"] = python / "site-packages"
            variables["STAND_IN_TORCH"] = live / "site-packages/torch/lib/libtorch_cpu.so"
            subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
            yield b"next log".join(
                path.read_bytes().rstrip(b"\0") + bytes(48) for path in sorted(Path(folder).glob("*/*"))
            )


if __name__ == "__main__":
    for target in (binary, database, logs, pytorch, recording, source, text):
        folder = Path(sys.argv[1], target.__name__)
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(target()):
            if len(seed) <= LONGEST or target is not recording:
                (folder / f"seed-{number}").write_bytes(seed)
