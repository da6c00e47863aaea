from pathlib import Path

import pytest
from script import Script, item_loop


def loop(body, rounds=6, **options):
    script = Script(**options)
    with script.python("train.py(3): train"):
        for _ in range(rounds):
            body(script)
    return script.stop()


def notes(result):
    return {note["kind"]: note["message"] for note in result["notes"]}


def test_item_in_a_loop_is_a_hidden_wait_with_a_predicted_gain(report, save):
    save("\n\ndef train():\n    for x in data:\n        total += model(x).item()\n", "train.py")
    [finding] = report(item_loop())["findings"]
    assert (finding["rule"], finding["call"], finding["count"], finding["line"]) == ("hidden-sync", "Tensor.item", 5, 5)
    assert finding["predicted_gain_ns"] == pytest.approx(4 * 110_000, rel=0.2)  # the last run still waits


def test_a_real_profilers_question_about_a_job_is_no_sign_of_one(rules):
    """PyTorch 2.11 recorded this from tests/gpu/profiled on an H200."""
    assert rules(Path(__file__).with_name("wait_after_each_op.json.gz")) == ["redundant-sync"]


def test_with_no_stacks_the_operator_and_annotation_are_the_place(report):
    script = Script(stacks=False)
    for number in range(4):
        with script.step(number):
            script.operator(), script.item()
    result = report(script.stop())
    [finding] = result["findings"]
    assert (finding["place"], finding["file"], finding["count"]) == ('the aten::item in "ProfilerStep"', None, 4)
    assert "with_stack=True" in notes(result)["no-stacks"]
    assert "missing-sync" in notes(result)["unsupported-rules"]


def test_a_wait_in_a_library_names_that_function_under_the_users(report):
    def body(script):
        script.operator()
        with script.python("torch/amp/grad_scaler.py(340): _maybe_opt_step"):
            script.item()

    [finding] = report(loop(body))["findings"]
    assert finding["file"] == "train.py"
    assert "_maybe_opt_step (grad_scaler.py)" in finding["place"]


@pytest.mark.parametrize("stacks", [True, False])
def test_a_wait_after_each_operator_is_only_likely_redundant(report, stacks):
    [finding] = report(loop(lambda s: (s.operator(), s.synchronize()), stacks=stacks))["findings"]
    assert (finding["rule"], finding["confidence"], finding["count"]) == ("redundant-sync", "likely", 5)
    assert ("a timer needs it" in finding["fix"]) != stacks


@pytest.mark.parametrize("stacks", [True, False])
def test_the_profilers_closing_wait_makes_none_redundant(rules, stacks):
    assert rules(loop(lambda s: (s.operator(), s.synchronize()), rounds=1, stacks=stacks)) == []


def in_a_library(script):
    script.operator()
    with script.python("triton/testing.py(100): do_bench"):
        script.synchronize()


def followed_by(function):
    def body(script):
        script.operator(), script.synchronize()
        with script.python(function):
            pass

    return body, True


KEPT = {
    "a barrier": followed_by("torch/distributed/distributed_c10d.py(4): barrier"),
    "another clock": followed_by("<built-in function process_time>"),
    "events with no calls": followed_by("torch/cuda/streams.py(9): elapsed_time"),
    "pinned memory": (lambda s: (s.operator(), s.download(), s.synchronize()), True),
    "an event timer": (lambda s: (s.operator(), s.call("cudaEventRecord"), s.synchronize()), True),
    "another stream": (lambda s: (s.operator(), s.synchronize(), s.operator(stream=13), s.synchronize()), True),
    "an unnamed stream": (lambda s: (s.operator(stream=9), s.operator(), s.wait_for_stream(7)), True),
    "a library's": (in_a_library, True),
    "unseen timers": (lambda s: (s.synchronize(), s.operator(), s.synchronize()), False),
    "an exported handle": (lambda s: (s.call("cuMemExportToShareableHandle"), s.operator(), s.synchronize()), True),
    "a graphics map": (lambda s: (s.operator(), s.synchronize(), s.call("cudaGraphicsUnmapResources")), True),
    "a pool's trim": (lambda s: (s.operator(), s.synchronize(), s.call("cudaMemPoolTrimTo")), True),
    "a call from a later CUDA": (lambda s: (s.call("cudaUnheardOf"), s.operator(), s.synchronize()), True),
    "a timed step": (lambda s: ([s.operator() for _ in range(30)], s.synchronize()), False),
}


