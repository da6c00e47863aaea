// Edits as whole lines, and as a unified diff.
#pragma once

#include "analysis/results.hpp"
#include "patch/source_text.hpp"

namespace kerntime::patch {

// Whether they cannot both be made. Equal ones are made once.
bool clash(const TextEdit& a, const TextEdit& b);

// In order. No two of the edits may clash.
std::vector<LineEdit> as_lines(std::string_view text, TextEdits edits);

// In the form that git apply takes. `path` is from the checkout's root.
std::string unified_diff(const std::string& path, std::string_view text, const std::vector<LineEdit>& changes);

}  // namespace kerntime::patch
