#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <vector>

#include "analysis/results.hpp"
#include "experiments/output_comparison.hpp"
#include "wire/plan.hpp"

namespace kerntime {

// The edits of some findings, in the probe's terms.
class PlanFile {
 public:
  PlanFile(const Trace& trace, std::span<const Edit* const> edits);

  // `enabled` holds indices into the edits.
  void write(const std::filesystem::path& path, const std::set<std::size_t>& enabled) const;

  // Adds what the probe left in the file.
  void read(const std::filesystem::path& path, Outcome& outcome) const;

  [[nodiscard]] static bool has_submitted(const std::filesystem::path& path);

 private:
  struct Site {
    wire::Site wire;
    std::size_t edit;
  };

  std::vector<Site> sites_;
  std::vector<wire::Step> steps_;
};

}  // namespace kerntime
