// What the probe calls. See probe/replay.hpp and probe/remedies.hpp.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe/remedies.hpp"
#include "probe/replay.hpp"
#include "replay/patching/watcher.hpp"
#include "replay/remedies/remedies.hpp"
#include "replay/session.hpp"
#include "wire/environment.hpp"

namespace kerntime::replay {
namespace {

// Never destroyed: a program may call CUDA from its own static destructors.
Session* start_session() {
  const int file = open(wire::variable(wire::kReplayPlanVariable).data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  const auto bytes = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* plan = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return plan != MAP_FAILED ? new Session(*static_cast<wire::ReplayPlan*>(plan)) : nullptr;
}

Session* session() {
  static Session* const only = start_session();
  return only;
}

Watcher* watcher() {
  static const std::string_view plan = wire::variable(wire::kWatchPlanVariable);
  static Watcher* const only = plan.empty() ? nullptr : new Watcher(std::string(plan));
  return only;
}

Remedies& remedies() {
  static Remedies& only = *new Remedies;
  return only;
}

}  // namespace

extern "C" {
__attribute__((visibility("default"))) probe::replay::Before kerntime_replay_before;
__attribute__((visibility("default"))) probe::replay::After kerntime_replay_after;
__attribute__((visibility("default"))) probe::remedies::Before kerntime_replay_remedy_before;
__attribute__((visibility("default"))) probe::remedies::After kerntime_replay_remedy_after;
__attribute__((visibility("default"))) probe::remedies::Release kerntime_replay_remedy_release;

bool kerntime_replay_remedy_before(probe::Call& call, wire::Site* site) { return remedies().before(call, site); }
void kerntime_replay_remedy_after(const probe::Call& call, wire::Site* site) { remedies().after(call, site); }
void kerntime_replay_remedy_release() { remedies().release(); }

void kerntime_replay_before(const probe::Call& call, bool alone) {
  if (session() != nullptr) session()->before(call, alone);
  if (watcher() != nullptr) watcher()->before(call);
}

void kerntime_replay_after(const probe::Call& call) {
  if (session() != nullptr) session()->after(call);
  if (watcher() != nullptr) watcher()->after(call);
}
}

}  // namespace kerntime::replay
