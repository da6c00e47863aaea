"""What holds for every output: where it goes, and that names stay text."""

import gzip
import json
import os
import re
import subprocess
from urllib.parse import unquote_to_bytes

import pytest
from output_tools import AWKWARD_NAMES, FORMATS, RESULTS, recording


def report(kerntime, folder, *arguments):
    command = [kerntime, "report", recording("q2_replace"), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def as_shown(name):
    """Bytes that are not UTF-8 become replacement characters."""
    return os.fsencode(name).decode(errors="replace")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_dash_puts_a_format_in_the_text_reports_place(kerntime, make, tmp_path, kind):
    expected = make.report(recording("q2_replace")).path(kind).read_text()
    assert report(kerntime, tmp_path, f"--{kind}", "-").stdout == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--html", "-", "--sarif", "-"], "--html and --sarif cannot both be -"),
        (["--html", "same", "--perfetto", "same"], "also uses it for something else"),
        (["--sarif", "nowhere/out"], "cannot write nowhere/out"),
    ],
)
def test_outputs_that_cannot_all_be_written_are_refused(kerntime, tmp_path, arguments, words):
    done = report(kerntime, tmp_path, *arguments)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert words in done.stderr


@pytest.mark.parametrize(
    "content", [b'{"schemaVersion": 1, "traceEvents": []}', b'[{"ph": "X"}]', gzip.compress(b"{}")]
)
def test_an_output_never_replaces_a_profilers_trace(kerntime, tmp_path, content):
    (tmp_path / "rank0.json").write_bytes(content)
    done = report(kerntime, tmp_path, "--perfetto", "rank0.json")
    assert done.returncode == 2 and "a profiler's trace" in done.stderr
    assert (tmp_path / "rank0.json").read_bytes() == content


def test_each_output_replaces_an_earlier_one_of_its_own(make):
    make.report(recording("q2_replace"))
    written = make.report(recording("q5_columns"))
    assert all("q5_columns" in written.path(kind).read_text() for kind in FORMATS)


@pytest.mark.parametrize("name", AWKWARD_NAMES.values(), ids=AWKWARD_NAMES)
def test_an_awkward_name_stays_text(make, name):
    written = make.renamed(name)
    assert not re.search(rb"[\x00-\x09\x0b-\x1f]|\xc2[\x80-\x9f]", written.text)
    assert {kernel["signature"] for kernel in written.read("json")["kernels"]} == {as_shown(name)}
    for kind in ("sarif", "perfetto"):
        assert re.fullmatch(rb"[\n -~]*", written.path(kind).read_bytes())

    events = written.read("perfetto")["traceEvents"]
    assert {event["ph"] for event in events} == {"M", "X", "i"}
    assert as_shown(name) in {event["args"].get("signature") for event in events}

    for result in written.read("sarif")["runs"][0]["results"]:
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert re.fullmatch(r"file://[\w/.~%-]+", uri)
        assert unquote_to_bytes(uri).endswith(os.fsencode(name))
        assert not re.search(r"[][{}]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))

    page = written.path("html").read_text()
    data = re.search(r'id="data">(.*?)</script>\n<script>', page, re.DOTALL)[1]
    assert re.fullmatch(r"[ -;=-~]*", data)
    assert json.loads(data)["report"]["command"].endswith(as_shown(name))


def test_the_environment_changes_no_byte_of_any_output(make):
    def outputs(environment):
        written = make.report(recording("q2_replace"), env=environment)
        return [written.text] + [written.path(kind).read_bytes() for kind in FORMATS]

    names = ["API_TOKEN", "USER", "HOME", "PWD", "HOSTNAME", "GITHUB_WORKSPACE", "TZ", "LANG"]
    assert outputs({}) == outputs({name: f"/private-{name}" for name in names})


def test_a_page_holds_the_source_of_its_findings_and_costly_lines_only(make):
    written = make.report(recording("training_with_log"))
    page, found = written.path("html").read_text(), written.read("json")
    lines = found["lines"]
    totals = {field: sum(line[field] for line in lines) for field in ("gpu_ns", "idle_ns")}
    costly = [line for line in lines if any(line[field] >= 0.005 * total for field, total in totals.items())]
    ends = [timer[end] for timer in found["timers"] for end in ("start", "stop")]
    shown = {row["source"] for row in found["findings"] + costly}
    known = shown | {row["source"] for row in lines + found["waits"] + ends}
    data = re.search(r'id="data">(.*?)</script>', page)[1].replace("\\u003c", "<")
    assert {source for source in known if f'"source":{json.dumps(source)}' in data} == shown != known


def test_compare_writes_its_page_beside_its_other_outputs(kerntime, tmp_path):
    sides = [RESULTS / "bench.json"] * 2
    command = [kerntime, "compare", *sides, "--html", "out.html", "--json", "out.json", "--markdown", "-"]
    assert "| " in subprocess.check_output(command, cwd=tmp_path, text=True)
    data = json.loads(re.search(r'id="data">(.*?)</script>', (tmp_path / "out.html").read_text())[1])
    assert data["report"] == json.loads((tmp_path / "out.json").read_text())


def test_a_secret_that_an_older_recording_holds_is_not_passed_on(make):
    written = make.renamed(" --password tiger7")
    page = json.loads(re.search(r'id="data">(.*?)</script>', written.path("html").read_text())[1])
    assert page["report"]["command"] == written.read("json")["command"]
    assert written.read("json")["command"].endswith(" --password REDACTED")
