"""Random programs with every feature whose order is in doubt. Their data shows whether a wait was needed.

A timid model makes each free of races: it trusts a stream's own order and plain events, and puts a wait wherever those
do not suffice. So a program has waits that CUDA's other guarantees make redundant, and waits that only look so.
"""

import random
from pathlib import Path

PRELUDE = (Path(__file__).parent / "programs/widened.cuh").read_text()
STREAMS = ["legacy", "blocking0", "blocking1", "nonblocking0", "nonblocking1"]
PLAIN = {"kernel": 40, "copy": 6, "memset": 3, "download": 5, "upload": 3, "record": 10, "await": 9, "wait": 14}
FEATURES = [
    *("peer_copy", "early_start", "graph", "graph_wait_node", "graph_record_node", "pool_allocation", "empty_graph"),
    *("unrecorded_event", "capture_fork", "launch_event", "context_record", "context_wait", "pool_trim", "profiler"),
    *("pointer_in_struct", "host_memory", "attach"),
]


class WidenedProgram:
    def __init__(self, seed):
        self.seed = seed
        self.chance = chance = random.Random(seed)
        self.streams = chance.sample(STREAMS, chance.randint(1, 4))
        self.features = chance.sample(FEATURES, chance.randint(1, 3))
        self.setup, self.lines, self.waits = [], [], []  # `waits` are indices of lines
        self.accesses = []  # (stream, reads, writes)
        self.after = {stream: set() for stream in [*STREAMS, None]}  # the accesses that each stream is behind
        self.events = {}  # the same, for each event that may be waited for
        self.finished = set()
        self.graphs = []
        if {"host_memory", "attach"} & set(self.features):
            self.setup.append("use_host_memory();")
        weights = PLAIN | dict.fromkeys(self.features, 12)
        for kind in chance.choices(list(weights), list(weights.values()), k=chance.randint(10, 22)):
            getattr(self, f"add_{kind}")(chance.choice(self.streams))

    def buffers(self):
        return [f"device[{n}]" for n in self.chance.sample(range(4), 2)]

    def event(self):
        return f"event[{self.chance.randrange(3)}]"

    def length(self):
        return self.chance.choice([0, 150, 300])

    def wait(self, text, covered):
        self.waits.append(len(self.lines))
        self.lines.append(f"if (stays({len(self.waits) - 1})) {text};")
        self.finished |= covered

    def wait_for(self, access):
        stream = self.accesses[access][0]
        ways = [("cudaDeviceSynchronize()", set(range(len(self.accesses))))]
        ways += [(f"cudaStreamSynchronize({stream})", self.after[stream])] * (2 if stream else 0)
        ways += [(f"cudaEventSynchronize({name})", after) for name, after in self.events.items() if access in after]
        self.wait(*self.chance.choice(ways))

    def decoy(self, stream):
        """What seems to order the stream after all others, so that the wait before it seems redundant."""
        for _ in range(self.chance.randint(0, 2)):
            kind = self.chance.choice([*self.features, "chain", "chain"])
            if kind in ("pool_allocation", "empty_graph", "unrecorded_event", "capture_fork", "chain"):
                getattr(self, f"add_{kind}")(stream)

    def access(self, text, stream, reads=(), writes=(), in_order=True):
        """With no stream, it is the host's, or ordered with nothing."""
        waits = len(self.waits)
        for earlier, (_, read, written) in reversed(list(enumerate(self.accesses))):
            ordered = earlier in self.finished or (stream and in_order and earlier in self.after[stream])
            if not ordered and (written & {*reads, *writes} or read & set(writes)):
                self.wait_for(earlier)
        if stream and len(self.waits) > waits:
            self.decoy(stream)
        self.after[stream].add(len(self.accesses))
        self.accesses.append((stream, set(reads), set(writes)))
        self.do(text)

    def on_host(self, text, **accesses):
        self.access(text, None, **accesses)
        self.finished.add(len(self.accesses) - 1)

    def do(self, text):
        self.lines.append(f"{text}; step();")

    def add_wait(self, stream):
        if self.accesses and self.chance.random() < 0.7:
            self.wait_for(len(self.accesses) - 1)
        else:
            self.wait(f"cudaStreamSynchronize({stream})", self.after[stream])

    def add_kernel(self, stream, to=None):
        to, source = to or self.buffers()[0], self.buffers()[0]
        self.access(f"mix<<<1, 1, 0, {stream}>>>({to}, {source}, {self.length()})", stream, [source], [to])

    def add_copy(self, stream, to=None):
        other, source = self.buffers()
        to = to or other
        self.access(f"cudaMemcpyAsync({to}, {source}, 4, cudaMemcpyDefault, {stream})", stream, [source], [to])

    def add_memset(self, stream):
        to = self.buffers()[0]
        self.access(f"cudaMemsetAsync({to}, {self.chance.randrange(256)}, 4, {stream})", stream, writes=[to])

    def add_download(self, _):
        source = self.buffers()[0]
        self.access(f"download({source})", "legacy", [source])

    def add_upload(self, _):
        to = self.buffers()[0]
        self.access(f"upload({to}, {self.chance.randrange(999)})", "legacy", writes=[to])

    def add_record(self, stream, event=None):
        event = event or self.event()
        self.events[event] = set(self.after[stream])
        self.do(f"cudaEventRecord({event}, {stream})")

    def add_await(self, stream, event=None):
        if self.events:
            event = event or self.chance.choice(list(self.events))
            self.after[stream] |= self.events[event]
            self.do(f"cudaStreamWaitEvent({stream}, {event})")

    def add_chain(self, stream):
        event = self.event()
        self.add_record(self.accesses[-1][0] or stream, event)
        self.add_await(stream, event)

    def add_peer_copy(self, _):
        to, source = self.buffers()
        self.access(f"cudaMemcpyPeer({to}, 0, {source}, 0, 4)", None, [source], [to])

    def launch_with(self, attribute, event, stream, in_order=True):
        to, source = self.buffers()
        text = f"mix_with(cudaLaunchAttribute{attribute}, {event}, {stream}, {to}, {source}, {self.length()})"
        self.access(text, stream, [source], [to], in_order)

    def add_early_start(self, stream):
        self.launch_with("ProgrammaticStreamSerialization", "nullptr", stream, in_order=False)

    def add_launch_event(self, stream):
        event = self.event()
        self.launch_with(self.chance.choice(["ProgrammaticEvent", "LaunchCompletionEvent"]), event, stream)
        self.events[event] = set()
        self.add_await(self.chance.choice(self.streams), event)

    def new_graph(self, between=""):
        (to, source), (other, _) = self.buffers(), self.buffers()
        kernels = [f"mix<<<1, 1, 0, capturing>>>({each}, {source}, {self.length()});" for each in (to, other)]
        self.setup.append(f"begin_graph(); {between.join(kernels)} end_graph();")
        self.graphs.append(None if between else ([source], [to, other]))
        return [source], [to, other]

    def add_graph(self, stream):
        plain = [number for number, accesses in enumerate(self.graphs) if accesses]
        number = self.chance.choice([*plain, len(self.graphs)])
        accesses = self.graphs[number] if number in plain else self.new_graph()
        self.access(f"cudaGraphLaunch(graphs[{number}], {stream})", stream, *accesses)

    def add_graph_wait_node(self, stream):
        event, number, other = self.event(), len(self.graphs), self.chance.choice(self.streams)
        accesses = self.new_graph(f"cudaStreamWaitEvent(capturing, {event}, cudaEventWaitExternal);")
        launch = f"cudaEventRecord({event}, {other}); cudaGraphLaunch(graphs[{number}], {stream})"
        self.access(launch, stream, *accesses)
        self.events[event] = set()

    def add_graph_record_node(self, stream):
        event, number = self.event(), len(self.graphs)
        accesses = self.new_graph(f"cudaEventRecordWithFlags({event}, capturing, cudaEventRecordExternal);")
        self.access(f"cudaGraphLaunch(graphs[{number}], {stream})", stream, *accesses)
        self.events[event] = set()
        self.add_await(self.chance.choice(self.streams), event)

    def seem_to_cover(self, text):
        stream = self.chance.choice(["blocking0", "blocking1", "legacy"])
        self.do(text.format(stream))
        if self.chance.random() < 0.6:
            self.wait(f"cudaStreamSynchronize({stream})", self.after[stream])

    def add_pool_allocation(self, _):
        self.seem_to_cover("cudaMallocAsync(&scratch.emplace_back(), 256, {})")

    def add_empty_graph(self, _):
        self.setup.append("begin_graph(); end_graph();")
        self.graphs.append(None)
        self.seem_to_cover(f"cudaGraphLaunch(graphs[{len(self.graphs) - 1}], {{}})")

    def add_unrecorded_event(self, _):
        self.seem_to_cover("cudaStreamWaitEvent({}, never_recorded)")

    def add_capture_fork(self, stream):
        if stream != "legacy":
            event = self.event()
            self.add_record((self.accesses and self.accesses[-1][0]) or stream, event)
            self.do(f"fork_capture({event}, {stream})")
            del self.events[event]

    def add_context_record(self, stream):
        event = self.event()
        self.events[event] = set()
        self.do(f"check(cuCtxRecordEvent(context(), {event}))")
        self.add_await(stream, event) if self.chance.random() < 0.5 else self.wait(
            f"cudaEventSynchronize({event})", set()
        )

    def add_context_wait(self, stream):
        event = self.event()
        self.add_record(stream, event)
        self.do(f"check(cuCtxWaitEvent(context(), {event}))")

    def add_pool_trim(self, stream):
        to = self.buffers()[0]
        self.access(f"borrow_from_pool({stream}, {to}, {self.length()})", stream, writes=[to, "pool"])
        self.on_host("trim_pool()", writes=["pool"])

    def add_profiler(self, _):
        self.do(self.chance.choice(["cudaProfilerStart()", "cudaProfilerStop()"]))

    def add_pointer_in_struct(self, stream):
        self.access(f"mix_view<<<1, 1, 0, {stream}>>>({{heap, reachable != 0}}, 150)", stream, writes=["heap"])
        self.on_host("digest = stir(digest, *heap)", reads=["heap"])

    def add_host_memory(self, stream):
        memory = self.chance.choice(["pinned", "managed"])
        self.chance.choice([self.add_kernel, self.add_copy])(stream, memory)
        self.on_host(f"digest = stir(digest, *{memory})", reads=[memory])

    def add_attach(self, stream):
        self.access(f"cudaStreamAttachMemAsync({stream}, managed, 0, cudaMemAttachGlobal)", stream, writes=["managed"])


def source_of(programs):
    """The text of a file that runs them, and for each the line of every wait."""
    lines = PRELUDE.splitlines()
    wait_lines = []
    for program in programs:
        lines += [f"void program_{program.seed}() {{", *program.setup]
        wait_lines.append([len(lines) + 1 + wait for wait in program.waits])
        lines += [*program.lines, "}"]
    lines += ["void (*const programs[])() = {", *(f"program_{program.seed}," for program in programs), "};"]
    return "\n".join([*lines, "int main() { return run_all(programs); }", ""]), wait_lines
