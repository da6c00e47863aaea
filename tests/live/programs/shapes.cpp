// Shapes of load, each of which repeats one thing SIZE times: shapes SHAPE SIZE. bench/growth.py measures them.
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "gpu.hpp"

namespace {

using Clock = std::chrono::steady_clock;

std::size_t size = 0;
CUcontext context = nullptr;
CUfunction bump = nullptr;
CUdeviceptr data = 0;
CUstream first = nullptr, second = nullptr;
volatile double sink = 0;

// A macro, so that each launch has a line of its own.
#define BUMP(stream, address, blocks) \
  check(cuLaunchKernel(bump, blocks, 1, 1, 32, 1, 1, 0, stream, Parameters(address).list(), nullptr))

class Parameters {
 public:
  explicit Parameters(CUdeviceptr address) : address_(address) {}
  void** list() { return &(pointer_ = &address_); }

 private:
  CUdeviceptr address_;
  void* pointer_ = nullptr;
};

CUstream new_stream(unsigned flags = CU_STREAM_DEFAULT) {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, flags));
  return stream;
}

CUevent new_event(unsigned flags = CU_EVENT_DEFAULT) {
  CUevent event = nullptr;
  check(cuEventCreate(&event, flags));
  return event;
}

void start() {
  bump = start_with("_Z4bumpPi");
  check(cuCtxGetCurrent(&context));
  check(cuMemAlloc(&data, 1U << 30U));
  first = new_stream();
  second = new_stream();
}

void finish() {
  BUMP(nullptr, data, 1);
  check(cuCtxSynchronize());
}

void children() {
  for (std::size_t i = 0; i < size; ++i) {
    if (fork() == 0) {
      start();
      finish();
      std::exit(0);
    }
    wait(nullptr);
  }
}

void launches() {
  for (std::size_t i = 0; i < size; ++i) BUMP(first, data, 1);
}

void timed_waits() {
  for (std::size_t i = 0; i < size; ++i) {
    const auto begin = Clock::now();
    BUMP(first, data, 1);
    check(cuStreamSynchronize(first));
    sink = static_cast<double>((Clock::now() - begin).count());
  }
}

void redundant_waits() {
  for (std::size_t i = 0; i < size; ++i) {
    BUMP(first, data, 1);
    check(cuStreamSynchronize(first));
  }
}

void since_start(bool waits) {
  const auto begin = Clock::now();
  for (std::size_t i = 0; i < size; ++i) {
    BUMP(nullptr, data, 1);
    if (waits) check(cuCtxSynchronize());
    const auto now = Clock::now();
    sink = static_cast<double>((now - begin).count());
  }
}

enum class Pairs : char { neighbours, from_first, to_last };

// With `beside`, each step also launches there, where the events do not see it.
void events(Pairs pairs, CUstream beside = nullptr) {
  std::vector<CUevent> marks(size + 1);
  for (CUevent& mark : marks) mark = new_event();
  check(cuEventRecord(marks[0], first));
  for (std::size_t i = 1; i <= size; ++i) {
    BUMP(first, data, 1);
    if (beside != nullptr) BUMP(beside, data + 4, 1);
    check(cuEventRecord(marks[i], first));
  }
  check(cuCtxSynchronize());
  for (std::size_t i = 1; i <= size; ++i) {
    float milliseconds = 0;
    check(cuEventElapsedTime(&milliseconds, marks[pairs == Pairs::from_first ? 0 : i - 1],
                             marks[pairs == Pairs::to_last ? size : i]));
  }
}

void live_streams() {
  std::vector<CUstream> streams(size);
  for (CUstream& stream : streams) stream = new_stream();
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < size; ++i) BUMP(streams[i], data + 4 * i, 1);
    BUMP(nullptr, data, 1);
  }
}

void fork_and_join(bool waits) {
  CUevent go = new_event(CU_EVENT_DISABLE_TIMING);
  CUevent done = new_event(CU_EVENT_DISABLE_TIMING);
  for (std::size_t i = 0; i < size; ++i) {
    CUstream branch = new_stream(CU_STREAM_NON_BLOCKING);
    check(cuEventRecord(go, first));
    check(cuStreamWaitEvent(branch, go, 0));
    BUMP(branch, data, 1);
    check(cuEventRecord(done, branch));
    check(cuStreamWaitEvent(first, done, 0));
    check(cuStreamDestroy(branch));
    if (waits) check(cuStreamSynchronize(first));
  }
}

void short_streams(bool with_default_stream) {
  for (std::size_t i = 0; i < size; ++i) {
    CUstream stream = new_stream();
    BUMP(stream, data, 1);
    check(cuStreamSynchronize(stream));
    check(cuStreamDestroy(stream));
    if (with_default_stream) BUMP(nullptr, data, 1);
  }
}

