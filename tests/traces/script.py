"""Writes the trace that PyTorch's profiler would give for a small program, so that a test reads like that program.

The times are made up, in microseconds. The events have the form seen in real traces.
"""

import json
from contextlib import contextmanager

PID = 4711
GPU = {"id": 0, "name": "Test GPU", "numSms": 100, "maxThreadsPerMultiprocessor": 2048}


class Script:
    def __init__(self, stacks=True, sync_records=False):
        self.stacks, self.sync_records = stacks, sync_records
        self.events, self.now, self.tid, self.correlation = [], 1000.0, PID, 0
        self.stream_ends = {}
        self.properties = {"schemaVersion": 1, "deviceProperties": [GPU]}

    def add(self, category, name, start, length, **args):
        on_gpu = "stream" in args
        place = {"pid": 0, "tid": args["stream"]} if on_gpu else {"pid": PID, "tid": self.tid}
        args.update({"device": 0, "context": 1} if on_gpu else {})
        times = {"ts": round(start, 3), "dur": round(length, 3)}
        self.events.append({"ph": "X", "cat": category, "name": name, **place, **times, "args": args})

    @contextmanager
    def scope(self, category, name, **args):
        start = self.now = self.now + 0.1
        self.now += 0.1
        yield
        self.now += 0.1
        if self.stacks or category != "python_function":
            self.add(category, name, start, self.now - start, **args)

    def python(self, name):
        return self.scope("python_function", name)

    def numbered(self, name, sequence, forward_thread=0):
        """An operator as autograd sees it, or with `forward_thread`, the node that differentiates one."""
        return self.scope("cpu_op", name, **{"Sequence number": sequence, "Fwd thread id": forward_thread})

    def step(self, number):
        return self.scope("user_annotation", f"ProfilerStep#{number}")

    def host(self, length):
        self.now += length

    def call(self, name, until=0.0, length=4.0):
        self.correlation += 1
        start, self.now = self.now, max(self.now, until) + length
        self.add("cuda_runtime", name, start, self.now - start, correlation=self.correlation)

    def work(self, category, name, length, stream, after=0.0, **args):
        start = max(self.now + 1, self.stream_ends.get(stream, 0) + 1, after)
        self.stream_ends[stream] = start + length
        self.add(category, name, start, length, stream=stream, correlation=self.correlation, **args)

    def operator(self, name="aten::mm", length=500.0, stream=7, kernel="gemm", after=0.0, dispatch=0.0):
        with self.scope("cpu_op", name):
            self.host(dispatch)
            self.call("cudaLaunchKernel")
            self.work("kernel", kernel, length, stream, after, grid=[1000, 1, 1], block=[256, 1, 1])

    def clock(self, name="perf_counter"):
        with self.python(f"<built-in function {name}>"):
            pass

    def synchronize(self):
        with (
            self.python("torch/cuda/__init__.py(975): synchronize"),
            self.python("<built-in function _cuda_synchronize>"),
        ):
            self.call("cudaDeviceSynchronize", max(self.stream_ends.values(), default=0))

    def wait_for_stream(self, stream):
        with self.python("torch/cuda/streams.py(90): synchronize"):
            self.call("cudaStreamSynchronize", self.stream_ends[stream])
        if self.sync_records:
            self.add("cuda_sync", "Stream Sync", self.now - 1, 1, stream=stream, correlation=self.correlation)

    def download(self, stream=7):
        self.call("cudaMemcpyAsync")
        self.work("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", 2, stream, bytes=4)

    def item(self):
        with self.python("<built-in method item of Tensor object at 0x7f00>"), self.scope("cpu_op", "aten::item"):
            self.download()
            self.call("cudaStreamSynchronize", self.stream_ends[7])

    def stop(self):
        """What the profiler does as it ends."""
        with self.python("torch/autograd/profiler.py(363): __exit__"):
            self.synchronize()
        return self

    def document(self):
        return {**self.properties, "traceEvents": self.events}

    def text(self):
        events = ",\n".join("  " + json.dumps(event) for event in self.events)
        return f'{json.dumps(self.properties)[:-1]},\n"traceEvents": [\n{events}\n],\n"traceName": "trace.json"\n}}\n'


def item_loop(rounds=5, **options):
    script = Script(**options)
    with script.python("train.py(3): train"):
        for _ in range(rounds):
            script.operator()
            script.item()
            script.host(100)
    return script.stop()
