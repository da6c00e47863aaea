"""Random CUDA programs whose accesses are known by construction, and a brute-force model of their order.

The model is written from CUDA's documented guarantees, and shares nothing with the analyser that it checks.
"""

import random
from dataclasses import dataclass

LEGACY = "0"
STREAM_FLAGS = {"blocking": "cudaStreamDefault", "nonblocking": "cudaStreamNonBlocking"}
# For each kind of memory, how a buffer is made and freed.
MEMORY = {
    "device": ("cudaMalloc(&{}, bytes);", "cudaFree({});"),
    "pageable": ("{} = pageable_pages(bytes);", "munmap({}, bytes);"),
    "pinned": ("cudaMallocHost(&{}, bytes);", "cudaFreeHost({});"),
    "mapped": ("cudaHostAlloc(&{}, bytes, cudaHostAllocMapped);", "cudaFreeHost({});"),
    "managed": ("cudaMallocManaged(&{}, bytes);", "cudaFree({});"),
}
WAITS = ("device_wait", "stream_wait", "event_wait")


def kind_of(name):
    """Streams and buffers are named by their kind and a number."""
    return name.rstrip("0123456789")


@dataclass(frozen=True)
class Operation:
    kind: str  # "work", "record", "await", "host", or one of WAITS
    text: str
    stream: str | None = None
    event: str | None = None
    reads: frozenset = frozenset()
    writes: frozenset = frozenset()
    returns: str = "at once"  # or "drained", when its stream's earlier work is done, or "complete"


def kernel(stream, reads=None, writes=None, microseconds=0, disguised=False):
    """A disguised buffer is passed as a number in which no tool can recognise a pointer."""
    if disguised:
        name, arguments = "write_disguised", f"disguise({writes})"
    else:
        name = "combine" if reads and writes else "read_all" if reads else "write_all"
        arguments = ", ".join(buffer for buffer in (reads, writes) if buffer)
    text = f"{name}<<<1, 256, 0, {stream}>>>({arguments}, bytes / 4, {microseconds}, __LINE__);"
    return Operation("work", text, stream, reads=frozenset({reads} - {None}), writes=frozenset({writes} - {None}))


def copy(to, source, stream=None):
    """A plain copy, or with a stream an asynchronous one."""
    direction = "To".join("Device" if kind_of(buffer) == "device" else "Host" for buffer in (source, to))
    arguments = f"{to}, {source}, bytes, cudaMemcpy{direction}"
    accesses = {"reads": frozenset({source}), "writes": frozenset({to})}
    if stream is not None:
        return Operation("work", f"cudaMemcpyAsync({arguments}, {stream});", stream, **accesses)
    returns = "at once" if direction == "DeviceToDevice" else "drained" if kind_of(source) == "pageable" else "complete"
    return Operation("work", f"cudaMemcpy({arguments});", LEGACY, returns=returns, **accesses)


def record(event, stream):
    return Operation("record", f"cudaEventRecord({event}, {stream});", stream, event)


def await_event(stream, event):
    return Operation("await", f"cudaStreamWaitEvent({stream}, {event});", stream, event)


def device_wait():
    return Operation("device_wait", "cudaDeviceSynchronize();")


def stream_wait(stream):
    return Operation("stream_wait", f"cudaStreamSynchronize({stream});", stream)


def event_wait(event):
    return Operation("event_wait", f"cudaEventSynchronize({event});", event=event)


def host_read(buffer, index=0):
    return Operation("host", f"host_sink = {buffer}[{index}];", reads=frozenset({buffer}))


def host_write(buffer, index=0):
    return Operation("host", f"{buffer}[{index}] = 1;", writes=frozenset({buffer}))


def free(buffer):
    """A free may wait, but promises nothing."""
    return Operation("host", MEMORY[kind_of(buffer)][1].format(buffer), writes=frozenset({buffer}))


def follows(later, earlier):
    """Whether work in one stream waits for what was submitted earlier to another."""
    streams = (later, earlier)
    return later == earlier or (LEGACY in streams and all(kind_of(stream) != "nonblocking" for stream in streams))


