"""The labelled programs and the examples: how to build them, and what kerntime must say of each."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDINGS = ROOT / "tests/recordings"
CASE_FLAGS = ("-std=c++17", "-O2", "-g", "-lineinfo", "-arch=native", "-Xcompiler", "-fopenmp")

# For each example, every finding: its rule, and a piece of the line that it must name.
EXAMPLES = {
    "q1_two_launches": [("redundant-sync", "  cudaDeviceSynchronize();")],
    "q1_two_launches_fixed": [],
    "q2_replace": [("timer-misses-gpu-work", "auto stop"), ("underfilled-gpu", "<<<30, 768>>>")],
    "q2_replace_waited": [("underfilled-gpu", "<<<30, 768>>>")],
    "q2_replace_fixed": [],
    "q3_repeat": [("launch-bound", "    add<<<")],
    "q3_repeat_fixed": [],
    "q4_abort_flag": [("timer-includes-startup", "auto plain_start")],
    "q4_abort_flag_fixed": [],
    "q5_columns": [("timer-misses-gpu-work", "&stop")],
    "q5_columns_late_wait": [("redundant-sync", "cudaDeviceSynchronize"), ("timer-misses-gpu-work", "&stop")],
    "q5_columns_fixed": [],
}


@dataclass(frozen=True)
class Program:
    name: str
    source: Path
    flags: tuple

    @property
    def labels(self):
        return self.marked("expect")

    @property
    def labels_without_samples(self):
        instead = self.marked("unsampled")
        return sorted(instead + [label for label in self.labels if label[0] not in dict(instead)])

    def marked(self, word):
        lines = enumerate(self.source.read_text().splitlines(), 1)
        return sorted(
            (rule, n) for n, line in lines for rule in re.findall(word + r": ([\w-]+)", line) if rule != "clean"
        )

    @property
    def is_script(self):
        return self.source.suffix == ".py"

    @property
    def command(self):
        """In the folder where it was built."""
        return ["python3", self.source.name] if self.is_script else [f"./{self.name}"]

    @property
    def options(self):
        return re.findall(r"needs: (--[\w-]+)", self.source.read_text())

    def __str__(self):
        return self.name


def programs_in(folder, flags, suffix=""):
    return [Program(source.stem + suffix, source, flags) for source in sorted((ROOT / folder).glob("*.cu"))]


CASES = programs_in("tests/cases", CASE_FLAGS)
# As a beginner compiles them: no line tables, and no optimisation of host code.
PLAIN_CASES = programs_in("tests/cases", ("-Xcompiler", "-fopenmp"), ".plain")
NEEDED_WAITS = programs_in("tests/cases/needed_waits", CASE_FLAGS)
TIMERS = programs_in("tests/cases/timers", CASE_FLAGS)
EXAMPLES_WITH_LINES = programs_in("examples", ("-g",))
PLAIN_EXAMPLES = programs_in("examples", (), ".plain")
# Each of these gives a recording of a megabyte or more, so they are checked only live.
LARGE = (
    "jax_descent_timed_each_step",
    "jax_layers_timed_with_datetime",
    "running_average_row_by_row",
    "triton_autotuned",
)
SCRIPTS = [Program(path.stem, path, ()) for path in sorted(ROOT.glob("tests/cases/*.py")) if path.stem not in LARGE]
# These folders of tests/recordings hold compressed recordings, but for a few that are too large even so.
TOO_LARGE = (
    "small_model_with_item",
    "gradient_norm_by_parameter",
    "pendulums_in_small_arrays",
    "picture_uploaded_row_by_row",
    "samples_uploaded_one_by_one",
)
COMPRESSED = {
    Path(folder).name: [
        Program(path.stem, path, CASE_FLAGS if path.suffix == ".cu" else ())
        for path in sorted((ROOT / "tests/cases" / folder).iterdir())
        if path.suffix in (".cu", ".py") and path.stem not in TOO_LARGE
    ]
    for folder in ("losses", "losses/mended", "planted", "races")
}
RECORDED = CASES + NEEDED_WAITS + TIMERS + PLAIN_CASES + SCRIPTS + EXAMPLES_WITH_LINES + PLAIN_EXAMPLES
CUDA_11 = ROOT / "build/cuda/11.8/nvidia"
WITH_CUDA_11 = Program("cuda_11", ROOT / "tests/gpu/programs/cuda_11.cu", ("-g", "-xc++"))


def build(programs, folder):
    """Compiles copies in `folder`, so that a recording holds no path of the checkout."""
    for program in programs:
        (folder / program.source.name).write_text(program.source.read_text())

    def compile_one(program):
        flags = [
            f"-I{program.source.parent}",
            *program.flags,
            *" ".join(re.findall(r"// flags: (.*)", program.source.read_text())).split(),
        ]
        subprocess.run(["nvcc", program.source.name, *flags, "-o", program.name], cwd=folder, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_one, [program for program in programs if not program.is_script]))


def build_against_cuda_11(folder):
    """Gives the executable of WITH_CUDA_11. The packages have no nvcc, so the host's compiler builds it."""
    libraries = CUDA_11.resolve() / "cuda_runtime/lib"
    headers = [f"-I{CUDA_11 / part}/include" for part in ("cuda_runtime", "cuda_nvcc")]
    link = [f"-L{libraries}", "-l:libcudart.so.11.0", f"-Wl,-rpath,{libraries}"]
    executable = folder / WITH_CUDA_11.name
    subprocess.run(["c++", *WITH_CUDA_11.flags, *headers, WITH_CUDA_11.source, *link, "-o", executable], check=True)
    return executable


def report_on(kerntime, recording):
    return json.loads(subprocess.check_output([kerntime, "report", recording, "--json", "-"]))


def faults_in(report):
    """A fault that loses too little time is a note, and is still held to its label."""
    return [finding for finding in report["findings"] if finding["severity"] != "note" or finding["share_of"]]


def check_labels(program, report):
    """A clock read in a helper may be labelled on any line of its stack. Without lines, the rules must agree."""
    assert report["summary"]["kernels"] > 0
    if "-g" not in program.flags and not program.is_script:
        assert sorted(finding["rule"] for finding in faults_in(report)) == [rule for rule, _ in program.labels]
        return
    labels = program.labels if report["summary"]["host_samples"] else program.labels_without_samples
    found = []
    for finding in faults_in(report):
        assert Path(finding["file"]).name == program.source.name
        frames = finding["stack"] if finding["rule"].startswith("timer-") else [finding]
        named = [(finding["rule"], frame["line"]) for frame in frames]
        found.append(next((label for label in named if label in labels), named[0]))
    assert sorted(found) == labels


def check_example(program, report):
    findings = sorted(report["findings"], key=lambda finding: finding["rule"])
    expected = EXAMPLES[program.source.stem]
    assert [finding["rule"] for finding in findings] == [rule for rule, _ in expected]
    assert report["summary"]["complete"]
    for finding, (_, text) in zip(findings, expected, strict=True):
        if "-g" in program.flags:
            assert text in program.source.read_text().splitlines()[finding["line"] - 1]
        else:
            assert finding["line"] is None and " in main" in finding["place"]
    assert any("-g" in note["message"] for note in report["notes"]) == ("-g" not in program.flags)
