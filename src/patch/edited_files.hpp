// The edits of one patch, by file.
#pragma once

#include <map>
#include <string>

#include "patch/checkout.hpp"
#include "patch/diff.hpp"

namespace kerntime::patch {

class EditedFiles {
 public:
  TextEdits& of(const Checkout::File& file) {
    return by_path_.try_emplace(file.path, Edited{&file}).first->second.edits;
  }

  // Each follows an empty line.
  [[nodiscard]] std::string diffs() const {
    std::string all;
    for (const auto& [path, each] : by_path_) {
      const std::string& text = each.file->source.text();
      all += "\n" + unified_diff(path, text, as_lines(text, each.edits));
    }
    return all;
  }

 private:
  struct Edited {
    const Checkout::File* file;
    TextEdits edits;
  };
  std::map<std::string, Edited> by_path_;
};

}  // namespace kerntime::patch
