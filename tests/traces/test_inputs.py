import gzip
import json
import random
import re
import sqlite3

import pytest
from export import Export
from progress import without_progress
from script import item_loop
from zstandard_data import zstd

TEXT = item_loop().text()


def other_database():
    database = sqlite3.connect(":memory:")
    database.execute("create table people (name)")
    return database.serialize()


def damaged_gzip():
    data = bytearray(gzip.compress(TEXT.encode()))
    data[-6] ^= 1
    return bytes(data)


REFUSED = {
    "is empty": b"",
    "holds nothing": b" \n",
    "PyTorch profiler JSON": random.Random(1).randbytes(500),
    "has no traceEvents": '{"schema": 1}',
    "breaks off": TEXT[:30],
    "not a list": '{"traceEvents": 3}',
    "no event of PyTorch's": '{"traceEvents": [{"ph": "X", "cat": "v8", "name": "gc", "ts": 1, "dur": 1}]}',
    "more text follows": TEXT + TEXT,
    "UTF-16": TEXT.encode("utf-16"),
    "gzip data is damaged": damaged_gzip(),
    "not from kerntime or Nsight": other_database(),
    "zstd data cannot be unpacked": zstd(TEXT.encode())[:4] + b"\xff" * 99,
    "JAX's or TensorFlow's": gzip.compress(
        b'{"traceEvents": [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}}]}'
    ),
    "rocprof wrote it": '{"rocprofiler-sdk-tool": [{"metadata": {}}]}',
    "gunzip": gzip.compress(other_database()),
}


@pytest.mark.parametrize(("cause", "content"), REFUSED.items(), ids=REFUSED)
def test_anything_else_is_refused_with_its_name_and_the_cause(run_report, save, cause, content):
    done = run_report(save(TEXT), save(content, "odd.json"))
    assert (done.returncode, done.stdout) == (2, b"")
    [line] = without_progress(done.stderr.decode()).splitlines()
    assert "odd.json" in line and cause in line


def test_files_are_told_apart_by_content(report, save):
    export = Export()
    export.launch()
    assert report(save(export, "a?b#c%41.json"))["summary"]["kernels"] == 1
    assert report(save(gzip.compress(TEXT.encode()), "trace.sqlite"))["summary"]["kernels"] == 5


def test_a_folder_of_ranks_gives_one_finding_and_each_ranks_time(report, save):
    for rank in range(12):
        script = item_loop()
        script.properties["distributedInfo"] = {"rank": rank}
        save(script, f"job/rank{rank}.pt.trace.json")
    save("notes", "job/README.md")
    result = report(save("{}", "job/config.json").parent)
    assert [process["rank"] for process in result["processes"]] == list(range(12))
    assert [finding["count"] for finding in result["findings"]] == [60]
    assert result["summary"]["gpu_time"]["busy_ns"] == 12 * result["processes"][3]["gpu_time"]["busy_ns"]
    assert "config.json" in result["notes"][-1]["message"]


def test_no_output_replaces_a_trace_in_a_folder(run_report, save):
    path = save(TEXT, "job/rank0.json")
    assert run_report("job", "--json", "job/rank0.json").returncode == 2
    assert path.read_text() == TEXT


def outputs_of(run_report, path):
    done = [
        run_report(path, *option) for option in [[], *([f"--{f}", "-"] for f in ("json", "html", "sarif", "perfetto"))]
    ]
    assert [each.returncode for each in done] == [0] * 5
    return [each.stdout for each in done]


def test_the_environment_in_a_trace_reaches_no_output(run_report, save, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    script = item_loop()
    script.properties |= {"env": {"TOKEN": "hunter2"}, "distributedInfo": {"rank": 0, "TOKEN": "hunter2"}}
    script.events[0]["args"]["TOKEN"] = "hunter2"
    export = Export()
    export.launch(), export.string("TOKEN=hunter2")
    for table in ("TARGET_INFO_SYSTEM_ENV", "META_DATA_CAPTURE"):
        export.tables[table].append({"name": "DeviceEnvironment", "value": "TOKEN=hunter2"})
    for trace in (script, export):
        assert b"hunter2" in save(trace).read_bytes()
        assert not [output for output in outputs_of(run_report, save(trace)) if b"hunter2" in output]


def test_names_stay_text_in_every_output(run_report, save):
    name = '=1+1"</script><b>\x1b[31m\x7f\x9b31m'
    written = json.dumps(name)[1:-1]
    text = TEXT.replace("gemm", written).replace("train.py", written + ".py").replace("Test GPU", written)
    terminal, as_json, html, sarif, perfetto = outputs_of(run_report, save(text, "\x1b[2J.json"))
    assert not [
        output for output in (terminal, as_json, html, sarif, perfetto) if re.search("[\x1b\x7f\x9b]", output.decode())
    ]
    assert b"</script><b>" not in html
    assert json.loads(as_json)["kernels"][0]["signature"] == name
    assert json.loads(sarif)["runs"][0]["results"] and json.loads(perfetto)["traceEvents"]
    assert not re.search(b"[\x1b\x9b]", run_report(save("junk", "\x1b[2J\udc9b.json")).stderr)
