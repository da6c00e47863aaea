"""The probe against NVIDIA's own driver, which answers look-ups even with no GPU."""

import ctypes
import json
import shutil
import subprocess
import sys

import programs
import pytest
from live_harness import entry_point_rows, fetched, harmless_names

PER_THREAD = 2

FORMS = ["cuGetProcAddress", "cuGetProcAddress_v2"]
START = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).cudaFree(None))"

# Prints the library that holds the answer to each look-up on standard input.
WHOSE = """
import ctypes, json, sys
look_up = ctypes.CDLL("libcuda.so.1")[sys.argv[1]]
for name, version, flags in json.load(sys.stdin):
    address, found = ctypes.c_void_p(), (ctypes.c_char_p * 4)()
    look_up(name.encode(), ctypes.byref(address), version, ctypes.c_uint64(flags), None)
    ctypes.CDLL(None).dladdr(address, found)
    print(found[0].decode().rpartition("/")[2])
"""

# Prints the result of look-ups that find nothing, and what each leaves in the pointer.
MISSING = """
import ctypes, sys
look_up = ctypes.CDLL("libcuda.so.1")[sys.argv[1]]
for name in b"cuNoSuchThing", b"cuLaunchKernelEx":
    address = ctypes.c_void_p(1)
    print(look_up(name, ctypes.byref(address), 11040, ctypes.c_uint64(0), None), address.value)
"""


@pytest.fixture(scope="module")
def driver_path():
    return fetched("driver/cuda-compat/libcuda.so.1")


@pytest.fixture(scope="module")
def driver(driver_path):
    return ctypes.CDLL(str(driver_path))


@pytest.fixture(scope="module")
def symbols(driver):
    """The symbol that the probe's table gives for each name, version and flags, up to the driver's version."""
    newest = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(newest))
    table = {
        (name, version, PER_THREAD if form else 0): symbol
        for name, symbol, since, form in sorted(entry_point_rows(), key=lambda row: row[2])
        for version in range(since, newest.value + 1, 10)
        if version % 1000 < 100
    }
    assert table["cuLaunchHostFunc", 13010, PER_THREAD] == "cuLaunchHostFunc_v2_ptsz"
    return table


@pytest.fixture
def real(lab, driver_path):
    lab.environment |= {"LD_LIBRARY_PATH": str(driver_path.parent), "KERNTIME_CUPTI": "none"}
    lab.environment["CUDA_VISIBLE_DEVICES"] = ""  # the same result on a machine that has a GPU
    return lab


def whose(real, form, look_ups):
    done = real.kerntime("run", "--", sys.executable, "-c", WHOSE, form, input=json.dumps(look_ups))
    assert len(done.stdout.split()) == len(look_ups), done.stderr
    return dict(zip(look_ups, done.stdout.split(), strict=True))


@pytest.mark.parametrize("form", FORMS)
def test_the_driver_and_the_table_mean_the_same_function_by_every_version(driver, symbols, form):
    def differs(name, version, flags):
        address = ctypes.c_void_p()
        driver[form](name.encode(), ctypes.byref(address), version, ctypes.c_uint64(flags), None)
        return address.value != ctypes.cast(driver[symbols[name, version, flags]], ctypes.c_void_p).value

    assert [key for key in symbols if differs(*key)] == []


@pytest.mark.parametrize("form", FORMS)
def test_every_look_up_gives_a_wrapper(real, symbols, form):
    assert set(whose(real, form, list(symbols)).values()) == {"libkerntime_probe.so"}


@pytest.mark.parametrize(("form", "answer"), zip(FORMS, ["500 1", "0 None"], strict=True))
def test_a_look_up_that_finds_nothing_ends_as_it_does_without_the_probe(real, form, answer):
    command = [sys.executable, "-c", MISSING, form]
    assert real.kerntime("run", "--", *command).stdout == real.execute(command).stdout == f"{answer}\n" * 2


@pytest.mark.parametrize("runtime", ["11.7", "11.8"])
def test_all_that_a_runtime_of_cuda_11_looks_up_is_wrapped_or_harmless(real, driver_path, symbols, runtime):
    noting = {"LD_LIBRARY_PATH": str(real.built / "noting"), "REAL_DRIVER": str(driver_path)}
    command = [sys.executable, "-c", START, fetched(f"{runtime}/nvidia/*/lib/libcudart.so.*")]
    noted = subprocess.run(command, env=real.environment | noting, capture_output=True, text=True, check=True).stderr
    asked = [(name, int(version), int(flags)) for name, version, flags in map(str.split, noted.splitlines())]
    assert len(asked) > 350 and ("cuGraphInstantiate", 11000, 0) in asked

    # No call that the model follows is asked for at a version older than its rows.
    followed = {name for name, _, _ in symbols}
    assert [key for key in asked if key[0] in followed and key not in symbols] == []
    passed_by = {key[0] for key, owner in whose(real, FORMS[0], asked).items() if owner != "libkerntime_probe.so"}
    assert passed_by <= harmless_names() - followed


@pytest.mark.parametrize("runtime", ["11.7", "11.8", "oldest", "newest"])
def test_a_runtime_starts_cuda_through_the_probe_and_gets_the_drivers_answer(real, runtime):
    command = [sys.executable, "-c", START, fetched(f"{runtime}/nvidia/*/lib/libcudart.so.*")]
    done = real.kerntime("run", "--", *command)
    assert int(done.stdout) == int(real.execute(command).stdout) != 0
    assert "CUDA could not start" in done.stderr


def calls_of(real, program):
    """(name, place) of its calls. It finds no GPU, so a program on the stand-in driver is what gives a report."""
    script = f'{program}; LD_LIBRARY_PATH="$0/driver" "$0/timed" right'
    real.record("sh", "-c", script, real.built, flags=["--perfetto", "run.trace"])
    events = json.loads((real.folder / "run.trace").read_text())["traceEvents"]
    calls = [event for event in events if event["ph"] == "X" and "place" in event["args"]]
    first = min(calls, key=lambda event: event["ts"])["pid"]
    return {(event["name"], event["args"]["place"]) for event in calls if event["pid"] == first}


def test_a_call_through_the_runtime_of_cuda_11_has_the_users_line_and_the_runtimes_name(real):
    fetched("11.8/nvidia")
    program = programs.build_against_cuda_11(real.folder)
    lines = programs.WITH_CUDA_11.source.read_text().splitlines()
    line = lines.index("  cudaRuntimeGetVersion(&version);") + 1
    assert calls_of(real, program) == {("cudaRuntimeGetVersion", f"cuda_11.cu:{line}")}


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_static_runtime_that_starts_the_driver_is_not_taken_for_the_users_code(real):
    (real.folder / "a.cu").write_text("int main() {\n  int* p;\n  cudaMalloc(&p, 4);\n}\n")
    subprocess.run(["nvcc", "-g", "a.cu"], cwd=real.folder, check=True)
    assert calls_of(real, "./a.out") == {("cudaMalloc", "a.cu:3")}
