"""Whatever is compiled against CUDA's headers also compiles against those of the oldest supported toolkit."""

import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

from live_harness import fetched


def test_the_sources_compile_against_cuda_12_0(built):
    oldest = [fetched(f"oldest/nvidia/{part}/include") for part in ("cuda_runtime", "cuda_cupti")]
    commands = json.loads((built.resolve().parents[1] / "compile_commands.json").read_text())
    targets = re.compile(r"/kerntime_(probe\w*|sampling|known_kernel|replay)\.dir/")
    chosen = {row["file"]: row for row in commands if targets.search(row["command"])}

    def errors(row):
        compiler, *flags = shlex.split(row["command"])
        command = [compiler, "-fsyntax-only", *(f"-isystem{folder}" for folder in oldest), *flags]
        return subprocess.run(command, cwd=row["directory"], capture_output=True, text=True, check=False).stderr

    assert len({targets.search(row["command"])[1] for row in chosen.values()}) == 5
    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(errors, chosen.values())) == ""
