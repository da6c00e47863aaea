#include "probe/describe.hpp"

#include <cstdlib>

#include "probe/driver.hpp"
#include "probe/process.hpp"
#include "probe/recorder.hpp"
#include "wire/environment.hpp"

namespace kerntime::probe::describe {
namespace {

// Asking the driver about a stream costs time, so it is asked only while some capture is open.
constinit std::atomic<int> open_captures{0};

bool is_capturing(std::uint64_t stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  ask(driver().is_capturing, reinterpret_cast<CUstream>(stream), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Ending a broken capture fails and ends it all the same. A stream that only joined a capture cannot end it.
bool ended_a_broken_capture(const Call& call) {
  return call.op == Op::end_capture && (call.flags & wire::flag::kCaptured) != 0 &&
         call.result != CUDA_ERROR_STREAM_CAPTURE_UNMATCHED && !is_capturing(call.stream);
}

void transfer(Call& call, Memory to, Memory from, Size bytes) {
  on(call, Op::copy, nullptr);
  call.flags |= wire::flag::kStrided;
  call.operands = {.bytes = bytes, .memory = to, .other_memory = from};
}

template <class Copy>
void transfer(Call& call, const Copy& copy, Size depth) {
  transfer(call, memory_at(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
           memory_at(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.WidthInBytes * copy.Height * depth);
}

// A host function that logs its own start: programs signal from one as their way of waiting.
template <class Function>
struct Announced {
  Function function;
  void* data;

  static Announced arrive(void* box) {
    const Announced self = *static_cast<Announced*>(box);
    if (observing()) {
      const Inside inside;
      record_moment("host function", Op::host_function_start, {.handle = as_number(box)});
    }
    std::free(box);  // only now, since its address is the token
    return self;
  }

  static void substitute(Call& call, CUstream stream, Function& function, void*& data, Function trampoline) {
    static_assert(std::is_trivial_v<Announced>);
    on(call, Op::host_function, stream);
    if (function == nullptr || (call.flags & wire::flag::kCaptured) != 0) return;  // a graph may run it many times
    auto* box = static_cast<Announced*>(std::malloc(sizeof(Announced)));
    if (box == nullptr) return;
    *box = {function, data};
    call.operands.handle = as_number(box);
    function = trampoline;
    data = box;
  }
};

}  // namespace

void count_captures(Call& call) {
  if (call.result != CUDA_SUCCESS && !ended_a_broken_capture(call)) return;
  call.captures_opened = call.op == Op::begin_capture ? 1 : -1;
  open_captures += call.captures_opened;
}

bool is_any_capture_open() { return open_captures != 0; }

void on(Call& call, Op op, CUstream stream) {
  call.op = op;
  call.stream = as_number(stream);
  if (call.stream == 0) call.stream = call.per_thread_form ? wire::kPerThreadStream : wire::kLegacyStream;

  call.flags &= ~wire::flag::kCaptured;
  if (open_captures.load(std::memory_order_relaxed) == 0 || call.stream == wire::kLegacyStream) return;
  if (is_capturing(call.stream)) call.flags |= wire::flag::kCaptured;
}

// The driver reads the variable as it starts, so a program can set it for itself.
void start_driver(Call& call, unsigned /*flags*/) {
  static constinit std::atomic<bool> started{false};
  call.op = Op::start_up;
  const long setting = std::strtol(wire::variable("CUDA_LAUNCH_BLOCKING").data(), nullptr, 10);  // as the driver does
  if (!started.exchange(true) && setting == 1) call.flags |= wire::flag::kLaunchesBlock;
}

void reset_device(Call& call, CUdevice device) {
  call.op = Op::end_context;
  call.operands.other = static_cast<std::uint64_t>(device);
}

void launch_configured(Call& call, const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  static constexpr CUlaunchConfig kEmpty{};
  const CUlaunchConfig& shape = config != nullptr ? *config : kEmpty;
  launch(call, function, shape.gridDimX, shape.gridDimY, shape.gridDimZ, shape.blockDimX, shape.blockDimY,
         shape.blockDimZ, shape.sharedMemBytes, shape.hStream, parameters, extra);
  call.launch.config = config;
  for (const CUlaunchAttribute& attribute : std::span(shape.attrs, shape.attrs != nullptr ? shape.numAttrs : 0)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
        attribute.value.programmaticStreamSerializationAllowed != 0) {
      call.flags |= wire::flag::kEarlyStart;
    }
  }
}

void launch_graph(Call& call, Pointer graph, CUstream stream) {
  on(call, Op::launch_graph, stream);
  call.operands.handle = as_number(graph);
}

void swap_graph_event(Call& call, Pointer graph, Pointer node, Pointer event) {
  call.op = Op::change_graph;
  call.operands = {.handle = as_number(graph), .other = as_number(node), .bytes = as_number(event)};
}

void host_function(Call& call, CUstream stream, CUhostFn& function, void*& data) {
  using Box = Announced<CUhostFn>;
  Box::substitute(call, stream, function, data, [](void* box) {
    const Box original = Box::arrive(box);
    original.function(original.data);
  });
}

void host_function_with_mode(Call& call, CUstream stream, CUhostFn& function, void*& data, unsigned /*mode*/) {
  host_function(call, stream, function, data);
}

void stream_callback(Call& call, CUstream stream, CUstreamCallback& function, void*& data, unsigned /*flags*/) {
  using Box = Announced<CUstreamCallback>;
  Box::substitute(call, stream, function, data, [](CUstream on_stream, CUresult status, void* box) {
    const Box original = Box::arrive(box);
    original.function(on_stream, status, original.data);
  });
}

void copy(Call& call, Pointer to, Pointer from, Size bytes) {
  on(call, Op::copy, nullptr);
  call.operands = {as_number(to), as_number(from), bytes, memory_at(as_number(to)), memory_at(as_number(from))};
}

void copy_to_array(Call& call, Pointer /*array*/, Size /*offset*/, Pointer from, Size bytes) {
  transfer(call, Memory::device, memory_at(as_number(from)), bytes);
}

void copy_from_array(Call& call, Pointer to, Pointer /*array*/, Size /*offset*/, Size bytes) {
  transfer(call, memory_at(as_number(to)), Memory::device, bytes);
}

void copy_between_arrays(Call& call, Pointer /*to*/, Size /*offset*/, Pointer /*from*/, Size /*offset*/, Size bytes) {
  transfer(call, Memory::device, Memory::device, bytes);
}

void copy_2d(Call& call, const CUDA_MEMCPY2D* copy) {
  if (copy != nullptr) transfer(call, *copy, 1);
}

void copy_3d(Call& call, const CUDA_MEMCPY3D* copy) {
  if (copy != nullptr) transfer(call, *copy, copy->Depth);
}

void copy_peer(Call& call, Pointer to, Pointer /*context*/, Pointer from, Pointer /*context*/, Size bytes) {
  copy(call, to, from, bytes);
  call.flags |= wire::flag::kWholeContext;
}

void copy_3d_peer(Call& call, const CUDA_MEMCPY3D_PEER* copy) {
  if (copy != nullptr) transfer(call, *copy, copy->Depth);
  call.flags |= wire::flag::kWholeContext;
}

void fill(Call& call, Pointer to, Size bytes) {
  on(call, Op::memset, nullptr);
  call.operands = {.handle = as_number(to), .bytes = bytes, .memory = memory_at(as_number(to))};
}

void register_memory(Call& call, Pointer address, Size bytes, unsigned flags) {
  adopt<Memory::pinned>(call, address, bytes);
  call.special_memory = (flags & (CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY)) != 0;
}

void allocate_pitched(Call& call, Pointer address_out, const Size* pitch_out, Size /*width*/, Size height,
                      unsigned /*element*/) {
  allocate<Memory::device>(call, address_out, height);
  call.bytes_out = pitch_out;
}

void find_variable(Call& call, Pointer address_out, const Size*& bytes_out, Pointer /*module*/, Pointer /*name*/) {
  if (address_out == nullptr) return;
  allocate<Memory::unknown>(call, address_out, 1);  // __managed__ or __device__: the driver will say which
  if (bytes_out == nullptr) bytes_out = &call.spare_bytes;
  call.bytes_out = bytes_out;
}

void await_event(Call& call, CUstream stream, Pointer event, unsigned /*flags*/) {
  on(call, Op::await_event, stream);
  call.operands.handle = as_number(event);
}

void elapsed_time(Call& call, const float* milliseconds_out, Pointer first, Pointer second) {
  call.op = Op::elapsed_time;
  call.operands = {.handle = as_number(second), .other = as_number(first)};
  call.milliseconds_out = milliseconds_out;
}

}  // namespace kerntime::probe::describe
