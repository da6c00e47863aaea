#include "probe/replay.hpp"

#include "probe/modules.hpp"
#include "probe/process.hpp"
#include "wire/environment.hpp"

namespace kerntime::probe::replay {
namespace {

constinit Before* library_before = nullptr;
constinit After* library_after = nullptr;
constinit std::atomic<int> other_threads{0};

void load_library() {
  note_cuda_in_use();
  void* library = open_library(wire::variable(wire::kReplayerVariable).data());
  if (library == nullptr) return;
  library_before = reinterpret_cast<Before*>(real_dlsym()(library, "kerntime_replay_before"));
  library_after = reinterpret_cast<After*>(real_dlsym()(library, "kerntime_replay_after"));
}

}  // namespace

__attribute__((cold, noinline)) void before(const Call& call) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  const NoCancel no_cancel;
  pthread_once(&once, load_library);
  if (library_before != nullptr) library_before(call, other_threads <= 0);
}

__attribute__((cold, noinline)) void after(Call& call) {
  if (call.result == CUDA_SUCCESS && in_rerun()) take_answers(call);  // or the recorder has
  if (library_after != nullptr) library_after(call);
}

void thread_started(const void* code) {
  if (owner_of(code) != wire::Owner::cuda) ++other_threads;
}

void thread_joined(const void* code) {
  if (owner_of(code) != wire::Owner::cuda) --other_threads;
}

}  // namespace kerntime::probe::replay
