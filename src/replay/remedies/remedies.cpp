#include "replay/remedies/remedies.hpp"

#include "base/error.hpp"

namespace kerntime::replay {
namespace {

std::unique_ptr<Remedy> remedy_for(wire::Action action) {
  switch (action) {
    case wire::Action::launch_as_graph: return launch_as_graphs();
    case wire::Action::pin: return pin_memory();
    case wire::Action::keep_freed: return keep_freed_memory();
    case wire::Action::prefetch: return prefetch_arguments();
    default: return use_own_stream();
  }
}

}  // namespace

bool Remedies::before(probe::Call& call, wire::Site* site) {
  const std::lock_guard guard(lock_);
  if ((call.flags & wire::flag::kCaptured) != 0) site = nullptr;
  if (site != nullptr && !remedies_.contains(site->action)) remedies_[site->action] = remedy_for(site->action);
  for (const auto& [action, remedy] : remedies_) {  // held launches come first
    try {
      if (remedy->before(call, site != nullptr && site->action == action ? site : nullptr)) return true;
    } catch (const Error&) {  // the site's count shows that it was not applied
    }
  }
  if (call.op == wire::Op::end_context) remedies_.clear();
  return false;
}

void Remedies::after(const probe::Call& call, wire::Site* site) {
  const std::lock_guard guard(lock_);
  for (const auto& [action, remedy] : remedies_)
    remedy->after(call, site != nullptr && site->action == action ? site : nullptr);
}

void Remedies::release() {
  const std::lock_guard guard(lock_);
  for (const auto& [action, remedy] : remedies_) remedy->release();
}

}  // namespace kerntime::replay
