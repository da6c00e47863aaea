// What is known of the code that the program has loaded. Only CUPTI shows it.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "measure/cubin.hpp"

namespace kerntime::replay {

class Modules {
 public:
  void add(std::string_view image);
  void note_launch(const std::string& mangled_name);

  struct Kernel {
    std::uint64_t digest = 0;
    std::vector<std::string> variables;
    std::string_view obstacle;  // why it cannot be replayed, if it cannot
    bool launches_work = false;
  };
  [[nodiscard]] Kernel find(const std::string& mangled_name) const;

 private:
  mutable std::mutex lock_;
  std::vector<measure::Cubin> cubins_;
  std::set<std::string> launched_;
};

}  // namespace kerntime::replay
