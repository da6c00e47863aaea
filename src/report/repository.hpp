// Where a source file lies in the user's repository. Only SARIF and patches ask, so no other output depends on the
// disk.
#pragma once

#include <filesystem>

#include "analysis/results.hpp"

namespace kerntime {

class Repository {
 public:
  // The checkout that holds `folder`, or else that folder itself.
  explicit Repository(const std::filesystem::path& folder);

  // Relative to the root. It is absolute only for a file that no repository seems to hold.
  [[nodiscard]] std::filesystem::path path_of(const SourceFrame& frame) const;

  // The file under the root that is meant, also if it has changed since. Empty if there is none.
  [[nodiscard]] std::filesystem::path file_for(const SourceFrame& frame) const;
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

 private:
  [[nodiscard]] std::filesystem::path find_moved(const SourceFrame& frame) const;

  std::filesystem::path folder_, root_;
  bool is_checkout_ = false;
};

}  // namespace kerntime
