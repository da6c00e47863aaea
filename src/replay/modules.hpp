// What is known of the code that the program has loaded. Only CUPTI and the Sanitizer API show it.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "measure/cubin.hpp"

namespace kerntime::replay {

class Modules {
 public:
  void add(std::string_view image, bool keeps_image);
  void note_launch(const std::string& mangled_name);

  struct Kernel {
    std::uint64_t digest = 0;
    std::vector<std::string> variables;
    std::string_view obstacle;  // why it cannot be replayed, if it cannot
    bool launches_work = false;
  };
  [[nodiscard]] Kernel find(const std::string& mangled_name) const;

  // The images that were kept, of the modules with such a kernel.
  [[nodiscard]] std::vector<std::string> images_with(const std::string& mangled_name) const;

 private:
  mutable std::mutex lock_;
  std::vector<measure::Cubin> cubins_;
  std::vector<std::string> images_;  // one for each of those
  std::set<std::string> launched_;
};

}  // namespace kerntime::replay