def conflict(earlier, later):
    still_read = frozenset() if earlier.returns == "drained" else earlier.reads  # the source was staged
    return bool(earlier.writes & (later.reads | later.writes) or still_read & later.writes)


def hazards(operations, without=()):
    """Every pair of indices that conflict and that nothing orders, if the operations in `without` are left out."""
    through = {}  # for each submission: itself, and every submission that must end before it starts
    latest_record, awaited = {}, {}
    finished = set()  # what the host knows to have ended
    found = set()
    for index, operation in enumerate(operations):
        if index in without:
            continue
        direct = []
        if operation.kind == "device_wait":
            direct = list(through)
        elif operation.kind == "stream_wait" and operation.stream != LEGACY:
            # The driver need not make a record or an event wait follow the legacy stream until real work comes.
            own = [other for other in through if operations[other].stream == operation.stream]
            direct = [other for other in own if operations[other].kind == "work"]
            direct += [awaited[other] for other in own if other in awaited]
        elif operation.stream is not None:  # a wait for the legacy stream is an action in it, like any other
            direct = [other for other in through if follows(operation.stream, operations[other].stream)]
        if operation.kind in ("await", "event_wait") and operation.event in latest_record:
            direct.append(latest_record[operation.event])
            awaited[index] = direct[-1]
        before = finished.union(*(through[other] for other in direct))

        found |= {(other, index) for other in through if other not in before and conflict(operations[other], operation)}
        if operation.kind in ("work", "record", "await"):
            through[index] = before | {index}
        if operation.kind == "record":
            latest_record[operation.event] = index
        if operation.kind in WAITS or operation.returns == "drained":
            finished = before
        elif operation.returns == "complete":
            finished = through[index]
    return found


def waits_in(operations):
    return [index for index, operation in enumerate(operations) if operation.kind in WAITS]


def needed_waits(operations):
    """The waits whose removal, alone, makes a new hazard."""
    existing = hazards(operations)
    return [wait for wait in waits_in(operations) if hazards(operations, {wait}) - existing]


@dataclass(frozen=True)
class RandomProgram:
    seed: int
    pages: int
    streams: list
    events: list
    buffers: list
    operations: list


def random_operation(chance, streams, events, buffers, earlier):
    """One operation, or None if the program lacks what the chosen kind needs."""

    def buffer_of(*kinds):
        choices = [buffer for buffer in buffers if kind_of(buffer) in kinds]
        return chance.choice(choices) if choices else None

    stream = chance.choice(streams)
    recorded = [operation.event for operation in earlier if operation.kind == "record"]
    weights = {"kernel": 30, "copy": 16, "record": 9, "await": 7, "host": 22, "device": 7, "stream": 13, "event": 7}
    match chance.choices(list(weights), list(weights.values()))[0]:
        case "kernel":
            first, second = (buffer_of("device", "mapped", "managed") for _ in range(2))
            length = chance.choice([0, chance.randint(1, 60)])
            if chance.random() < 0.1:
                return kernel(stream, None, second, length, disguised=True)
            return kernel(stream, *chance.choice([(first, None), (None, second), (first, second)]), length)
        case "copy":
            ends = [buffer_of("device"), buffer_of("pageable", "pinned", "mapped") if chance.random() < 0.8 else None]
            ends = ends if ends[1] else ["device0", "device1"]
            chance.shuffle(ends)
            return copy(*ends, stream if chance.random() < 0.6 else None)
        case "record":
            return record(chance.choice(events), stream)
        case "await" if recorded:
            return await_event(stream, chance.choice(recorded))
        case "host" if buffer := buffer_of("pinned", "mapped", "managed"):
            return chance.choice([host_read, host_write])(buffer, chance.choice([0, 0, chance.randrange(1024)]))
        case "device":
            return device_wait()
        case "stream":
            return stream_wait(stream)
        case "event" if recorded:
            return event_wait(chance.choice(events))
    return None


