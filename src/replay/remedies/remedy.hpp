// A fix that a trial makes from outside the program. Each sees all the program's calls, one at a time.
#pragma once

#include <memory>

#include "probe/call.hpp"
#include "wire/plan.hpp"

namespace kerntime::replay {

class Remedy {
 public:
  Remedy() = default;
  Remedy(const Remedy&) = delete;
  Remedy& operator=(const Remedy&) = delete;
  virtual ~Remedy() = default;

  // `site` is null unless the plan has this call for this remedy. Returns whether it has made the call in its own way.
  // An Error leaves the call alone.
  virtual bool before(probe::Call& call, wire::Site* site) = 0;
  virtual void after(const probe::Call& /*call*/, wire::Site* /*site*/) {}

  // Submits whatever it holds back, since the program could now observe that.
  virtual void release() {}
};

std::unique_ptr<Remedy> launch_as_graphs();
std::unique_ptr<Remedy> pin_memory();
std::unique_ptr<Remedy> keep_freed_memory();
std::unique_ptr<Remedy> prefetch_arguments();
std::unique_ptr<Remedy> use_own_stream();

}  // namespace kerntime::replay
