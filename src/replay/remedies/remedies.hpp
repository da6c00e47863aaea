// Hands a trial's calls to the remedies. See probe/remedies.hpp.
#pragma once

#include <map>
#include <mutex>

#include "replay/remedies/remedy.hpp"

namespace kerntime::replay {

class Remedies {
 public:
  bool before(probe::Call& call, wire::Site* site);
  void after(const probe::Call& call, wire::Site* site);
  void release();

 private:
  std::mutex lock_;
  std::map<wire::Action, std::unique_ptr<Remedy>> remedies_;  // each from its first site on
};

}  // namespace kerntime::replay
