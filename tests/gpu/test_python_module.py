"""The Python module on a real GPU, with each framework. Every script has a process, and so a CUPTI, of its own."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

KNOWN_LENGTHS = Path(__file__).resolve().parents[2] / "bench/known_lengths.cu"

PRELUDE = f"""
import dataclasses, json
import kerntime

def say(*values):
    print(json.dumps(values, default=dataclasses.asdict))

def counting(microseconds):
    import cupy
    name = "count<%d>" % microseconds
    module = cupy.RawModule(code=open({str(KNOWN_LENGTHS)!r}).read(), name_expressions=[name])
    kernel = module.get_function(name)
    return lambda keep=module: kernel((1,), (1,), ())
"""


def needs(*packages):
    missing = [package for package in packages if not importlib.util.find_spec(package)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


@pytest.fixture
def said(build_dir, tmp_path):
    """Runs a script from a file, which Triton needs, and gives the values that it passed to `say`."""

    def run(script, **variables):
        path = tmp_path / "script.py"
        path.write_text(PRELUDE + textwrap.dedent(script))
        folders = filter(None, [str(build_dir / "lib/kerntime/python"), os.environ.get("PYTHONPATH")])
        environment = os.environ | {"PYTHONPATH": ":".join(folders)} | variables
        done = subprocess.run([sys.executable, path], env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@needs("cupy")
def test_kernels_of_known_length_are_timed_to_100_ns(said):
    lengths = [1, 2, 5, 10, 100, 1000]
    results = said(f"say(*(kerntime.bench(counting(length)) for length in {lengths}))")
    assert [(result["by_events"], result["kernels"]) for result in results] == [(False, 1)] * len(lengths), results
    assert [result["net_ns"] for result in results] == pytest.approx([1000 * length for length in lengths], abs=100)


@needs("cupy")
def test_work_hidden_on_a_side_stream_counts_with_cupti_and_without(said):
    script = """
        import cupy
        side, count = cupy.cuda.Stream(non_blocking=True), counting(100)
        def hidden():
            with side:
                count()
        say(kerntime.bench(hidden))"""
    assert said(script)[0]["net_ns"] == pytest.approx(100_000, abs=150)
    (by_events,) = said(script, KERNTIME_CUPTI="none")
    assert by_events["by_events"] and by_events["median_ns"] > 100_000


@needs("cupy")
def test_compare_finds_two_percent_and_no_change(said):
    slower, same = said("""
        count = counting(100)
        say(kerntime.compare(count, counting(102)), kerntime.compare(count, count))""")
    assert (slower["verdict"], same["verdict"]) == ("slower", "same")
    assert slower["ratio"] == pytest.approx(1.02, abs=0.003)


@needs("torch")
def test_pytorch_on_a_side_stream_in_a_graph_and_in_another_thread(said):
    plain, *others = said("""
        import torch
        from concurrent.futures import ThreadPoolExecutor
        x, side, graph = torch.zeros(1 << 26, device="cuda"), torch.cuda.Stream(), torch.cuda.CUDAGraph()
        def add():
            x.add_(1)
        def hidden():
            with torch.cuda.stream(side):
                add()
        plain = kerntime.bench(add)
        with torch.cuda.graph(graph):
            add()
        in_thread = ThreadPoolExecutor(1).submit(kerntime.bench, add).result()
        say(plain, kerntime.bench(hidden), kerntime.bench(graph.replay), in_thread)""")
    assert (plain["by_events"], plain["kernels"]) == (False, 1), plain["note"]
    assert [result["median_ns"] for result in others] == pytest.approx([plain["median_ns"]] * 3, rel=0.1)


@needs("torch")
def test_a_backward_pass_counts_although_another_thread_launches_it(said):
    forward, both, cleared = said("""
        import torch
        weight = torch.rand(2048, 2048, device="cuda", requires_grad=True)
        seen = set()
        def step():
            seen.add(weight.grad is None)
            (weight @ weight).sum().backward()
        say(kerntime.do_bench(lambda: (weight @ weight).sum()), kerntime.do_bench(step, grad_to_none=[weight]), [*seen])
        """)
    assert both > 2 * forward > 0 and cleared == [True]


@needs("torch")
def test_an_exception_leaves_pytorch_and_the_module_working(said):
    error, total, result = said("""
        import torch
        x, calls = torch.zeros(1024, device="cuda"), []
        def failing():
            calls.append(x.add_(1))
            if len(calls) == 5:
                raise KeyboardInterrupt
        try:
            kerntime.bench(failing, budget_seconds=20)
        except KeyboardInterrupt as error:
            say(type(error).__name__, x[0].item(), kerntime.bench(lambda: x + 1))""")
    assert (error, total, result["by_events"], result["kernels"]) == ("KeyboardInterrupt", 5, False, 1)


@needs("torch")
@pytest.mark.parametrize("teardown", ["0", "1"])
def test_torch_profiler_keeps_its_records_and_no_later_time_is_wrong_in_silence(said, teardown):
    script = """
        import torch
        x = torch.zeros(1 << 26, device="cuda")
        before = kerntime.bench(lambda: x.add_(1))
        with torch.profiler.profile() as profiler:
            x.cos_()
            during = kerntime.bench(lambda: x.add_(1))
            x.cos_()
            torch.cuda.synchronize()
        cosines = sum(each.device_type.name == "CUDA" and "cos" in each.name for each in profiler.events())
        say(before, during, kerntime.bench(lambda: x.add_(1), warm_up_seconds=1), cosines)"""
    before, during, after, cosines = said(script, TEARDOWN_CUPTI=teardown)
    assert (before["by_events"], during["by_events"], cosines) == (False, True, 2)
    if after["by_events"]:
        assert "timed by events" in after["note"] and after["median_ns"] > 0.9 * before["median_ns"]
    else:
        assert after["median_ns"] == pytest.approx(before["median_ns"], rel=0.1)


@needs("cupy", "torch")
def test_pytorch_can_be_imported_and_profile_after_a_measurement(said):
    result, kernels = said("""
        result = kerntime.bench(counting(10))
        import torch
        x = torch.zeros(1024, device="cuda")
        with torch.profiler.profile() as profiler:
            x.add_(1)
            torch.cuda.synchronize()
        say(result, sum(each.device_type.name == "CUDA" for each in profiler.events()))""")
    assert (result["by_events"], kernels) == (False, 1)


@needs("torch", "triton")
def test_do_bench_serves_tritons_autotuner_and_agrees_with_tritons_own(said):
    block, right, ours, theirs = said("""
        import torch, triton, triton.testing
        import triton.language as tl

        configs = [triton.Config({"BLOCK": block}) for block in (32, 1024)]
        @triton.autotune(configs=configs, key=[], do_bench=kerntime.do_bench)
        @triton.jit
        def double(source, target, BLOCK: tl.constexpr):
            places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(target + places, 2 * tl.load(source + places))

        x = torch.rand(1 << 26, device="cuda")
        y = torch.empty_like(x)
        def run():
            double[lambda meta: (x.numel() // meta["BLOCK"],)](x, y)
        ours = kerntime.do_bench(run, quantiles=[0.5, 0.2, 0.8])
        theirs = triton.testing.do_bench(run, quantiles=[0.5, 0.2, 0.8])
        say(double.best_config.kwargs["BLOCK"], torch.equal(y, 2 * x), ours, theirs)""")
    assert (block, right) == (1024, True)
    assert ours == pytest.approx(theirs, rel=0.25)


@needs("jax")
def test_jax(said):
    script = """
        import jax, jax.numpy as jnp
        assert jax.default_backend() == "gpu"
        double = jax.jit(lambda x: 2 * x)
        arrays = jnp.ones(1 << 25), jnp.ones(1 << 27)
        say(*(kerntime.bench(lambda: double(x).block_until_ready()) for x in arrays))"""
    small, large = said(script, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    assert not small["by_events"] and small["kernels"] >= 1, small["note"]
    assert 3 < large["median_ns"] / small["median_ns"] < 5


def test_with_no_visible_gpu_it_says_so(said):
    script = """
        try:
            kerntime.bench(print)
        except kerntime.Error as error:
            say(str(error))"""
    assert "no GPU was found" in said(script, CUDA_VISIBLE_DEVICES="")[0]
