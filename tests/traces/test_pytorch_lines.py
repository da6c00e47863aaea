"""Time by function and by module, with backward kernels on their forward line."""

import json

from script import PID, Script

NODE = "autograd::engine::evaluate_function: Backward0"


def training(forward_threads=(PID, PID), of_last_node=1):
    script = Script()
    with script.python("train.py(1): main"):
        for sequence, (function, module) in enumerate([("embed", "Conv2d_0"), ("head", "Linear_12")]):
            script.tid = forward_threads[sequence]
            with script.python(f"train.py({sequence + 10}): {function}"), script.python(f"nn.Module: {module}"):
                with script.numbered("aten::add", sequence):  # it needs no gradient, so the next has its number too
                    pass
                with script.numbered("aten::linear", sequence):
                    script.operator(length=100)
        script.tid = PID
        with script.python("train.py(20): learn"):
            script.tid = PID + 1
            for sequence, length, thread in [(1, 1000, 1), (0, 300, of_last_node)]:
                with script.numbered(NODE, sequence, thread):
                    script.operator(length=length)
            script.tid = PID
    return script.stop()


def gpu_time_of(found):
    return {line["function"]: line["gpu_ns"] // 1000 for line in found["lines"] if line["gpu_ns"]}


def test_backward_kernels_count_for_the_function_and_module_of_their_operator(report):
    found = report(training())
    assert gpu_time_of(found) == {"head": 1100, "embed": 400}
    assert [(each["name"], each["gpu_ns"], each["backward_ns"]) for each in found["modules"]] == [
        ("Linear", 1_100_000, 1_000_000),
        ("Conv2d", 400_000, 300_000),
    ]


def test_a_node_of_another_threads_forward_pass_stays_with_backward(report):
    assert gpu_time_of(report(training(of_last_node=2))) == {"head": 1100, "embed": 100, "learn": 300}


def test_the_numbers_of_two_threads_are_not_mixed(report):
    found = report(training(forward_threads=(PID, PID + 2)))
    assert not [line for line in found["lines"] if "backward_ns" in line]
    assert (gpu_time_of(found)["head"], gpu_time_of(found)["embed"]) == (100, 100)


def test_a_package_can_count_as_the_users(report, run_report, save):
    script = Script()
    with script.python("train.py(1): main"), script.python("timm/models/resnet.py(7): forward"):
        script.operator()
    assert gpu_time_of(report(script.stop())) == {"main": 500}
    done = run_report(save(script), "--mine", "timm", "--json", "-")
    assert gpu_time_of(json.loads(done.stdout)) == {"forward": 500}