@pytest.mark.parametrize(("body", "stacks"), KEPT.values(), ids=KEPT)
def test_a_wait_that_may_protect_something_is_kept(rules, body, stacks):
    assert rules(loop(body, stacks=stacks)) == []


def test_a_harmless_call_keeps_no_wait(rules):
    assert rules(loop(lambda s: (s.operator(), s.synchronize(), s.call("cudaGetDeviceCount")))) == ["redundant-sync"]


def test_the_records_of_waits_let_a_streams_wait_be_judged(report):
    def trace(sync_records):
        script = Script(sync_records=sync_records)
        with script.python("train.py(3): train"):
            script.operator(stream=13)
            with script.python("train.py(1): prepare"):
                script.synchronize()
            for _ in range(5):
                script.operator(), script.wait_for_stream(7)
        return report(script.stop())

    assert [finding["rule"] for finding in trace(True)["findings"]] == ["redundant-sync"]
    assert trace(False)["findings"] == []
    assert "enable_cuda_sync_events" in notes(trace(False))["unknown-order"]


def test_time_in_the_operator_counts_as_launching(rules):
    assert rules(loop(lambda s: s.operator(length=3, dispatch=20), rounds=300)) == ["launch-bound"]
    assert rules(loop(lambda s: s.operator(length=50, dispatch=20), rounds=300)) == []


def test_launching_sets_no_pace_while_the_kernels_queue_up(rules):
    assert rules(loop(lambda s: s.operator(length=3, dispatch=20, after=1e6), rounds=300)) == []


@pytest.mark.parametrize(
    ("name", "places"), [("train step {}", ["train step"]), ("Iter#{}", ["Iter"]), ("layer {}", [])]
)
def test_a_ranges_counter_does_not_make_each_run_a_place_of_its_own(report, name, places):
    script = Script(stacks=False)
    for number in range(4):
        with script.scope("user_annotation", name.format(number)):
            script.operator(), script.item()
    assert [finding["function"] for finding in report(script.stop())["findings"]] == places


def test_a_file_that_has_changed_is_not_quoted(report, save):
    save("a = 1\nb = 2\nc = x.item()\n", "train.py")
    [finding] = report(item_loop())["findings"]
    assert (finding["source"], finding["exact_line"]) == (None, False)


def test_a_slow_loader_starves_the_gpu(rules):
    assert rules(loop(lambda s: (s.host(200_000), s.operator(length=10_000)), rounds=8)) == ["gpu-starved"]


def test_captured_launches_are_not_lost_kernels(report):
    script = Script()
    script.operator()
    for name in ("cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture", "cudaGraphLaunch"):
        script.call(name)
    for _ in range(3):
        script.work("kernel", "node", 5, 7)
    result = report(script.stop())
    assert result["summary"]["kernels"] == 4
    assert "lost-gpu-records" not in notes(result)


@pytest.mark.parametrize(
    ("body", "cause", "each_us"),
    [
        (lambda s: (s.operator(length=10), s.host(1000)), "idle_host_work_ns", 990),
        (lambda s: s.operator(length=10, dispatch=1000), "idle_launching_ns", 995),
        (lambda s: (s.operator(length=5000), s.synchronize(), s.host(1000)), "idle_waiting_ns", 1010),
    ],
)
def test_idle_time_is_laid_to_its_cause(report, body, cause, each_us):
    script = loop(body, rounds=11)
    parts = report(script)["summary"]["gpu_time"]
    kernels = [event for event in script.events if event["cat"] == "kernel"]
    assert parts[cause] == pytest.approx(10 * each_us * 1000, rel=0.01)
    assert parts["busy_ns"] == sum(kernel["dur"] for kernel in kernels) * 1000
    assert sum(parts.values()) == round((kernels[-1]["ts"] + kernels[-1]["dur"] - kernels[0]["ts"]) * 1000)
