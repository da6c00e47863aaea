"""An output replaces nothing of the user's, and holds no secret from the command line."""

import json
import shlex
import sqlite3
from contextlib import closing

import pytest
from live_harness import assert_refused

SECRETS = ["--api-token=tiger7", "--password", "tiger7", "pg://me:tiger7@db/x", "--max-tokens", "512"]
SHOWN = "--api-token=REDACTED --password REDACTED pg://me:REDACTED@db/x --max-tokens 512"
FILES = {"-o": "a.kt", "--json": "a.json", "--html": "a.html", "--sarif": "a.sarif", "--perfetto": "a.trace"}
ALL_OUTPUTS = [word for pair in FILES.items() for word in pair]


def shell(lab, line):
    lab.environment |= {"K": lab.executable, "P": shlex.join(lab.command("timed", "right"))}
    return lab.execute(["bash", "-c", line])


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "$K run --json /dev/stdout -- $P >> log",
        "$K run --json /dev/stderr -- $P 2>> log",
        "$K run --json /dev/fd/5 -- $P 5>> log",
        "$K run --json /proc/self/fd/1 -- $P >> log",
        "exec 5>> log; $K run --json /proc/$$/fd/5 -- $P; true",
        "ln -s /dev/stdout link; $K run --json link -- $P >> log",
        "$K bench --json /dev/stdout -- $P >> log",
        "$K occupancy --device h100 --json /dev/stdout >> log",
        "GITHUB_STEP_SUMMARY=log $K run --json log -- $P",
    ],
)
def test_a_log_that_an_output_is_appended_to_keeps_its_start(lab, line):
    (lab.folder / "log").write_text("earlier\n")
    assert shell(lab, line).returncode == 0
    log = (lab.folder / "log").read_text()
    assert log.startswith("earlier\n")
    assert json.loads(log[log.index('{\n  "schema"') :])["schema"] == 1


def test_what_is_printed_before_and_after_an_output_stays(lab):
    shell(lab, "{ $K run --json /dev/stdout -- $P; echo later; } > log")
    first, *report, last = (lab.folder / "log").read_text().splitlines()
    assert (first, json.loads("".join(report))["schema"], last) == ("cuMemcpyDtoH_v2", 1, "later")


def test_a_recording_can_go_to_a_descriptor(lab):
    assert shell(lab, "$K run -o /dev/fd/5 -- $P 5> a.kt && $K report a.kt").returncode == 0


@pytest.mark.parametrize(
    "line",
    [
        "$K run --json c.json -- $P c.json",
        "$K run --json c.json -- $P --config=./c.json",
        "$K run --json c.json -- $P -cc.json",
        "$K run --json c.json -- $P @c.json",
        "$K run --json c.json -- $P a.json,c.json",
        "$K run --json c.json -- $P soft",
        "$K run --json soft -- $P $PWD/c.json",
        "$K run --json hard -- $P c.json",
        '$K run --json c.json -- sh -c "$P <c.json"',
        "$K run --json c.json -- $P < c.json",
        "$K run --json c.json -- $P >> c.json",
        "$K run --json /dev/stdin -- $P < c.json",
        "$K run --json /dev/fd/57 -- $P",
        "$K run -o c.json -- $P c.json",
        "$K run --json new.json -- $P --out=new.json",
        "$K run --json c.json --html hard -- $P",
        "$K bench --json c.json -- $P --config c.json",
        "$K tune --html c.json -- $P --config c.json",
        '$K compare --markdown c.json "$P" "$P --config=c.json"',
    ],
)
def test_a_file_that_the_program_is_given_stays_even_if_kerntime_wrote_it(lab, line):
    shell(lab, "$K occupancy --device h100 --json c.json; ln -s c.json soft; ln c.json hard")
    before = files_in(lab.folder)
    done = shell(lab, line)
    assert_refused(done, "cannot write")
    assert (done.stdout, files_in(lab.folder)) == ("", before)


