"""Labelled programs, recorded with PyTorch's own profiler and then reported on."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")

HERE = Path(__file__).parent
ALSO_LIVE = ["loss_item_every_step.py", "matmul_perf_counter.py", "training_with_log.py"]
PROFILED = sorted((HERE / "profiled").glob("*.py")) + [HERE.parent / "cases" / name for name in ALSO_LIVE]

# The first run gets start-up over with.
RECORD = """
import sys, torch
code = compile(open(sys.argv[1]).read(), sys.argv[1], "exec")
exec(code, {})
torch.cuda.synchronize()
with torch.profiler.profile(with_stack=True) as profiler:
    exec(code, {})
profiler.export_chrome_trace(sys.argv[2])
"""


@pytest.mark.parametrize("program", PROFILED, ids=lambda program: program.stem)
def test_a_trace_gives_the_labelled_findings(kerntime, tmp_path, program):
    trace = tmp_path / "trace.json"
    subprocess.run([sys.executable, "-c", RECORD, program, trace], check=True, capture_output=True)
    findings = json.loads(subprocess.check_output([kerntime, "report", trace, "--json", "-"]))["findings"]
    expected = set(re.findall(r"# expect: ([\w-]+)", program.read_text())) - {"clean"}
    assert {finding["rule"] for finding in findings if finding["severity"] != "note" or finding["share_of"]} == expected
    assert all(finding["file"].endswith(program.name) for finding in findings)
