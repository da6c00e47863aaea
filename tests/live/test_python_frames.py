"""The probe reads CPython's frames as CPython itself gives them, in every version, and does it no harm."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest
import pythons
from live_harness import PROBE_SOURCES, PROGRAMS

# Each launch prints the stack that Python sees, and has a kernel of its own.
PRELUDE = """
import ctypes, json, sys
driver = ctypes.CDLL("libcuda.so.1")
context, kernel = ctypes.c_void_p(), ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuModuleGetFunction(ctypes.byref(kernel), None, b"scale")
def stack():
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append([frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    print(json.dumps(frames), flush=True)
def launch(*ignored):
    driver.cuCtxSetCurrent(context)
    stack(); return driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
"""


@pytest.fixture(params=pythons.ALL)
def python(request):
    return pythons.ALL[request.param]


def recorded_stacks(run):
    stacks = dict((id, (frame, caller)) for id, frame, caller in run.query("SELECT id, frame, caller FROM stacks"))
    frames = run.query("SELECT frames.id, value, line FROM frames JOIN texts ON texts.id = file WHERE language = 1")
    places = {id: [file, line] for id, file, line in frames}
    found = []
    for (stack,) in run.query("SELECT stack FROM calls WHERE kind = 5 ORDER BY enter_ns"):
        found.append([])
        while stack is not None:
            frame, stack = stacks[stack]
            found[-1] += [places[frame]] if frame in places else []
    return found


def run_script(lab, python, text, name="script.py"):
    (lab.folder / name).write_text(PRELUDE + text, encoding="utf-8")
    lab.environment["PYTHONUTF8"] = "1"
    run = lab.record(python, name)
    assert run.status == 0, run.text
    return run


def assert_stacks_agree(lab, python, text, launches, **options):
    run = run_script(lab, python, text, **options)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(printed) == launches
    assert recorded_stacks(run) == printed


def test_the_table_of_offsets_agrees_with_the_headers(python, tmp_path):
    include = Path(pythons.ask(python, "sysconfig.get_path('include')"))
    if not (include / "Python.h").exists():
        pytest.skip("this Python has no headers")
    subprocess.run(["cc", "-I", include, PROGRAMS / "python_layout.c", "-o", tmp_path / "layout"], check=True)
    row = subprocess.check_output([tmp_path / "layout"], text=True).split()
    table = re.findall(r"^\{(.*)\},$", (PROBE_SOURCES / "../wire/python_layouts.def").read_text(), re.MULTILINE)
    assert row in [line.replace(",", " ").split() for line in table]


def test_every_kind_of_frame_is_on_its_line(lab, python):
    text = """
import asyncio, contextlib, functools, threading
def generator():
    yield launch()
    yield [launch() for _ in range(1)]
async def inner():
    await asyncio.sleep(0)
    launch()
async def outer():
    await inner()
@contextlib.contextmanager
def block():
    launch()
    yield
    launch()
class Thing:
    launch()
    def __init__(self):
        launch()
    @property
    def value(self):
        return launch()
def recur(depth):
    return recur(depth - 1) if depth else launch()
list(generator())
asyncio.run(outer())
with block():
    pass
for _ in range(300):  # long enough for the interpreter to specialise its calls
    Thing().value
sorted([1], key=functools.partial(launch))
try:
    raise ValueError
except ValueError:
    recur(200)
thread = threading.Thread(target=lambda: launch(
    1,
    2))
thread.start()
thread.join()
"""
    assert_stacks_agree(lab, python, text, 609)


def test_lines_are_found_in_random_code(lab, python):
    chance = random.Random(7)
    forms = [
        "launch()",
        "x = [1, 2, launch(x)]",
        "if x: launch()",
        "x = (" + " " * 150 + "launch(), 1)",
        "x = (1,\n\n  launch(\n  x,\n),\n 2)",
        "for x in [1]:\n    try:\n        x = 1\n    finally:\n        launch()",
        "x = 1 + " + " + ".join(["len([x])"] * 40) + " + launch()",
    ]
    lines = [chance.choice(forms) + "\n" * chance.choice([1, 1, 2, 3, 130, 300]) for _ in range(200)]
    assert_stacks_agree(lab, python, "x = 1\n" + "".join(lines), 200)


def test_a_function_at_a_freed_ones_address_is_not_taken_for_it(lab, python):
    text = """
addresses = []
for number in range(200):
    code = compile("\\n" * (number % 3) + "launch()", f"/made/{number % 7}.py", "exec")
    addresses.append(id(code))
    exec(code)
    del code
assert len(set(addresses)) < 20, "the addresses were not reused"
"""
    assert_stacks_agree(lab, python, text, 200)


@pytest.mark.parametrize("name", ["größe.py", "訓練.py", "🚀 run.py"])
def test_a_file_name_of_any_script_comes_through(lab, python, name):
    assert_stacks_agree(lab, python, "launch()\n", 1, name=name)


def test_forked_workers_and_daemon_threads_end_as_usual(lab, python):
    text = """
import multiprocessing, threading, time
def work(number):
    start = time.time()
    return number * 2 if time.time() - start >= 0 else None
def for_ever():
    driver.cuCtxSetCurrent(context)
    while True:
        driver.cuCtxSynchronize()
driver.cuCtxSetCurrent(context)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(pool.map(work, range(100))))
for _ in range(3):
    threading.Thread(target=for_ever, daemon=True).start()
time.sleep(0.02)
"""
    run = run_script(lab, python, text)
    assert run.stdout == "9900\n"
    assert run.summary["processes"] == 1 and run.summary["syncs"] > 0


def test_waiting_for_the_gil_is_no_clock_read(lab, python):
    text = """
import threading, time
driver.cuCtxSetCurrent(context)
sys.setswitchinterval(1e-4)
busy = threading.Thread(target=lambda: sum(1 for _ in range(2_000_000)))
busy.start()
while busy.is_alive():
    driver.cuCtxSynchronize()
    time.sleep(1e-4)
time.perf_counter()
"""
    by_script = """SELECT count(*) FROM call_list c JOIN stack_list s ON s.stack = c.stack
                   WHERE c.kind = 'clock_read' AND s.file LIKE '%script.py'"""
    assert run_script(lab, python, text).query(by_script) == [(1,)]


@pytest.mark.parametrize("version", pythons.FREE_THREADED)
def test_an_unknown_build_gives_native_frames_and_a_note(lab, version):
    run = run_script(lab, pythons.FREE_THREADED[version], "launch()\n")
    assert recorded_stacks(run) == [[]]
    assert run.summary["kernels"] == 1
    assert "cannot read the frames of Python 3." in run.notes["interpreter"]