@pytest.mark.parametrize(
    ("option", "name", "content"),
    [
        ("--json", "c.json", '{"mine": 1}'),
        ("--json", "c.json", '{"schema": 1, "mine": 1}'),
        ("--perfetto", "list.json", "\n[1, 2]"),
        ("--html", "index.html", "<!DOCTYPE html><title>mine</title>"),
        ("--sarif", "a.sarif", '{"$schema": "sarif", "runs": [{"tool": {"driver": {"name": "other"}}}]}'),
        ("--json", "notes.txt", "my notes"),
        ("-o", "weights", "PK\0\0"),
        ("-o", "start", "#!/bin/sh"),
    ],
)
def test_a_file_that_kerntime_did_not_write_stays(lab, option, name, content):
    (lab.folder / name).write_text(content)
    assert_refused(lab.kerntime("run", option, name, "--", "touch", "started"), "would be lost")
    assert files_in(lab.folder) == {name: content.encode()}


@pytest.mark.parametrize("name", ["shop.db", "shop.kt"])
def test_a_recording_replaces_no_other_database(lab, name):
    with closing(sqlite3.connect(lab.folder / name)) as database:
        database.execute("CREATE TABLE orders (id)")
    before = files_in(lab.folder)
    assert_refused(lab.kerntime("run", "-o", name, "--", "touch", "started"), "a database")
    assert files_in(lab.folder) == before


def test_a_file_that_the_program_makes_stays_and_the_output_goes_beside_it(lab):
    (lab.folder / "job").write_text("$P; echo result > out.json")
    done = shell(lab, "$K run --json out.json --html out.html -- sh job")
    assert done.returncode == 2 and "the output is in out-2.json" in done.stderr
    files = files_in(lab.folder)
    assert (files["out.json"], json.loads(files["out-2.json"])["schema"]) == (b"result\n", 1)
    assert "out.html" in files


def test_each_output_replaces_its_own_earlier_one_through_a_link(lab):
    (lab.folder / "a.json").symlink_to("later.json")
    for mark in ("first", "second"):
        assert lab.kerntime("run", *ALL_OUTPUTS, "--", *lab.command("timed", "right"), mark).returncode == 0
    assert (lab.folder / "a.json").is_symlink()
    assert all(b"right second" in files_in(lab.folder)[name] for name in ("a.kt", "later.json", "a.html"))


@pytest.mark.parametrize(("old", "new"), [(b"\n", b"\r\n"), (b"  ", b"\t")])
def test_an_earlier_output_is_replaced_though_its_spaces_have_changed(lab, old, new):
    line, path = "$K occupancy --device h100 --json a.json", lab.folder / "a.json"
    shell(lab, line)
    written = path.read_bytes()
    path.write_bytes(written.replace(old, new))
    assert (shell(lab, line).returncode, path.read_bytes()) == (0, written)


def test_an_argument_that_only_resembles_an_output_is_no_obstacle(lab):
    assert shell(lab, "$K run -o runs/ --json train -- $P --mode train --logs runs/ data/train").returncode == 0


def test_no_output_and_no_log_of_a_run_holds_a_secret(lab):
    script = '"$0" right; cat "$TMPDIR"/*/run > logged'
    done = lab.kerntime("run", *ALL_OUTPUTS, "--", "sh", "-c", script, lab.built / "timed", *SECRETS)
    files = files_in(lab.folder)
    assert done.returncode == 0 and set(files) == {*FILES.values(), "logged"}
    assert [name for name, content in files.items() if b"tiger7" in content] == []
    assert json.loads(files["a.json"])["command"].endswith(SHOWN)
    assert SHOWN.encode() in files["logged"]


@pytest.mark.parametrize("command", ["bench", "tune", "compare"])
def test_no_output_of_a_timing_holds_a_secret(lab, command):
    program = [*lab.command("timed", "right"), *SECRETS]
    sides = ["--markdown", "a.md", shlex.join(program), f"HF_TOKEN=tiger7 {shlex.join(program)}"]
    rest = sides if command == "compare" else ["--", *program]
    done = lab.kerntime(command, "--budget", "0", "--json", "a.json", "--html", "a.html", *rest)
    texts = [content.decode() for content in files_in(lab.folder).values()]
    assert done.returncode == 0 and len(texts) >= 2
    assert all(SHOWN in text.replace("\\@", "@") for text in texts)
    assert not any("tiger7" in text for text in [done.stderr, *texts])


def test_an_error_that_quotes_the_command_holds_no_secret(lab):
    assert_refused(lab.kerntime("run", "--", "HF_TOKEN=tiger7", "true"), "HF_TOKEN=REDACTED")
