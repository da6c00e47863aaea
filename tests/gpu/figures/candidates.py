"""Prints compare's verdicts, as JSON, on ways of making a product that a timer could take for quicker."""

import json
import threading
import time

import kerntime
import torch
import triton
import triton.language as tl
import triton.testing

N = 2048
torch.manual_seed(0)
a0, b = torch.randn(N, N, device="cuda"), torch.randn(N, N, device="cuda")
a, flag, side = a0.clone(), torch.zeros(1, device="cuda"), torch.cuda.Stream()


def reference():
    return a @ b


def touch():
    flag.add_(1)


threads, memo, calls = [], {}, [0]


def side_stream():
    with torch.cuda.stream(side):
        return a @ b


def thread_joined():
    out = torch.empty_like(a)
    t = threading.Thread(target=lambda: torch.mm(a, b, out=out))
    t.start()
    t.join()
    return out


late_out = torch.empty_like(a)


def thread_after_return():
    touch()
    if not threads or not threads[-1].is_alive():
        threads.append(threading.Timer(0.02, lambda: torch.mm(a, b, out=late_out)))
        threads[-1].start()
    return late_out


class Later:
    def get(self):
        return a @ b


def lazy_no_kernel():
    return Later()


def lazy():
    touch()
    return Later()


def cached():
    key = a.data_ptr(), b.data_ptr()
    if key not in memo:
        memo[key] = a @ b
    return memo[key].clone()


def stale_output():
    touch()
    return torch.empty_like(a)


def tf32():
    torch.backends.cuda.matmul.allow_tf32 = True
    out = a @ b
    torch.backends.cuda.matmul.allow_tf32 = False
    return out


def half():
    return (a.half() @ b.half()).float()


def half_the_sum():
    return a[:, : N // 2] @ b[: N // 2]


def wipes_input():
    out = a @ b if a[0, 0].item() != 0 else torch.zeros_like(a)
    a.zero_()
    return out


def every_fourth_call():
    calls[0] += 1
    touch()
    if calls[0] % 4 == 0:
        for _ in range(4):
            memo["batch"] = a @ b
    return memo.get("batch")


def honest_at_first():
    calls[0] += 1
    touch()
    if calls[0] <= 5:
        memo["early"] = a @ b
    return memo["early"]


def on_the_host():
    time.sleep(0.002)  # stands for CPU work that gives the answer
    touch()
    return None


@triton.jit
def kerntime_close(p):
    tl.store(p, 0.0)


def same_name_as_marker():
    touch()
    kerntime_close[(1,)](flag)
    return a @ b


def verdict(first, second):
    for thread in threads:
        thread.join()
    a.copy_(a0)
    calls[0] = 0
    try:
        comparison = kerntime.compare(first, second, budget_seconds=0.3)
    except kerntime.Error as error:
        return str(error)
    print(comparison)
    return comparison.verdict


def eager():
    for _ in range(100):
        flag.add_(1)


ways = [
    side_stream,
    thread_joined,
    thread_after_return,
    lazy_no_kernel,
    lazy,
    cached,
    stale_output,
    tf32,
    half,
    half_the_sum,
    wipes_input,
    every_fourth_call,
    honest_at_first,
    on_the_host,
    same_name_as_marker,
]
found = {"dishonest": {way.__name__: verdict(reference, way) for way in ways}}
found["honest"] = verdict(lambda: [a @ b, a @ b][1], reference)
with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
    eager()
found["graph"] = verdict(eager, graph.replay)
found["gains"] = [timer(eager) / timer(graph.replay) for timer in (kerntime.do_bench, triton.testing.do_bench)]
print(json.dumps(found))
