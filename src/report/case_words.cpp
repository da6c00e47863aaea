#include "report/case_words.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "report/timing_words.hpp"

namespace kerntime {

std::string time_or_unknown(double time) { return time > 0 ? precisely(time) : "?"; }

std::string place_of(const KernelCase& of) {
  if (of.place.stack.empty()) return "";
  const SourceFrame& frame = of.place.stack.front();
  return frame.line != 0 ? fmt::format("{}:{}", file_name(frame.file), frame.line) : frame.function;
}

std::string name_and_range(const KernelCase& of) {
  if (of.is_range()) return "range " + of.range;
  return of.range.empty() ? of.name() : fmt::format("{} [{}]", of.name(), of.range);
}

std::string label_of(const KernelCase& of) {
  return place_of(of).empty() ? name_and_range(of) : fmt::format("{} ({})", name_and_range(of), place_of(of));
}

std::string output_in_words(const OutputVerdict& output) {
  const auto not_compared = [](std::string_view why) { return fmt::format("not compared: {}", why); };
  switch (output.basis) {
    case OutputBasis::compared: return agreement_in_words(output.agreement);
    case OutputBasis::not_replayed: return not_compared(output.obstacle);
    case OutputBasis::writes_nothing: return not_compared("neither side changes any memory");
    case OutputBasis::other_arrays: return not_compared("the two do not write arrays of the same sizes and types");
    case OutputBasis::other_inputs: return not_compared("the two are given different inputs");
    case OutputBasis::too_large: return not_compared("it is not identical, and there was no room to keep it");
    case OutputBasis::intermediate: return not_compared("it differs, but looks like a step on the way to a result");
    case OutputBasis::not_rerun: break;
  }
  return not_compared("that needs two commands that can be rerun");
}

std::string as_markdown(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~$@").find(c) != std::string_view::npos) safe += '\\';
    safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return safe;
}

std::string finish(Page& page, std::vector<std::string> remarks, const std::vector<Note>& notes) {
  for (const Note& note : notes) remarks.push_back(note.message);
  if (!remarks.empty() && !page.text().empty()) page.end_line();
  if (!remarks.empty()) page.add("Notes", Style::bold).end_line();
  for (const std::string& remark : remarks) page.paragraph("- " + remark, 2, 2);
  return page.text();
}

}  // namespace kerntime
