"""The ways in which a PyTorch trace is written, saved again, broken or cut short."""

import gzip
import json
import re

import pytest
from script import Script, item_loop
from zstandard_data import zstd

SCRIPT = item_loop(rounds=2000)  # several windows
TEXT = SCRIPT.text()
TOTALS = [2000, 2000 * 500_000, 2000, 2001]


def totals(result):
    return [result["summary"][name] for name in ("kernels", "kernel_ns", "copies", "syncs")]


def file_notes(result):
    return [note["message"] for note in result["notes"] if note["kind"].startswith("trace-")]


def as_in_2021(text):
    for new, old in {
        "kernel": "Kernel",
        "gpu_memcpy": "Memcpy",
        "cuda_runtime": "Runtime",
        "cpu_op": "Operator",
    }.items():
        text = text.replace(f'"cat": "{new}"', f'"cat": "{old}"')
    return re.sub(r'"tid": (\d+)', r'"tid": "\1"', text.replace('"tid": 7,', '"tid": "stream 7",'))


SAME = {
    "byte-order mark": lambda: "\ufeff" + TEXT,
    "CRLF": lambda: TEXT.replace("\n", "\r\n"),
    "minified": lambda: json.dumps(SCRIPT.document(), separators=(",", ":")),
    "sorted keys": lambda: json.dumps(SCRIPT.document(), sort_keys=True, indent=1),
    "events first and backwards": lambda: json.dumps({"traceEvents": SCRIPT.events[::-1], **SCRIPT.properties}),
    "gzip": lambda: gzip.compress(TEXT.encode(), 1),
    "gzip in two parts": lambda: gzip.compress(TEXT[:999].encode()) + gzip.compress(TEXT[999:].encode(), 1),
    "zstd in two parts": lambda: zstd(TEXT[:999].encode()) + zstd(TEXT[999:].encode()),
    "since 1970": lambda: re.sub(r'"ts": (\d+)', lambda ts: f'"ts": {int(ts[1]) + 1712195495505582}', TEXT),
    "exponents": lambda: TEXT.replace('"dur": 500.0', '"dur": 5e2'),
    "2021": lambda: as_in_2021(TEXT),
    "a last comma": lambda: TEXT.replace("\n],", ",\n],"),
    "a huge integer": lambda: TEXT.replace('"args": {}', '"args": {"n": 184467440737095516160}'),
    "a bare N/A": lambda: TEXT.replace('"args": {}', '"args": {"n": N/A}'),
}


@pytest.mark.parametrize("make", SAME.values(), ids=SAME)
def test_another_form_gives_the_same_report(report, make):
    expected = report(TEXT)
    assert totals(expected) == TOTALS
    assert report(make()) == expected


def test_a_bare_array_lacks_only_the_gpus_name(report):
    expected = report(TEXT)
    expected["summary"]["devices"] = []
    assert report(json.dumps(SCRIPT.events)) == expected


def test_a_pipe_is_read(run_report):
    assert totals(json.loads(run_report("/dev/stdin", "--json", "-", input=TEXT.encode()).stdout)) == TOTALS


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb"C:\Users\k", r"C:\Users\k"),
        (b'a "b" c', 'a "b" c'),
        (b'a "b', 'a "b'),
        (b'split("}")', 'split("}")'),
        (b"a\nb", "a\nb"),
        (b"a\x02b", "a\x02b"),
        (b"caf\xe9", "caf\ufffd"),
    ],
)
def test_broken_names_are_mended_and_counted(report, written, read):
    result = report(TEXT.encode().replace(b"gemm", written))
    assert totals(result) == TOTALS
    assert [kernel["signature"] for kernel in result["kernels"]] == [read]
    assert "2,000 mended, 0 skipped" in file_notes(result)[0]


@pytest.mark.parametrize("path", [r"C:\Users\me\train.py", r"C:\new\train.py"])
def test_a_windows_path_is_still_the_users_file(report, path):
    text = item_loop().text().replace("train.py", path).replace("trace.json", r"C:\Users\trace.json")
    assert report(text)["findings"][0]["file"] == path.replace("\\", "/")


@pytest.mark.parametrize("before", ["deviceProperties", "traceEvents", "traceName"])
@pytest.mark.parametrize(
    "metadata",
    ['"a": say "it" twice,', '"a": ,', '"a": {"b": [},', "junk,", '"a": "{"b": {"c": "d"}, "n": 1}",', '"a": "b"}c",'],
)
def test_broken_metadata_costs_nothing_else(report, metadata, before):
    result = report(TEXT.replace(f'"{before}"', f'{metadata}\n"{before}"'))
    assert (totals(result), result["summary"]["devices"]) == (TOTALS, ["Test GPU"])
    assert "1 mended, 0 skipped" in file_notes(result)[0]


@pytest.mark.parametrize("written", ['a"b', "C:\\"])
def test_stray_quotes_in_what_is_not_read_hide_no_event(report, written):
    parts = json.dumps(SCRIPT.document(), separators=(",", ":")).split('"args":{}')
    broken = [
        part + ('"args":{"x":"' + written + '"}' if n % 50 == 0 else '"args":{}') for n, part in enumerate(parts[:-1])
    ]
    assert totals(report("".join(broken) + parts[-1])) == TOTALS


def test_merged_processes_are_counted_but_not_judged(report):
    script = item_loop()
    script.events += [event | {"pid": event["pid"] + 1} for event in script.events]
    result = report(script)
    assert (totals(result)[0], result["findings"], result["waits"]) == (10, [], [])
    assert [note["kind"] for note in result["notes"]] == ["not-judged"]


def test_an_event_beyond_mending_is_skipped_and_counted(report):
    result = report(TEXT.replace('"name": "gemm"', '"name": [[', 3).replace(', "dur": 500.0', "", 4))
    assert totals(result)[0] == 1996
    assert "0 mended, 4 skipped" in file_notes(result)[0]


def test_a_broken_last_event_does_not_make_the_trace_cut_short(report):
    start, _, end = TEXT.rpartition('"name": ')
    [note] = file_notes(report(start + '"name": [[' + end))
    assert "0 mended, 1 skipped" in note


@pytest.mark.parametrize("compressed", [False, True])
def test_a_trace_cut_short_gives_what_is_there(report, compressed):
    text = TEXT[: [found.start() for found in re.finditer("gemm", TEXT)][1500]]
    result = report(gzip.compress(text.encode(), 1)[:-8] if compressed else text)
    assert totals(result)[0] == 1500
    assert "cut short" in file_notes(result)[0] and "skipped 1 record" in file_notes(result)[0]
    assert not result["summary"]["complete"]


def test_zstd_that_is_cut_short_is_not_complete(report):
    result = report(zstd(TEXT.encode()) + zstd(b" " * 99)[:-3])
    assert "cut short" in file_notes(result)[0] and not result["summary"]["complete"]


def test_a_kernel_that_was_not_timed_does_not_stretch_the_trace(report):
    script = Script()
    script.now = 1712195495505582
    script.operator()
    script.add("kernel", "untimed", 0, 0, stream=7)
    summary = report(script)["summary"]
    assert summary["kernels"] == 2
    assert sum(summary["gpu_time"].values()) < 1_000_000


def test_a_driver_wait_inside_a_runtime_wait_counts_once(report):
    script = Script()
    script.operator(), script.call("cudaDeviceSynchronize", length=600)
    script.add("cuda_driver", "cuCtxSynchronize", script.now - 599, 598)
    script.call("cuStreamSynchronize_ptsz")
    assert report(script)["summary"]["syncs"] == 2
