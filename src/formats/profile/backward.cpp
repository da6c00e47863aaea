// An operator has the number that its thread's next node will get, whether or not it makes one. So a node belongs to
// the last operator with its number. Each thread counts for itself, and a trace does not say which is which.
#include "formats/profile/backward.hpp"

#include <algorithm>
#include <unordered_map>

namespace kerntime {
namespace {

using Numbered = Profile::Numbered;

class BackwardLinker {
 public:
  explicit BackwardLinker(Trace& trace) : trace_(trace) {}

  // Returns false if the numbers of several threads are mixed.
  bool add(const Numbered& scope) {
    if (scope.forward_thread != 0) {
      if (scope.start < backward_until_) return true;
      backward_until_ = scope.end;
      if (first_forward_thread_ == 0) first_forward_thread_ = scope.forward_thread;
      if (const auto known = forward_.find(scope.sequence);
          known != forward_.end() && scope.forward_thread == first_forward_thread_)
        each_call_in(scope, [&](CallId call) { trace_.inferred.forward[call] = known->second; });
      return true;
    }
    if (scope.start < backward_until_) return true;  // a checkpoint's forward pass, made again by autograd's thread
    if (thread_ && thread_ != scope.thread) return false;
    thread_ = scope.thread;
    // Where the operator launches nothing, as a view does, one that holds it may.
    if (scope.start >= outermost_until_) {
      outermost_until_ = scope.end;
      outermost_call_ = {};
      each_call_in(scope, [&](CallId call) { outermost_call_ = std::min(outermost_call_, call); });
    }
    forward_[scope.sequence] = outermost_call_;
    return true;
  }

 private:
  template <class Visit>
  void each_call_in(const Numbered& scope, Visit visit) const {
    const auto first = std::ranges::lower_bound(trace_.calls, scope.start, {}, &Call::enter) - trace_.calls.begin();
    for (CallId id(static_cast<std::size_t>(first)); id < trace_.calls.end_id() && trace_.calls[id].enter < scope.end;
         id = id.next()) {
      if (trace_.calls[id].thread == scope.thread && trace_.calls[id].is_from_cuda()) visit(id);
    }
  }

  Trace& trace_;
  std::unordered_map<std::int64_t, CallId> forward_;
  ThreadId thread_;
  std::int64_t first_forward_thread_ = 0;
  Time backward_until_ = Time::min(), outermost_until_ = Time::min();
  CallId outermost_call_;
};

}  // namespace

void link_backward_calls(Profile& profile) {
  if (profile.numbered.empty()) return;
  std::ranges::sort(profile.numbered, [](const Numbered& a, const Numbered& b) {
    return std::tie(a.start, b.end) < std::tie(b.start, a.end);
  });
  profile.trace.inferred.forward.resize(profile.trace.calls.size());
  BackwardLinker linker(profile.trace);
  if (!std::ranges::all_of(profile.numbered, [&](const Numbered& scope) { return linker.add(scope); }))
    profile.trace.inferred.forward = {};
}

}  // namespace kerntime
