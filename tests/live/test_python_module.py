"""The Python module on the simulator, where an empty kernel takes 800 ns and a cold cache costs 500."""

# ruff: noqa: F811
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from live_harness import TIMEOUT, exported_symbols
from module_harness import command, lab, package, said  # noqa: F401


def test_a_kernel_is_timed_cold_unless_warm_is_asked_for(said):
    cold, warm = said("say(kerntime.bench(kernel), kerntime.bench(kernel, warm=True, name='again'))")
    assert (cold["name"], cold["median_ns"], cold["net_ns"], cold["ci_ns"]) == ("kernel", 2300, 1500, [2260, 2340])
    assert (cold["kernels"], cold["by_events"], cold["settled"], cold["note"]) == (1, False, True, "")
    assert cold["samples_ns"] == [2300] * 15
    assert (warm["name"], warm["net_ns"]) == ("again", 1000)


def test_a_tracker_gets_rows_that_it_can_tell_apart(said):
    (text,) = said("say(kerntime.google_benchmark(kerntime.bench(kernel, warm=warm) for warm in (False, True)))")
    rows = json.loads(text)["benchmarks"]
    assert [(row["name"], row["real_time"]) for row in rows] == [("kernel", 2300), ("kernel#2", 1800)]
    assert "bytes_per_second" not in rows[0]


def test_work_hidden_on_a_side_stream_counts(said):
    (result,) = said("say(kerntime.bench(lambda: (launch(1000), launch_on_side_stream(50_000)), warm=True))")
    assert (result["kernels"], result["net_ns"]) == (2, 51_000)


def test_events_count_a_side_stream_too(lab, said):
    lab.environment["KERNTIME_CUPTI"] = "none"
    (result,) = said("say(kerntime.bench(lambda: launch_on_side_stream(50_000), warm=True))")
    assert (result["by_events"], result["kernels"], result["net_ns"]) == (True, None, pytest.approx(50_000))