def generate(seed):
    chance = random.Random(seed)
    streams = chance.sample([LEGACY, "blocking0", "blocking1", "nonblocking0", "nonblocking1"], chance.randint(1, 4))
    events = [f"event{n}" for n in range(chance.randint(1, 3))]
    buffers = [f"device{n}" for n in range(chance.randint(2, 3))]
    if chance.random() < 0.5:
        buffers.append("pageable0")
    if chance.random() < 0.55:
        buffers += chance.sample(["pinned0", "pinned1", "mapped0", "managed0"], chance.randint(1, 3))
    operations = []
    length = chance.randint(10, 25)
    while len(operations) < length:
        if operation := random_operation(chance, streams, events, buffers, operations):
            operations.append(operation)
    operations += [device_wait(), *map(free, buffers)]
    pages = chance.choice([1, 1, 32])  # the driver treats copies of up to 64 KiB differently
    return RandomProgram(seed, pages, [stream for stream in streams if stream != LEGACY], events, buffers, operations)


PRELUDE = """\
#include <sys/mman.h>

#include <cstdint>
#include <cstdio>

volatile int host_sink;
__device__ int device_sink;

__device__ void linger(int microseconds) {
  const long long start = clock64();
  while (clock64() - start < microseconds * 1750LL) {
  }
}

__global__ void read_all(const int* from, int count, int microseconds, int tag) {
  linger(microseconds);
  int sum = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) sum ^= from[i];
  device_sink = sum + tag;
}

__global__ void write_all(int* to, int count, int microseconds, int tag) {
  linger(microseconds);
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = i + tag;
}

__global__ void combine(const int* from, int* to, int count, int microseconds, int tag) {
  linger(microseconds);
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i] * 3 + tag;
}

__global__ void write_disguised(std::uintptr_t disguised, int count, int microseconds, int tag) {
  linger(microseconds);
  for (int i = threadIdx.x; i < count; i += blockDim.x) reinterpret_cast<int*>(~disguised)[i] = i + tag;
}

std::uintptr_t disguise(int* pointer) { return ~reinterpret_cast<std::uintptr_t>(pointer); }

int* pageable_pages(int bytes) {
  return static_cast<int*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
"""

MAIN = """\
int main() {
  int finished = 0;
  for (auto program : programs) {
    program();
    if (const cudaError_t error = cudaGetLastError()) {
      std::printf("after %d programs: %s\\n", finished, cudaGetErrorString(error));
      return 1;
    }
    ++finished;
  }
  std::printf("finished %d programs\\n", finished);
}
"""


def source_of(programs):
    """The text of a file that runs them all, and for each the line of its first operation. The rest follow."""
    lines = PRELUDE.splitlines()
    first_lines = []
    for program in programs:
        body = [f"const int bytes = {program.pages * 4096};"]
        for stream in program.streams:
            flags = STREAM_FLAGS[kind_of(stream)]
            body.append(f"cudaStream_t {stream}; cudaStreamCreateWithFlags(&{stream}, {flags});")
        for event, flags in zip(program.events, ["Default", "DisableTiming", "Default"], strict=False):
            body.append(f"cudaEvent_t {event}; cudaEventCreateWithFlags(&{event}, cudaEvent{flags});")
        body += [f"int* {buffer}; {MEMORY[kind_of(buffer)][0].format(buffer)}" for buffer in program.buffers]
        lines += ["", f"void program_{program.seed}() {{"]
        first_lines.append(len(lines) + len(body) + 1)
        body += [operation.text for operation in program.operations]
        body += [f"cudaEventDestroy({event});" for event in program.events]
        body += [f"cudaStreamDestroy({stream});" for stream in program.streams]
        lines += [*(f"  {line}" for line in body), "}"]
    lines += ["", "void (*const programs[])() = {", *(f"    program_{program.seed}," for program in programs), "};", ""]
    return "\n".join(lines) + "\n" + MAIN, first_lines
