"""Files made to cost more than they weigh. Each is refused by name, with little memory and processor time to spend."""

import gzip
import json
import os
import resource
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from export import Export
from progress import without_progress
from script import Script, item_loop
from zstandard_data import zstd

MEBIBYTE = 1 << 20
RECORDING = Path(__file__).parents[1] / "version_1/events.kt"
SECRET = "hunter2"


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if "ASAN_OPTIONS" not in os.environ:  # ASan reserves terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (1500 * MEBIBYTE, 1500 * MEBIBYTE))


@pytest.fixture
def capped(kerntime, tmp_path):
    def run(*arguments):
        return subprocess.run([kerntime, *arguments], cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap)

    return run


@pytest.fixture
def refusal(capped):
    def line(*arguments):
        done = capped(*arguments)
        assert (done.returncode, done.stdout, without_progress(done.stderr).count("\n")) == (2, "", 1), done.stderr[
            :1000
        ]
        assert Path(arguments[-1]).name in done.stderr
        return done.stderr

    return line


@pytest.fixture
def edited(tmp_path):
    def edit(script):
        path = shutil.copy(RECORDING, tmp_path / "edited.kt")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
        return path

    return edit


def test_a_gzip_bomb(refusal, save):
    bomb = gzip.compress(b'{"traceEvents": [') + gzip.compress(b" " * (16 * MEBIBYTE)) * 1000
    assert "250-fold" in refusal("report", save(bomb))


def test_a_zstd_bomb(refusal, save):
    assert "250-fold" in refusal("report", save(zstd(b'{"traceEvents": [') + zstd(b" " * (16 * MEBIBYTE)) * 1000))


def test_a_json_value_without_end(refusal, save):
    assert "256 MiB" in refusal("report", save(b'{"traceEvents": [{"name": "' + b"a" * (260 * MEBIBYTE)))


def test_a_huge_name(refusal, save):
    script = Script()
    script.operator(kernel="k" * (MEBIBYTE + 1))
    assert "name of more than 1 MiB" in refusal("report", save(script))


def test_json_nested_a_million_deep_costs_only_that_event(capped, save):
    text = item_loop().text().replace('"traceEvents": [', '"traceEvents": [{"ph": ' + "[" * 1_000_000 + "},")
    report = json.loads(capped("report", "--json", "-", save(text)).stdout)
    assert report["summary"]["kernels"] == 5 and "trace-damaged" in [note["kind"] for note in report["notes"]]


def test_calls_nested_too_deep(refusal, save):
    script = Script()
    for depth in range(5000):
        script.add("python_function", f"train.py({depth}): f", depth / 10, 5000 - depth / 5)
    script.operator()
    assert "4,096" in refusal("report", save(script))


def test_a_mangled_name_that_doubles_forty_times_stays_mangled(capped, save):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    references = ["S_", *(f"S{digit}_" for digit in digits), *(f"S1{digit}_" for digit in digits)]
    name = "_Z1f1PIiiE" + "".join(f"S_I{reference}{reference}E" for reference in references[1:41])
    export = Export()
    for _ in range(3):
        export.launch()
        export.wait(chain=[(name, "/app/program")])
    done = capped("report", "--json", "-", save(export))
    assert done.returncode == 0 and name[:40] in done.stdout


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("UPDATE texts SET value = hex(zeroblob(9000000)) WHERE id = 0", "more than 16 MiB"),
        (
            "DROP TABLE threads; CREATE VIEW threads AS WITH RECURSIVE n(tid) AS "
            "(SELECT 1 UNION ALL SELECT tid + 1 FROM n) SELECT 0 AS process, tid FROM n",
            "is damaged",
        ),
        (
            "DROP TABLE threads; CREATE TABLE threads (process, id, tid AS (length(hex(zeroblob(7000000)))))",
            "stores no column called tid",
        ),
        (
            "DELETE FROM stacks; WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n LIMIT 5000) "
            "INSERT INTO stacks SELECT 0, id, 0, nullif(id - 1, -1) FROM n",
            "4,096 frames",
        ),
        (
            "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n LIMIT 5000) "
            "INSERT INTO processes (process, id) SELECT id, 0 FROM n",
            "do not match its checksum",
        ),
        ("INSERT INTO threads VALUES (7, 0, 1)", "belongs to no process"),
    ],
    ids=["value", "view", "computed", "stack", "processes", "stray_row"],
)
def test_a_recording_that_was_tampered_with(refusal, edited, script, cause):
    assert cause in refusal("report", edited(script))


def test_a_table_whose_pages_all_point_to_the_same_rows(refusal, edited):
    """Six pages, each with 50 pointers to the next, stand for 50 ** 6 copies of one page of rows."""
    path = edited("".join(f"CREATE TABLE spare{number} (a);" for number in range(6)))
    with closing(sqlite3.connect(path)) as database:
        [(size,)] = database.execute("PRAGMA page_size")
        pages = [page for (page,) in database.execute("SELECT rootpage FROM sqlite_master WHERE name LIKE 'spare%'")]
        pages += database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'threads'").fetchone()
        database.executescript(
            f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = {pages[0]} WHERE name = 'threads';"
            "DELETE FROM sqlite_master WHERE name LIKE 'spare%'"
        )
    data = bytearray(path.read_bytes())
    for page, child in zip(pages, pages[1:], strict=False):
        cell = size - 8
        head = struct.pack(">BHHHBI", 5, 0, 50, cell, 0, child) + struct.pack(">H", cell) * 50
        data[(page - 1) * size : page * size] = head.ljust(cell, b"\0") + struct.pack(">IB3x", child, 1)
    path.write_bytes(data)
    assert "far more data than a file of its size" in refusal("report", path)


def test_files_without_end_or_nested_too_deep_for_the_other_commands(refusal, save):
    assert "limit is 1 MiB" in refusal("report", RECORDING, "--suppress", "/dev/zero")
    assert "limit is 1 MiB" in refusal("occupancy", "--device", "/dev/zero")
    deep = save('{"results": [], "schema": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}", "deep.json")
    assert "nested more than 64" in refusal("compare", deep, deep)
    long = save('{"schema": 1' + " " * 64 * MEBIBYTE, "long.json")
    assert "limit is 64 MiB" in refusal("compare", long, long)
    assert "lacks the line" in refusal("occupancy", "--device", save("Device 0: a (" + "1" * 900_000, "paste.txt"))


def test_a_fat_binary_that_claims_a_gigabyte(refusal, save):
    entry = struct.pack("<HHIQIIHHIIIQQQ", 2, 1, 64, 8, 8, 0, 0, 9, 90, 0, 0, 0x8000, 0, 1 << 30) + bytes(8)
    assert "250-fold" in refusal("explain", save(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry))


@pytest.mark.parametrize(
    ("name", "quoted"), [("real.py", True), ("link.py", False), ("secret\0.py", False), ("secret", False)]
)
def test_a_trace_can_have_only_a_script_quoted(capped, save, tmp_path, name, quoted):
    for file in ("secret", "real.py"):
        save(f"def train():\n    loss.item()  # {SECRET}\n", file)
    (tmp_path / "link.py").symlink_to("secret")
    trace = save(item_loop().text().replace("train.py(3)", json.dumps(f"{name}(1)")[1:-1]))
    done = capped("report", trace, "--json", "out.json", "--html", "out.html", "--sarif", "out.sarif")
    everything = done.stdout + "".join(path.read_text() for path in tmp_path.glob("out.*"))
    assert done.returncode == 0 and (SECRET in everything) == quoted
