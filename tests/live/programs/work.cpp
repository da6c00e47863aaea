// Ways of giving the GPU work, beyond one thread's launches on one device.
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <ctime>
#include <thread>
#include <utility>

#include "gpu.hpp"

namespace {

template <bool kWorkerWaits>
void thread_inside_timer() {
  CUfunction scale = start_with("scale");
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  std::thread([&] {
    check(cuCtxSetCurrent(context));
    launch(scale);
    if (kWorkerWaits) check(cuCtxSynchronize());
  }).join();
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @after_join
  take_difference(start, stop);
  check(cuCtxSynchronize());
}

void many_threads() {
  std::array<std::thread, 8> workers;
  for (std::thread& worker : workers) {
    worker = std::thread([] {
      CUfunction scale = start_with("scale");
      for (int i = 0; i < 1000; ++i) launch(scale);
      check(cuCtxSynchronize());
    });
  }
  for (std::thread& worker : workers) worker.join();
}

void wait_on_other_device() {
  std::array<CUcontext, 2> contexts{};
  CUfunction first = start_with("on_first");
  CUfunction second = kernel("on_second");
  check(cuDevicePrimaryCtxRetain(&contexts[0], 0));
  check(cuDevicePrimaryCtxRetain(&contexts[1], 1));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  launch(first);
  check(cuCtxSetCurrent(contexts[1]));
  launch(second);
  check(cuCtxSynchronize());
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @one_device_awaited
  take_difference(start, stop);
  check(cuCtxSetCurrent(contexts[0]));
  check(cuCtxSynchronize());
}

void capture() {
  CUfunction step = start_with("step");
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(step, stream);
  launch(step, stream);
  check(cuStreamEndCapture(stream, &graph));
  clock_gettime(CLOCK_MONOTONIC, &stop);
  take_difference(start, stop);
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < 3; ++i) check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
}

void large_graph() {
  CUfunction step = start_with("step");
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < 150; ++i) launch(step, stream);
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 0; i < 3; ++i) check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
  clock_gettime(CLOCK_MONOTONIC, &stop);
  take_difference(start, stop);
}

void early_start() {
  use_device();
  for (const auto& [name, microseconds] : {std::pair("spin", 20'000U), {"early_spin", 5000U}})
    check(cuLaunchKernel(kernel(name), 1, 1, 1, 1, 1, 1, microseconds, nullptr, nullptr, nullptr));
  check(cuCtxSynchronize());
}

struct Captured {
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUgraphNode last = nullptr;
};

// One kernel and then, if there is an event, a record of it.
Captured graph_of_step(CUevent event) {
  Captured made;
  check(cuStreamCreate(&made.stream, CU_STREAM_NON_BLOCKING));
  check(cuStreamBeginCapture(made.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(kernel("step"), made.stream);
  check(cuStreamEndCapture(made.stream, &made.graph));
  if (event != nullptr) check(cuGraphAddEventRecordNode(&made.last, made.graph, nullptr, 0, event));
  check(cuGraphInstantiateWithFlags(&made.executable, made.graph, 0));
  return made;
}

CUevent new_event() {
  CUevent event = nullptr;
  check(cuEventCreate(&event, 0));
  return event;
}

template <bool kWaitsForNew>
void swapped_event() {
  use_device();
  CUevent first = new_event();
  CUevent second = new_event();
  const Captured made = graph_of_step(first);
  check(cuGraphExecEventRecordNodeSetEvent(made.executable, made.last, second));
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  check(cuGraphLaunch(made.executable, made.stream));
  check(cuEventSynchronize(kWaitsForNew ? second : first));
  clock_gettime(CLOCK_MONOTONIC, &stop);  // @after_swap
  take_difference(start, stop);
  check(cuCtxSynchronize());
}

template <bool kHasEvent>
void updated_graph() {
  use_device();
  const Captured made = graph_of_step(kHasEvent ? new_event() : nullptr);
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(made.executable, made.graph, &result));
  check(cuGraphLaunch(made.executable, made.stream));
  check(cuStreamSynchronize(made.stream));
}

void host_function() {
  CUfunction scale = start_with("scale");
  int answer = 0;
  const CUhostFn set_answer = [](void* data) { *static_cast<int*>(data) = 42; };
  launch(scale);
  check(cuLaunchHostFunc(nullptr, set_answer, &answer));
  check(cuCtxSynchronize());  // @after_host_function
  std::printf("%d\n", answer);
  launch(scale);
  check(cuCtxSynchronize());
}

void ranges() {
  CUfunction forward = start_with("forward");
  CUfunction backward = kernel("backward");
  CUfunction outside = kernel("outside");
  nvtxRangePushA("training step");
  launch(forward);
  nvtxRangePushA("gradients");
  launch(backward);
  nvtxRangePop();
  nvtxRangePop();
  launch(outside);
  check(cuCtxSynchronize());
}

void wait_between_headings(const char* kernel_name) {
  CUfunction function = start_with(kernel_name);
  launch(function);
  check(cuCtxSynchronize());  // @before_heading
  std::puts("heading");
  std::fflush(stdout);
  launch(function);
  check(cuCtxSynchronize());
}

void block_too_large() {
  CUfunction scale = start_with("scale");
  std::printf("%d\n", cuLaunchKernel(scale, 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, nullptr));  // @too_large
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"thread_only_launches", thread_inside_timer<false>},
                          {"thread_waits", thread_inside_timer<true>},
                          {"many_threads", many_threads},
                          {"wait_on_other_device", wait_on_other_device},
                          {"capture", capture},
                          {"large_graph", large_graph},
                          {"early_start", early_start},
                          {"waits_for_new_event", swapped_event<true>},
                          {"waits_for_old_event", swapped_event<false>},
                          {"updated_graph", updated_graph<false>},
                          {"updated_graph_with_event", updated_graph<true>},
                          {"host_function", host_function},
                          {"ranges", ranges},
                          {"printing_kernel", [] { wait_between_headings("greet"); }},
                          {"silent_kernel", [] { wait_between_headings("scale"); }},
                          {"block_too_large", block_too_large},
                          {"no_kernel", [] { use_device(); }}});
}
