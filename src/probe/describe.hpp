// One function for each shape of entry point: it says what the call does, in a Call.
//
// The parameters after the Call are the entry point's own, and the wrapper takes its signature from them. Types that
// the probe only passes along are void*, so that it also builds against older headers. signature_check.cpp checks
// every signature against the toolkit's.
#pragma once

#include <cuda.h>

#include "probe/call.hpp"

namespace kerntime::probe::describe {

using wire::Memory;
using wire::Op;
using Pointer = const void*;
using Size = std::size_t;

// Sets the call's stream. Work that a capture swallows is marked, since it does not run.
void on(Call& call, Op op, CUstream stream);

// After a call that begins or ends a capture, whatever its result.
void count_captures(Call& call);
bool is_any_capture_open();

// A call whose arguments do not matter.
template <Op kOp, class... Ignored>
void only(Call& call, Ignored... /*arguments*/) {
  call.op = kOp;
}

// The same, on a stream that is its first or last argument.
template <Op kOp, class... Ignored>
void stream_first(Call& call, CUstream stream, Ignored... /*arguments*/) {
  on(call, kOp, stream);
}

template <Op kOp, class... Ignored>
struct StreamLast {
  static void call(Call& call, Ignored... /*arguments*/, CUstream stream) { on(call, kOp, stream); }
};

// A call on the handle or address that is its first argument.
template <Op kOp, class... Ignored>
void about(Call& call, Pointer handle, Ignored... /*arguments*/) {
  call.op = kOp;
  call.operands.handle = reinterpret_cast<std::uintptr_t>(handle);
}

// A call that returns a new handle through its first argument.
template <Op kOp, class... Ignored>
void makes(Call& call, Pointer handle_out, Ignored... /*arguments*/) {
  call.op = kOp;
  call.handle_out = handle_out;
}

// A call that loads the code which its second argument points to, or names.
template <class... Ignored>
void loads(Call& call, Pointer /*handle_out*/, Pointer image, Ignored... /*arguments*/) {
  about<Op::load_code>(call, image);
}

// The Async form of an entry point: the same arguments, then a stream.
template <auto kPlain>
struct Async;

template <class... Arguments, void (*kPlain)(Call&, Arguments...)>
struct Async<kPlain> {
  static void call(Call& call, Arguments... arguments, CUstream stream) {
    kPlain(call, arguments...);
    call.flags = (call.flags | wire::flag::kAsync) & ~wire::flag::kWholeContext;
    on(call, call.op, stream);
  }
};

void start_driver(Call& call, unsigned flags);
void reset_device(Call& call, CUdevice device);

// Replaces the function with one that is deaf to the probe's own questions.
using LogCallback = void (*)(void*, int, char*, Size);
void log_callback(Call& call, LogCallback& function, void*& data, Pointer handle_out);

template <class... Extra>
void launch(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
            unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters,
            Extra... extra) {
  on(call, Op::launch, stream);
  call.launch = {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters, extra...};
}
void launch_configured(Call& call, const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra);
void launch_graph(Call& call, Pointer graph, CUstream stream);
void swap_graph_event(Call& call, Pointer graph, Pointer node, Pointer event);

template <class... Ignored>
void create_graph(Call& call, Pointer graph_out, CUgraph graph, Ignored... /*arguments*/) {
  makes<Op::create_graph>(call, graph_out);
  call.graph = graph;
}

// These replace the function with one that logs its start, then calls it.
void host_function(Call& call, CUstream stream, CUhostFn& function, void*& data);
void host_function_with_mode(Call& call, CUstream stream, CUhostFn& function, void*& data, unsigned mode);
void stream_callback(Call& call, CUstream stream, CUstreamCallback& function, void*& data, unsigned flags);

void copy(Call& call, Pointer to, Pointer from, Size bytes);
void copy_to_array(Call& call, Pointer array, Size offset, Pointer from, Size bytes);
void copy_from_array(Call& call, Pointer to, Pointer array, Size offset, Size bytes);
void copy_between_arrays(Call& call, Pointer to, Size to_offset, Pointer from, Size from_offset, Size bytes);
void copy_2d(Call& call, const CUDA_MEMCPY2D* copy);
void copy_3d(Call& call, const CUDA_MEMCPY3D* copy);
void copy_peer(Call& call, Pointer to, Pointer to_context, Pointer from, Pointer from_context, Size bytes);
void copy_3d_peer(Call& call, const CUDA_MEMCPY3D_PEER* copy);

template <class... Ignored>
void copy_batch(Call& call, Ignored... /*arguments*/) {
  call.op = Op::copy;
  call.flags |= wire::flag::kStrided;
}

void fill(Call& call, Pointer to, Size bytes);

template <class Element>
void memset(Call& call, Pointer to, Element value, Size count) {
  call.fill_value = value;
  fill(call, to, count * sizeof(Element));
}

template <class Element>
void memset_2d(Call& call, Pointer to, Size /*pitch*/, Element /*value*/, Size width, Size height) {
  fill(call, to, width * height * sizeof(Element));
  call.flags |= wire::flag::kStrided;
}

template <Memory kMemory, class... Ignored>
void allocate(Call& call, Pointer address_out, Size bytes, Ignored... /*arguments*/) {
  makes<Op::allocate>(call, address_out);
  call.operands = {.bytes = bytes, .memory = kMemory};
}

template <Memory kMemory, class... Ignored>
void adopt(Call& call, Pointer address, Size bytes, Ignored... /*arguments*/) {
  call.op = Op::allocate;
  call.operands = {.handle = reinterpret_cast<std::uintptr_t>(address), .bytes = bytes, .memory = kMemory};
}

void register_memory(Call& call, Pointer address, Size bytes, unsigned flags);
void allocate_pitched(Call& call, Pointer address_out, const Size* pitch_out, Size width, Size height,
                      unsigned element);
void find_variable(Call& call, Pointer address_out, const Size*& bytes_out, Pointer module, Pointer name);

template <class... Ignored>
void create_stream(Call& call, Pointer stream_out, unsigned flags, Ignored... /*arguments*/) {
  makes<Op::create_stream>(call, stream_out);
  if ((flags & CU_STREAM_NON_BLOCKING) != 0) call.flags |= wire::flag::kNonBlocking;
}

template <class... Ignored>
void record_event(Call& call, Pointer event, CUstream stream, Ignored... /*arguments*/) {
  about<Op::record_event>(call, event);
  on(call, Op::record_event, stream);
}

template <Op kOp>
void context_event(Call& call, Pointer context, Pointer event) {
  about<kOp>(call, event);
  call.operands.other = reinterpret_cast<std::uintptr_t>(context);
  call.stream = wire::kContextStream;
  call.flags |= wire::flag::kWholeContext;
}

void await_event(Call& call, CUstream stream, Pointer event, unsigned flags);
void elapsed_time(Call& call, const float* milliseconds_out, Pointer first, Pointer second);

}  // namespace kerntime::probe::describe
