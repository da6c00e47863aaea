// What another profiler recorded of one process: rows in any order, joined by ids and by time. A reader fills it in,
// and add_process() makes a Trace of it.
#pragma once

#include <map>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct Profile {
  static constexpr std::int64_t kNoHandle = 0xFFFF'FFFF;  // CUPTI's own mark for no stream or event
  // A reader skips a row that starts further from zero, or lasts longer, so that no sum of two times overflows.
  static constexpr Time kLatest{4'000'000'000'000'000'000}, kLongest = std::chrono::weeks(1);

  struct ApiCall {
    Time start{}, end{};
    std::int64_t correlation = 0;  // none unless positive
    TextId name;
    ThreadId thread;
    StackId chain;
    std::int32_t result = -1;  // negative if unknown
  };

  struct Work {
    Time start{}, end{};
    std::int64_t correlation = 0;
    StreamId stream;
    ShapeId shape;
    TransferId transfer;
    ActivityKind kind = ActivityKind::kernel;
  };

  // A Python function, an operator or a named range, while it ran.
  struct Scope {
    Time start{}, end{};
    FrameId frame;
    ThreadId thread;
  };

  // An operator that autograd has numbered, or the node of a backward pass that differentiates it.
  struct Numbered {
    Time start{}, end{};
    ThreadId thread;
    std::int64_t sequence = 0, forward_thread = 0;  // the second is 0 for the operator
  };

  // What a wait or an event's record was about. Neither profiler keeps a call's own arguments.
  struct Target {
    std::int64_t correlation = 0;
    ContextId context;
    StreamId stream;
    std::int64_t event = kNoHandle;
  };

  explicit Profile(Profiler profiler) { trace.imported = Imported{profiler}; }
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  // Each gives equal things one row of the trace.
  ThreadId thread(std::int64_t pid, std::int64_t tid);
  ContextId context(std::int64_t device, std::int64_t handle);
  StreamId stream(ContextId context, std::int64_t handle);  // ordered against no other, unless its kind is then set
  ShapeId shape(const Shape& shape);
  FrameId frame(const Frame& frame);
  StackId stack(FrameId frame, StackId caller);

  void add_range(std::string_view name, ThreadId thread, Time start, Time end);
  void add_overhead(std::string_view name, Time start, Time end);  // by CUPTI's name for it

  Trace trace;
  Interner intern{trace};
  std::vector<ApiCall> calls;
  std::vector<Work> work;
  std::vector<Scope> functions, operations, ranges;
  std::vector<Numbered> numbered;
  std::vector<Target> targets;

 private:
  struct ShapeHash {
    std::size_t operator()(const Shape& shape) const;
  };

  std::map<std::pair<std::int64_t, std::int64_t>, ThreadId> threads_;
  std::map<std::int64_t, DeviceId> devices_;
  std::map<std::pair<std::int64_t, std::int64_t>, ContextId> contexts_;
  std::map<std::pair<ContextId, std::int64_t>, StreamId> streams_;
  std::unordered_map<Shape, ShapeId, ShapeHash> shapes_;
  std::map<std::tuple<TextId, TextId, std::uint32_t, std::uint64_t, ModuleId, Language>, FrameId> frames_;
  std::unordered_map<std::uint64_t, StackId> stacks_;
};

// Uses up the profile. Adds nothing if it never used a GPU.
void add_process(Profile& profile, Recording& recording);

}  // namespace kerntime
