import pytest
from script import Script

MISSES = "timer-misses-gpu-work"


def program(steps, function="bench.py(4): measure"):
    """One letter a step: a clock read, a kernel, a synchronize or an item."""
    script = Script()
    with script.python("bench.py(0): <module>"), script.python(function):
        for step in steps.replace(" ", ""):
            {"c": script.clock, "k": script.operator, "s": script.synchronize, "i": script.item}[step]()
    return script.stop()


def test_a_timer_with_no_wait_is_a_likely_error_in_its_function(report):
    [finding] = report(program("s c k c"))["findings"]
    assert (finding["rule"], finding["confidence"]) == (MISSES, "likely")
    assert (finding["file"], finding["line"], finding["function"]) == ("bench.py", 4, "measure")
    assert not finding["exact_line"]
    assert finding["cost_ns"] == pytest.approx(500_000, abs=2000)
    assert "torch.cuda.synchronize()" in finding["fix"]


@pytest.mark.parametrize(
    ("steps", "line"), [("s c k c", 7), ("k k c k s c", 5)], ids=["the second read", "the first read"]
)
def test_the_source_beside_a_trace_gives_the_line(report, save, steps, line):
    source = (
        "import time\n\n\ndef measure(f):\n    t = time.perf_counter()\n    f()\n    return time.perf_counter() - t\n"
    )
    save(source, "elsewhere/bench.py")
    [finding] = report(save(program(steps), "elsewhere/trace.json"))["findings"]
    assert (finding["line"], finding["exact_line"]) == (line, True)
    assert finding["source"] == source.splitlines()[line - 1]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("s c k s c", []),
        ("s c k i c", []),
        ("k k c k s c", ["timer-includes-earlier-work"]),
        ("s ckc s ckc s ckc", [MISSES]),
        ("s cksc k s cksc k s cksc", []),
        ("ck ck ck ck", []),  # a stamp in each round
        ("ck ck ck", []),
        ("cc k cc k cc k", []),  # only the host's part is timed
        ("s c cksc cksc c", []),  # one timer round the others
    ],
)
def test_reads_are_paired_by_their_order_in_one_run(rules, steps, expected):
    assert rules(program(steps)) == expected


@pytest.mark.parametrize(
    ("lines", "is_understood"),
    [
        (("loading = time.perf_counter() - end", "end = time.perf_counter()"), False),
        (("log(time.perf_counter())",) * 2, True),
        (("end = time.perf_counter()\n    loading = time.perf_counter() - end", "end = time.perf_counter()"), False),
        (("now = time.perf_counter()", "pass"), True),
    ],
    ids=["stop and then start", "stamps", "the same in a loop", "one stamp in a loop"],
)
def test_the_source_can_show_that_two_reads_are_no_timer(report, save, lines, is_understood):
    save("\n\n\ndef measure():\n    {}\n    work()\n    {}\n".format(*lines), "bench.py")
    result = report(program("s c k c"))
    assert result["findings"] == []
    assert ("unpaired-reads" in [note["kind"] for note in result["notes"]]) != is_understood


def test_the_source_shows_timers_inside_another(report, save):
    body = ["a = time.perf_counter()", "b = time.perf_counter()", "print(time.perf_counter() - b)"]
    save("\n\n\ndef measure():\n    " + "\n    ".join([*body, "print(time.perf_counter() - a)"]), "bench.py")
    result = report(program("s c c k c s c"))
    assert [finding["rule"] for finding in result["findings"]] == [MISSES]
    assert sum(timer["count"] for timer in result["timers"]) == 2


def test_reads_outside_the_profiled_block_leave_those_in_it_paired(rules, save):
    timer = "{0}{1} = time.perf_counter()\n{2}{0}print(time.perf_counter() - {1})\n"
    inner = "    with profile():\n" + timer.format(" " * 8, "b", "")
    save("\n\n\ndef measure():\n" + timer.format(" " * 4, "a", inner), "bench.py")
    assert rules(program("s c k c")) == [MISSES]


@pytest.mark.parametrize("pause", [0, 600], ids=["little is missed", "a wait that the trace lacks"])
def test_a_reading_that_is_all_but_right_is_no_error(report, pause):
    script = Script()
    with script.python("train.py(9): main"):
        script.clock(), script.operator(length=50_000), script.item(), script.operator(), script.host(pause)
        script.clock()
    result = report(script.stop())
    assert (result["findings"], result["timers"][0]["verdict"]) == ([], "unjudged")


def test_a_librarys_reads_are_no_timer(report):
    assert report(program("c k c", "tqdm/std.py(1198): update"))["timers"] == []


def through_helpers(*helpers):
    script = Script()
    with script.python("bench.py(1): main"):
        for helper in helpers:
            with script.python(f"util.py(1): {helper}"):
                script.clock()
            script.operator()
    return script.stop()


@pytest.mark.parametrize("name", ["now", "log"])
@pytest.mark.parametrize(("use", "expected"), [("b - a", [MISSES]), ("a, b", [])])
def test_a_helpers_reads_are_a_timer_if_its_caller_subtracts_them(rules, save, name, use, expected):
    save(f"def {name}():\n    return time.perf_counter()\n", "util.py")
    save(f"def main():\n    a = {name}()\n    b = {name}()\n    print({use})\n", "bench.py")
    assert rules(through_helpers(name, name)) == expected


def test_without_source_only_a_context_managers_reads_belong_to_its_caller(report, rules):
    assert rules(through_helpers("__enter__", "__exit__")) == [MISSES]
    result = report(through_helpers("now", "now"))
    assert result["findings"] == [] and "unpaired-reads" in [note["kind"] for note in result["notes"]]


def test_timeit_reads_on_the_programs_behalf(rules):
    script = Script()
    with (
        script.python("bench.py(9): main"),
        script.python("timeit.py(166): timeit"),
        script.python("<timeit-src>(2): inner"),
    ):
        script.clock(), script.operator(), script.clock()
    assert rules(script.stop()) == [MISSES]


def test_one_read_in_each_profiler_step_is_no_timer(report):
    script = Script()
    with script.python("train.py(9): main"):
        for number in range(2):
            with script.step(number):
                script.operator(), script.clock("time")
    assert report(script.stop())["timers"] == []


def test_work_that_reaches_the_awaited_stream_by_an_unnamed_event_is_covered(rules):
    script = Script()
    with script.python("train.py(9): main"):
        script.clock()
        script.operator(stream=13)
        script.call("cudaEventRecord"), script.call("cudaStreamWaitEvent")
        script.operator(after=script.stream_ends[13])
        script.wait_for_stream(7)
        script.clock()
    assert rules(script.stop()) == []


def test_polling_an_event_is_waiting(rules):
    script = Script()
    with script.python("train.py(9): main"):
        script.clock(), script.operator(), script.call("cudaEventRecord")
        while script.now < script.stream_ends[7]:
            script.host(50), script.call("cudaEventQuery")
        script.clock()
    assert rules(script.stop()) == []


def test_the_backward_pass_counts_for_the_timer_round_it(report):
    script = Script()
    with script.python("train.py(9): main"):
        script.clock(), script.operator(length=10)
        script.tid += 1
        with script.scope("cpu_op", "autograd::engine::evaluate_function: MmBackward0"):
            script.operator(length=9000)
        script.tid -= 1
        script.clock()
    [finding] = report(script.stop())["findings"]
    assert finding["cost_ns"] == pytest.approx(9_000_000, rel=0.01)
