#pragma once

#include <filesystem>
#include <span>

#include "analysis/cases/kernel_cases.hpp"

namespace kerntime {

// A plan in a mapped file, which we and the program both see as it changes.
class ReplayPlanFile {
 public:
  // Cases with an obstacle are only described. `settings` has all but the counts.
  ReplayPlanFile(const std::filesystem::path& path, wire::ReplayPlan settings, std::span<KernelCase* const> cases);
  ReplayPlanFile(const ReplayPlanFile&) = delete;
  ReplayPlanFile& operator=(const ReplayPlanFile&) = delete;
  ~ReplayPlanFile();

  wire::ReplayPlan* operator->() const { return plan_; }

  // Ends a process whose step is overdue.
  void enforce_limits();

  // After a run: deals with each step that was begun and never finished, and says whether there was one.
  bool settle();

  [[nodiscard]] bool has_work() const;
  [[nodiscard]] double share_done() const;

 private:
  std::filesystem::path path_;
  std::size_t bytes_;
  wire::ReplayPlan* plan_;
  bool ended_one_ = false;
};

}  // namespace kerntime
