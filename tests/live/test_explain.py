"""explain, against what ptxas says as it compiles."""

import json
import random
import re
import shutil
import subprocess

import pytest
from live_harness import PROGRAMS, assert_refused, fetched

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")

COMPRESSED = ["-Xfatbin", "-compress-all"]
BOTH = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"]
FORMS = {
    "executable": BOTH,
    "library": ["-arch=sm_86", "-shared", "-Xcompiler", "-fPIC"],
    "archive": ["-arch=sm_90", "-lib"],
    "object": ["-arch=sm_75", "-c", "-maxrregcount=32"],
    "relocatable": ["-arch=sm_90", "-dc"],
    "cubin": ["-arch=sm_90a", "-cubin"],
    "specific": ["-gencode=arch=compute_100a,code=[sm_100a,compute_100a]", "-fatbin"],
    "specific_cubin": ["-arch=sm_100a", "-cubin"],
    "newest": ["-arch=sm_120", "-cubin"],
    "lz4": ["-arch=sm_90", "-fatbin", *COMPRESSED, "--compress-mode=speed"],
    "zstd": ["-arch=sm_90", "-fatbin", *COMPRESSED, "--compress-mode=size"],
    "ptx": ["-arch=compute_80", "-ptx"],
    "only_ptx": ["-arch=compute_80", "-code=compute_80", "-c"],
}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Gives the file of a form, and what ptxas printed."""
    folder, logs = tmp_path_factory.mktemp("binaries"), {}

    def build(form):
        if form not in logs:
            command = ["nvcc", *FORMS[form], "-Xptxas", "-v", PROGRAMS / "resources.cu", "-o", folder / form]
            done = subprocess.run(command, capture_output=True, text=True)
            if re.search("Unknown option|Unsupported gpu", done.stderr):
                pytest.skip("this nvcc cannot make that")
            assert done.returncode == 0, done.stderr
            logs[form] = done.stdout + done.stderr
        return folder / form, logs[form]

    return build


def by_ptxas(log):
    kernels = set()
    for name, arch, text in re.findall(r"entry function '(\w+)' for '(sm_\d+)a?'(.*?Used [^\n]*)", log, re.DOTALL):
        shared = re.search(r"(\d+) bytes smem", text)
        figures = (
            re.search(r"Used (\d+) reg", text)[1],
            shared[1] if shared else 0,
            re.search(r"(\d+) bytes stack", text)[1],
        )
        kernels.add((subprocess.check_output(["c++filt", name], text=True).strip(), arch, *map(int, figures)))
    return kernels


def explain(lab, path, *flags):
    done = lab.kerntime("explain", path, "--json", "-", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check_against_ptxas(lab, path, log):
    fields = ("signature", "arch", "registers", "shared_bytes", "local_bytes")
    found = [tuple(kernel[field] for field in fields) for kernel in explain(lab, path)["kernels"]]
    assert sorted(found) == sorted(by_ptxas(log)) and len(found) >= 6


@pytest.mark.parametrize("form", [form for form in FORMS if "ptx" not in form])
def test_it_agrees_with_ptxas(lab, compiled, form):
    check_against_ptxas(lab, *compiled(form))


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_it_agrees_with_the_ptxas_of_cuda_11(lab, compiled, arch):
    (lab.folder / "a.ptx").write_text(re.sub(r"\.version \S+", ".version 7.8", compiled("ptx")[0].read_text()))
    done = lab.execute([fetched("11.8/nvidia/cuda_nvcc/bin/ptxas"), "-v", f"-arch={arch}", "a.ptx", "-o", "a.cubin"])
    assert done.returncode == 0, done.stderr
    check_against_ptxas(lab, "a.cubin", done.stdout + done.stderr)


def test_a_device_picks_its_code_and_a_block_that_cannot_run_is_explained(lab, compiled):
    kernels = {
        each["name"]: each
        for each in explain(lab, compiled("executable")[0], "--device", "a40", "--block", "256")["kernels"]
    }
    assert len(kernels) == 6 and {each["arch"] for each in kernels.values()} == {"sm_80"}
    assert (kernels["tiled<9000>"]["blocks_per_sm"], kernels["tiled<9000>"]["limiter"]) == (2, "shared memory")
    assert kernels["plain"]["suggested"] == {"block": 768, "grid": 168}
    assert kernels["with_stack"]["occupancy"] is None and "128" in kernels["with_stack"]["no_occupancy_because"]
    assert "afresh from PTX" in lab.kerntime("explain", compiled("executable")[0], "--device", "b200").stdout
    stranded = explain(lab, compiled("executable")[0], "--device", "t4")["kernels"]
    assert len(stranded) == 6 and all("no code" in each["no_occupancy_because"] for each in stranded)


@pytest.mark.parametrize("form", ["specific", "specific_cubin"])
def test_an_a_target_runs_only_on_its_own_capability(lab, compiled, form):
    for device, runs in [("b200", True), ("b300", False), ("sm_120", False)]:
        kernels = explain(lab, compiled(form)[0], "--device", device)["kernels"]
        assert {each["occupancy"] is not None for each in kernels} == {runs}, device


def test_concatenated_entries_are_read(lab):
    kernels = explain(lab, PROGRAMS / "concat.fatbin")["kernels"]
    assert [(each["arch"], each["shared_bytes"], each["blocks_per_sm"]) for each in kernels] == [
        ("sm_100", 256, 2),
        ("sm_103", 256, 2),
        ("sm_107", 256, 1),
    ]
    (stranded,) = explain(lab, PROGRAMS / "concat.fatbin", "--device", "sm_120")["kernels"]
    assert "no code, and no PTX" in stranded["no_occupancy_because"]


def test_kernels_can_be_chosen(lab, compiled):
    path = compiled("cubin")[0]
    assert {each["name"] for each in explain(lab, path, "--kernel", "plain|9000")["kernels"]} == {
        "plain",
        "tiled<9000>",
    }
    assert_refused(lab.kerntime("explain", path, "--kernel", "absent"), "matches absent")
    assert_refused(lab.kerntime("explain", path, "--kernel", "("), "not a regular expression")


def test_static_recursive_and_unregistered_kernels(lab, compiled):
    (lab.folder / "a.cu").write_text(
        "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
        "static __global__ void hidden(int* p) { *p = fib(*p); }\n"
        f'asm(".section .rodata\\n.incbin \\"{compiled("zstd")[0]}\\"\\n.text");\n'
        "int main() { hidden<<<1, 1>>>(nullptr); }\n"
    )
    subprocess.run(["nvcc", "-rdc=true", "-arch=sm_90", "a.cu"], cwd=lab.folder, check=True, capture_output=True)
    kernels = {each["name"]: each for each in explain(lab, "a.out")["kernels"]}
    assert kernels["hidden"]["recurses"] and not kernels["tiled<300>"]["recurses"]


@pytest.mark.parametrize("form", ["ptx", "only_ptx"])
def test_ptx_alone_is_named_as_such(lab, compiled, form):
    report = explain(lab, compiled(form)[0])
    assert report["ptx_only"] and report["kernels"] == [] and "only PTX" in report["notes"][0]["message"]


@pytest.mark.parametrize("form", ["executable", "archive", "cubin", "zstd"])
def test_a_truncated_binary_is_refused_and_a_damaged_one_never_crashes(lab, compiled, form):
    whole, seeded = compiled(form)[0].read_bytes(), random.Random(6)
    for length in [20, len(whole) // 2, len(whole) - 9]:
        (lab.folder / "cut").write_bytes(whole[:length])
        assert_refused(lab.kerntime("explain", "cut"), "cannot read cut: it is truncated")
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(len(whole) // 300):
            damaged[seeded.randrange(len(whole))] = seeded.randrange(256)
        (lab.folder / "damaged").write_bytes(damaged)
        assert lab.kerntime("explain", "damaged", errors="replace").returncode in (0, 2)


def test_other_files(lab):
    assert_refused(lab.kerntime("explain", PROGRAMS / "resources.cu"), "compile it with nvcc")
    assert_refused(lab.kerntime("explain", "absent"), "cannot read absent: No such file")
    assert "holds no CUDA kernel" in lab.kerntime("explain", "/bin/sh").stdout


@pytest.mark.parametrize("arguments", [["study", "all"], ["devices"], ["occupancy", "--device", "0"]])
def test_what_needs_a_gpu_says_so(lab, arguments):
    lab.environment |= {"LD_LIBRARY_PATH": "", "CUDA_VISIBLE_DEVICES": ""}
    assert_refused(lab.kerntime(*arguments), "this needs a GPU")