void threads() {
  for (std::size_t i = 0; i < size; ++i) {
    std::thread([] {
      check(cuCtxSetCurrent(context));
      BUMP(first, data, 1);
      check(cuStreamSynchronize(first));
    }).join();
  }
}

void clock_threads() {
  BUMP(first, data, 1);
  for (std::size_t i = 0; i < size; ++i) {
    std::thread([] { sink = static_cast<double>(Clock::now().time_since_epoch().count()); }).join();
  }
}

void pushed_ranges(bool numbered, bool popped) {
  for (std::size_t i = 0; i < size; ++i) {
    nvtxRangePushA(numbered ? ("step " + std::to_string(i)).c_str() : "step");
    BUMP(nullptr, data, 1);
    if (popped) nvtxRangePop();
  }
}

void started_ranges() {
  std::vector<nvtxRangeId_t> ranges(size);
  for (nvtxRangeId_t& range : ranges) {
    range = nvtxRangeStartA("request");
    BUMP(nullptr, data, 1);
  }
  for (const nvtxRangeId_t range : ranges) nvtxRangeEnd(range);
}

void grids() {
  for (unsigned i = 0; i < size; ++i) BUMP(nullptr, data, i + 1);
}

// Each launch has a stack of its own.
void halve(std::size_t count) {
  if (count <= 1) return BUMP(nullptr, data, 1);
  halve(count / 2);
  sink = 1;
  halve(count - count / 2);
  sink = 2;
}

void descend(int depth) {
  depth > 0 ? descend(depth - 1) : halve(size);
  sink = 3;
}

void live_allocations() {
  std::vector<CUdeviceptr> buffers(size);
  for (CUdeviceptr& buffer : buffers) {
    check(cuMemAlloc(&buffer, 512));
    BUMP(nullptr, buffer, 1);
  }
  for (const CUdeviceptr buffer : buffers) check(cuMemFree(buffer));
}

void slices() {
  void* host = nullptr;
  check(cuMemHostAlloc(&host, 8 * size, 0));
  for (std::size_t i = 0; i < size; ++i) {
    CUstream stream = i % 2 == 1 ? first : second;
    check(cuMemcpyHtoDAsync(data + 8 * i, static_cast<char*>(host) + 8 * i, 8, stream));
    BUMP(stream, data + 8 * i, 1);
  }
}

void pinned_buffers() {
  constexpr std::size_t kBytes = 512;
  std::vector<void*> buffers(size);
  for (void*& buffer : buffers) check(cuMemHostAlloc(&buffer, kBytes, 0));
  for (int round = 0; round < 3; ++round) {
    for (void* buffer : buffers) {
      *static_cast<int*>(buffer) = round;
      check(cuMemcpyHtoDAsync(data, buffer, kBytes, first));
      BUMP(first, data, 1);
      check(cuMemcpyDtoHAsync(buffer, data, kBytes, first));
      check(cuStreamSynchronize(first));
      sink = *static_cast<int*>(buffer);
    }
  }
}

void polls() {
  for (std::size_t i = 0; i < size; ++i) {
    cuStreamQuery(first);
    cuStreamQuery(second);
  }
}

}  // namespace

int main(int count, char** arguments) {
  require(count >= 3, "usage: shapes SHAPE SIZE");
  size = std::strtoul(arguments[2], nullptr, 10);
  if (std::strcmp(arguments[1], "children") == 0) return children(), 0;
  start();
  const int status = play(arguments, {{"launches", launches},
                                      {"waits", timed_waits},
                                      {"redundant", redundant_waits},
                                      {"sincestart", [] { since_start(false); }},
                                      {"sincestartwait", [] { since_start(true); }},
                                      {"eventpairs", [] { events(Pairs::neighbours); }},
                                      {"eventpool", [] { events(Pairs::from_first); }},
                                      {"eventpool2", [] { events(Pairs::from_first, second); }},
                                      {"eventlast", [] { events(Pairs::to_last); }},
                                      {"streams", live_streams},
                                      {"forkjoin", [] { fork_and_join(false); }},
                                      {"forkjoinwait", [] { fork_and_join(true); }},
                                      {"streamchurn", [] { short_streams(true); }},
                                      {"streamchurn0", [] { short_streams(false); }},
                                      {"threads", threads},
                                      {"clockthreads", clock_threads},
                                      {"nvtxnames", [] { pushed_ranges(true, true); }},
                                      {"nvtxleak", [] { pushed_ranges(false, false); }},
                                      {"nvtxleaknames", [] { pushed_ranges(true, false); }},
                                      {"nvtxopen", started_ranges},
                                      {"grids", grids},
                                      {"deep", [] { descend(70); }},
                                      {"malloclive", live_allocations},
                                      {"slices", slices},
                                      {"pinned", pinned_buffers},
                                      {"poll2", polls}});
  finish();
  std::puts("done");
  return status;
}
