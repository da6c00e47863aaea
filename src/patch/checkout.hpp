// The user's source files as they are now, where those are the ones that ran.
#pragma once

#include <map>
#include <span>

#include "patch/source_text.hpp"
#include "report/repository.hpp"

namespace kerntime::patch {

// Thrown for a file that is there, and is no longer what ran.
struct Changed {
  std::string path;
};

class Checkout {
 public:
  Checkout(const Repository& repository, std::span<const Recording> recordings)
      : repository_(repository), recordings_(recordings) {}

  struct File {
    std::string path;  // from the root
    SourceText source;
  };

  // It declines a file outside the checkout, so a stranger's recording can have no other quoted.
  const File& file_of(const SourceFrame& frame);

 private:
  [[nodiscard]] bool is_as_it_ran(const std::string& name, const std::string& text) const;

  const Repository& repository_;
  std::span<const Recording> recordings_;
  std::map<std::string, File> files_;  // by the name that frames have
};

}  // namespace kerntime::patch