def test_the_set_up_comes_before_every_call_and_is_not_timed(said):
    result, steps = said("""
        steps = []
        result = kerntime.bench(lambda: (steps.append("call"), kernel()),
                                set_up=lambda: (steps.append("set up"), launch(70_000)))
        say(result, steps)""")
    assert result["net_ns"] == 1500
    assert steps == ["set up", "call"] * (len(steps) // 2) and len(steps) // 2 > len(result["samples_ns"])


def test_what_the_function_returns_is_let_go_at_once(said):
    assert said("""
        import weakref
        class Tensor: pass
        alive, most = weakref.WeakSet(), []
        def work():
            kernel()
            alive.add(tensor := Tensor())
            most.append(len(alive))
            return tensor
        kerntime.bench(work)
        say(max(most), len(alive))""") == [1, 0]


def test_a_result_reads_well_and_is_frozen(said):
    text, milliseconds, change = said("""
        result = kerntime.bench(lambda: launch(200), name="copy", warm=True, bytes=1e6, items=500)
        say(str(result), result.median_ms, failure(setattr, result, "net_ns", 0))""")
    rates = "1 TB/s (50% of a copy's, 40% of the peak), 500 M/s"
    assert re.sub(r" wall .*?,", "", text) == f"copy: 1.000 µs ±4.0%, net 200 ns, {rates}, 15 samples"
    assert milliseconds == 0.001
    assert change.startswith("FrozenInstanceError")


@pytest.mark.parametrize(
    ("time", "threshold", "verdict"), [(8900, 1, "slower"), (8500, 1, "faster"), (8700, 1, "same"), (8900, 5, "same")]
)
def test_compare_gives_a_verdict(said, time, threshold, verdict):
    comparison, text = said(f"""
        def old(): launch(8700)
        comparison = kerntime.compare(old, lambda: launch({time}), threshold_percent={threshold})
        say(comparison, str(comparison))""")
    assert (comparison["verdict"], comparison["ratio"]) == (verdict, pytest.approx((time + 1300) / 10_000))
    assert set(comparison["b"]["samples_ns"]) == {time + 1300}
    assert text.splitlines()[-1].startswith(f"B against old: {verdict}, ")


def test_do_bench_gives_tritons_statistics_in_milliseconds(said):
    times, least, most, mean, median, several, one = said("""
        import itertools, time
        def measured(**options):
            lengths = itertools.chain([0, 0, 0, 700, 3700], itertools.repeat(1700))  # slow calls get two trials
            work = lambda: launch(next(lengths) or time.sleep(0.002) or 1700)
            return kerntime.do_bench(work, warmup=0, rep=60_000, **options)
        say(*(measured(return_mode=mode) for mode in ["all", "min", "max"]), measured(), measured(return_mode="median"),
            measured(quantiles=[0.5, 0, 0.02]), measured(quantiles=(1,), return_mode="min"))""")
    assert times == [0.002, 0.005] + [0.003] * (len(times) - 2)
    assert (least, most, median, one) == (0.002, 0.005, 0.003, 0.005)
    assert mean == pytest.approx(0.003 + 0.001 / len(times))
    assert several == pytest.approx([0.003, 0.002, 0.002 + 0.001 * 0.02 * (len(times) - 1)])


def test_do_bench_takes_tritons_arguments_in_order_and_clears_gradients(said):
    signature, gradients = said("""
        import inspect, types
        weight, seen = types.SimpleNamespace(grad=1), set()
        def backward():
            seen.add(weight.grad)
            weight.grad = 1
            kernel()
        kerntime.do_bench(backward, 1, 1, iter([weight]))
        parameters = inspect.signature(kerntime.do_bench).parameters.values()
        say([(each.name, each.default) for each in parameters][1:], list(seen))""")
    assert signature == [
        ["warmup", 25],
        ["rep", 100],
        ["grad_to_none", None],
        ["quantiles", None],
        ["return_mode", "mean"],
    ]
    assert gradients == [None]


def test_a_warm_up_makes_calls_that_are_no_samples_and_no_budget_still_gives_one(said):
    calls, samples = said("""
        calls = []
        result = kerntime.bench(lambda: calls.append(kernel()), warm_up_seconds=0.5, budget_seconds=0)
        say(len(calls), result.samples)""")
    assert samples == 1 and calls > 2


@pytest.mark.parametrize("call", [1, 2, 9])
@pytest.mark.parametrize("how", ["bench(failing)", "bench(kernel, set_up=failing)", "compare(kernel, failing)"])
def test_an_exception_arrives_as_it_was_raised_and_the_next_measurement_works(said, how, call):
    assert said(f"""
        import traceback
        calls, mine = [], KeyError("mine")
        def failing():
            calls.append(kernel())
            if len(calls) == {call}:
                raise mine
        try:
            kerntime.{how}
        except KeyError as error:
            place = traceback.extract_tb(error.__traceback__)[-1].name
            say(error is mine, place, len(calls), kerntime.bench(kernel).net_ns)""") == [True, "failing", call, 1500]


@pytest.mark.parametrize("function", ["lambda: launch(next(lengths))", "map(launch, lengths).__next__"])
def test_ctrl_c_ends_a_measurement_even_of_a_function_with_no_python_in_it(lab, function):
    script = f"""
        import itertools
        signal.signal(signal.SIGINT, signal.default_int_handler)
        announce = filter(None, map(os.write, [1], [b"sampling\\n"]))
        lengths = itertools.chain([1000] * 5, announce, itertools.count(1000, 50))
        kerntime.bench({function}, precision=0, budget_seconds=1000)"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command(script), env=lab.environment, **pipes) as child:
        try:
            assert child.stdout.readline() == "sampling\n"
            child.send_signal(signal.SIGINT)
            _, errors = child.communicate(timeout=TIMEOUT)
        finally:
            child.kill()
    assert child.returncode == -signal.SIGINT
    assert errors.endswith("KeyboardInterrupt\n") and errors.count("Traceback") == 1


def test_threads_take_turns_and_a_function_may_wait_for_another_thread(said):
    assert said("""
        from concurrent.futures import ThreadPoolExecutor
        helpers = ThreadPoolExecutor(1)
        def measure(length):
            return kerntime.bench(lambda: launch(helpers.submit(int, length).result()), warm=True).net_ns
        say(*ThreadPoolExecutor(4).map(measure, range(1000, 9000, 1000)))""") == list(range(1000, 9000, 1000))


def test_python_may_end_while_a_daemon_thread_measures(said):
    assert said("""
        import itertools, time
        sampling, lengths = threading.Event(), itertools.count(1000, 50)
        def work():
            launch(length := next(lengths))
            if length > 2000:
                sampling.set()
        class Lingers:  # the thread meets an interpreter that is shutting down
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        sys.lingers = Lingers()
        options = {"precision": 0, "budget_seconds": 1000}
        threading.Thread(target=kerntime.bench, args=[work], kwargs=options, daemon=True).start()
        say(sampling.wait())""") == [True]


def test_a_first_call_may_measure_as_an_autotuner_does_and_a_sample_may_not(said):
    time, nested = said("""
        import functools
        tune = functools.cache(lambda: kerntime.do_bench(kernel, warmup=0))
        say(kerntime.bench(lambda: (tune(), kernel())).net_ns, failure(kerntime.bench, lambda: kerntime.bench(kernel)))
        """)
    assert (time, nested) == (1500, "Error: a measurement cannot start inside another")


MISTAKES = {
    "bench, 3": "TypeError: fn must be a function, not int",
    "bench, asyncio.sleep": "TypeError: fn is a coroutine",
    "bench, kernel, set_up=[]": "TypeError: set_up must be a function",
    "compare, kernel, None": "TypeError: b must be a function",
    "bench, kernel, bytes='1'": "TypeError: bytes must be a number, not str",
    "bench, kernel, budget_seconds=-1": "ValueError: budget_seconds must be finite and not negative",
    "compare, kernel, kernel, threshold_percent=float('nan')": "ValueError: threshold_percent must be finite",
    "do_bench, kernel, rep=-1": "ValueError: rep must be",
    "do_bench, kernel, quantiles=[50]": "ValueError: a quantile must be from 0 to 1",
    "do_bench, kernel, return_mode='best'": "ValueError: return_mode must be one of min, max",
    "bench, lambda: None": "Error: the timed code gave the GPU no work",
    "bench, lambda: launch_on_gpu(1, 1000)": "Error: a kernel ran on GPU 1 while GPU 0 was being timed",
    "bench, fault": "Error: cuCtxSynchronize failed",
}


def test_each_mistake_is_named(said):
    errors = said(f"import asyncio\nsay({', '.join(f'failure(kerntime.{call})' for call in MISTAKES)})")
    assert [error[: len(start)] for error, start in zip(errors, MISTAKES.values(), strict=True)] == [*MISTAKES.values()]


def test_with_no_driver_it_says_so_before_any_call(lab):
    (lab.folder / "libcuda.so.1").touch()  # it hides a real one
    lab.environment["LD_LIBRARY_PATH"] = str(lab.folder)
    done = lab.execute([sys.executable, "-c", "import kerntime; kerntime.bench(print, set_up=print)"])
    assert done.stdout == ""
    assert done.stderr.splitlines()[-1].startswith("kerntime.Error: timing needs a GPU, but no NVIDIA driver")


def test_a_build_without_the_toolkit_says_so(lab, package):
    shutil.copytree(package / "kerntime", lab.folder / "kerntime")
    done = lab.execute([sys.executable, "-c", "import kerntime; kerntime.bench(print)"])
    assert "build kerntime with the CUDA toolkit" in done.stderr.splitlines()[-1]


def test_importing_it_loads_neither_a_framework_nor_cuda(lab):
    script = (
        "import sys; before = set(sys.modules); import kerntime; maps = open('/proc/self/maps').read()\n"
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)\n"
        "print('libcuda' in maps or 'libkerntime' in maps)"
    )
    assert lab.execute([sys.executable, "-c", script]).stdout == "{'kerntime'}\nFalse\n"


def test_its_library_shows_only_its_functions_and_brings_no_cpp_runtime(build_dir):
    library = build_dir / "lib/kerntime/libkerntime_python.so"
    assert exported_symbols(library) == {
        f"kerntime_{name}" for name in ["measure", "copy", "gather", "shrink", "judge"]
    }
    assert not re.search(r"stdc\+\+|gcc_s|fmt|cupti", subprocess.check_output(["readelf", "-d", library], text=True))


def packaged_cupti(lab, part):
    """A copy of the stand-in where pip would put it. The toolkit's real one is then the wrong choice."""
    path = lab.folder / "site-packages" / part
    path.parent.mkdir(parents=True)
    shutil.copy(lab.built / "cupti/libcupti.so", path)
    lab.environment["PYTHONPATH"] += f":{lab.folder / 'site-packages'}"
    lab.environment.pop("KERNTIME_CUPTI", None)
    return str(path)


@pytest.fixture(scope="module")
def major(built):
    headers = json.loads((built / "toolkit.json").read_text())["include"].split(";")[0]
    return int(re.search(r"#define CUDA_VERSION (\d+)", Path(headers, "cuda.h").read_text())[1]) // 1000


@pytest.mark.parametrize(("folder", "older"), [("nvidia/cu13/lib", 0), ("nvidia/cuda_cupti/lib", 1)])
def test_the_cupti_of_a_framework_that_is_not_yet_imported_goes_before_the_toolkits(lab, said, major, folder, older):
    path = packaged_cupti(lab, f"{folder}/libcupti.so.{major - older}")
    assert said("say(kerntime.bench(kernel).by_events, loaded_cupti())") == [False, [path]]


@pytest.mark.parametrize("version", ["11.7", "11.8"])
def test_the_cupti_of_a_framework_for_cuda_11_is_found_by_its_longer_name(lab, said, version):
    path = packaged_cupti(lab, f"nvidia/cuda_cupti/lib/libcupti.so.{version}")
    assert said("say(kerntime.bench(kernel).by_events, loaded_cupti())") == [False, [path]]


def test_a_cupti_that_is_loaded_is_the_only_one_used(lab, said, major):
    packaged_cupti(lab, f"nvidia/cu13/lib/libcupti.so.{major}")
    path = packaged_cupti(lab, "torch/lib/libcupti-1a2b3c.so.12")
    script = f"import ctypes; ctypes.CDLL({path!r}); say(kerntime.bench(kernel).by_events, loaded_cupti())"
    assert said(script) == [False, [path]]


def test_the_command_also_finds_a_frameworks_cupti(lab, major):
    packaged_cupti(lab, f"nvidia/cu13/lib/libcupti.so.{major}")
    done = lab.execute([sys.executable, "-m", "kerntime", "run", "--", "printenv", "KERNTIME_CUPTI_SEARCH"])
    assert str(lab.folder / "site-packages/nvidia/cu13/lib") in done.stdout.strip().split(":")


def test_a_profiler_can_start_after_a_measurement_and_keeps_cupti_during_one(said):
    subscribed, during, warning, after = said("""
        import ctypes
        kerntime.bench(kernel)
        cupti, subscriber = ctypes.CDLL(os.environ["KERNTIME_CUPTI"]), ctypes.c_void_p()
        subscribed = cupti.cuptiSubscribe(ctypes.byref(subscriber), ctypes.CFUNCTYPE(None)(print), None)
        during = kerntime.bench(kernel)
        with warnings.catch_warnings(record=True) as caught:
            kerntime.do_bench(kernel)
        cupti.cuptiUnsubscribe(subscriber)
        say(subscribed, during, str(caught[0].message), kerntime.bench(kernel))""")
    assert subscribed == 0
    assert (during["by_events"], round(during["net_ns"])) == (True, 1500) and "Another profiler" in during["note"]
    assert "timed by events" in warning
    assert not after["by_events"]


def test_cupti_is_left_alone_while_torch_says_that_it_profiles(said):
    result, loaded = said("""
        import types
        sys.modules["torch.autograd.profiler"] = types.SimpleNamespace(_is_profiler_enabled=True)
        say(kerntime.bench(kernel), loaded_cupti())""")
    assert result["by_events"] and "left to a profiler" in result["note"]
    assert loaded == []


@pytest.mark.parametrize("clock", ["fast", "far"])
def test_records_on_another_profilers_clock_are_not_taken_for_nanoseconds(lab, said, clock):
    lab.environment["KERNTIME_CUPTI"] = str(lab.built / "python/liblive_cupti_on_cycles.so")
    lab.environment["STAND_IN_CLOCK"] = clock
    (result,) = said("say(kerntime.bench(kernel))")
    assert result["by_events"] and "a clock of its own" in result["note"]


def test_it_measures_under_kerntime_run(lab):
    run = lab.record(*command("say(kerntime.bench(kernel).net_ns)"))
    assert (run.status, run.stdout) == (0, "[1500.0]\n")
