"""Takes turns at a step of `hf_trainer` or at tokens of `hf_generate`. With `profiled`, PyTorch's profiler records."""

import contextlib
import importlib
import itertools
import os
import runpy
import sys
import time

from harness import WORKLOADS

torch = importlib.import_module("torch")  # so that checking this file needs no PyTorch

WARM_STEPS = 3
TOKENS = 12
WORKLOAD, PROFILED = sys.argv[1], "profiled" in sys.argv
del sys.argv[1:]


def now() -> int:
    torch.cuda.synchronize()
    return time.perf_counter_ns()


def await_turn() -> int:
    if sys.stdin.readline():
        return now()
    if PROFILED:
        os._exit(0)  # what the profiler then does with its events is no part of the figure
    sys.exit()


def train() -> None:
    steps, start = itertools.count(1), 0

    def after_step(*_: object) -> None:
        nonlocal start
        step = next(steps)
        if step >= WARM_STEPS:
            print(*(("ready:", os.getpid()) if step == WARM_STEPS else ("figures:", now() - start)), flush=True)
            start = await_turn()

    importlib.import_module("torch.optim.optimizer").register_optimizer_step_post_hook(after_step)
    runpy.run_path(str(WORKLOADS / "hf_trainer.py"))


def generate(script: dict[str, object]) -> None:
    model, prompt, options = script["model"], script["prompt"], script["options"]
    assert isinstance(model, torch.nn.Module) and isinstance(options, dict)
    options |= {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
    model.generate(prompt, **options)
    print("ready:", os.getpid(), flush=True)
    while start := await_turn():
        model.generate(prompt, **options)
        print("figures:", (now() - start) / TOKENS, flush=True)


names = runpy.run_path(str(WORKLOADS / "hf_generate.py")) if WORKLOAD == "hf_generate" else {}
with torch.profiler.profile() if PROFILED else contextlib.nullcontext():
    generate(names) if names else train()
