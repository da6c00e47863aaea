"""Writes the SQLite export that Nsight Systems would give for a small program. The times are made up."""

import sqlite3
from collections import defaultdict
from contextlib import closing

NONE = 4294967295
KIND = "CUPTI_ACTIVITY_KIND_"
PAGEABLE, PINNED, DEVICE = 0, 1, 2


class Export:
    def __init__(self):
        self.tables, self.strings = defaultdict(list), {}
        self.start_process(100)

    def start_process(self, pid):
        self.pid, self.now, self.correlation, self.stream_ends = pid, 1000, 0, {}
        self.process = 1 << 48 | pid << 24

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def call(self, name, until=0, result=0, chain=()):
        self.correlation += 1
        start, self.now = self.now + 100, max(self.now, until) + 4000
        row = {"start": start, "end": self.now, "globalTid": self.process | self.pid, "correlationId": self.correlation}
        row |= {"returnValue": result, "eventClass": 0, "nameId": self.string(name + "_v3020"), "callchainId": None}
        self.tables[KIND + "RUNTIME"].append(row)
        if chain:
            twin = {"eventClass": 67, "nameId": self.string(name), "callchainId": self.correlation}
            self.tables[KIND + "RUNTIME"].append(row | twin)
        for depth, (function, module) in enumerate([(name, "/cuda/libcudart.so.12"), *chain] if chain else []):
            link = {"symbol": self.string(function), "module": self.string(module), "originalIP": len(function)}
            self.tables["CUDA_CALLCHAINS"].append({"id": self.correlation, "stackDepth": depth, **link})

    def on_gpu(self, stream):
        ids = {"globalPid": self.process, "correlationId": self.correlation}
        return {**ids, "deviceId": 0, "contextId": 1, "streamId": stream}

    def work(self, table, length, stream, **columns):
        start = max(self.now, self.stream_ends.get(stream, 0)) + 1000
        self.stream_ends[stream] = start + length
        self.tables[KIND + table].append({"start": start, "end": start + length, **self.on_gpu(stream)} | columns)

    def launch(self, kernel="scale(float *)", length=200_000, stream=7):
        self.call("cudaLaunchKernel")
        shape = {"gridX": 1000, "gridY": 1, "gridZ": 1, "blockX": 256, "blockY": 1, "blockZ": 1}
        self.work("KERNEL", length, stream, demangledName=self.string(kernel), **shape)

    def wait(self, stream=NONE, chain=()):
        until = self.stream_ends.get(stream, max(self.stream_ends.values()))
        self.call("cudaDeviceSynchronize" if stream == NONE else "cudaStreamSynchronize", until, chain=chain)
        self.tables[KIND + "SYNCHRONIZATION"].append({**self.on_gpu(stream), "eventId": NONE})

    def record_event(self):
        self.call("cudaEventRecord")
        self.tables[KIND + "CUDA_EVENT"].append({**self.on_gpu(7), "eventId": 1})

    def download(self, name="cudaMemcpy"):
        self.correlation += 1
        self.work("MEMCPY", 1000, 7, bytes=4, srcKind=DEVICE, dstKind=PAGEABLE)
        self.correlation -= 1
        self.call(name, self.stream_ends[7])

    def save(self, path):
        strings = {"StringIds": [{"id": number, "value": text} for text, number in self.strings.items()]}
        with closing(sqlite3.connect(path)) as database, database:
            for table, rows in (strings | self.tables).items():
                columns = sorted(rows[0])  # in no order that the reader could rely on
                declared = [
                    f'"{name}"' + (" integer primary key" * (table == "StringIds" and name == "id")) for name in columns
                ]
                database.execute(f"create table {table} ({', '.join(declared)})")
                database.executemany(f"insert into {table} values (:{', :'.join(columns)})", rows)
        return path
