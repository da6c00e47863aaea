#include "report/sentences/places.hpp"

#include "base/text.hpp"
#include "base/words.hpp"

namespace kerntime {
namespace {

std::string called_in_words(const Called& called) {
  std::string kernel = called.name.empty() ? "a kernel" : called.name;
  switch (called.kind) {
    case Called::Kind::nothing:
    case Called::Kind::function: break;
    case Called::Kind::kernel: return kernel;
    case Called::Kind::graph: return "the graph";
    case Called::Kind::launch: return "launch of " + kernel;
    case Called::Kind::memory_access: return "memory access";
    case Called::Kind::users_function: return "call to " + called.name;
  }
  return called.name;
}

std::string holder_in_words(const CallName& name) {
  switch (name.holder) {
    case CallName::Holder::library: return "a library";
    case CallName::Holder::nameless_function:
    case CallName::Holder::nameless_range: return "the program";
    case CallName::Holder::function: return name.function;
    case CallName::Holder::range: return fmt::format("\"{}\"", name.function);
    case CallName::Holder::python_function: break;
  }
  const std::string_view file = file_name(name.file);
  return name.function == "<module>" ? std::string(file) : fmt::format("{} ({})", name.function, file);
}

std::string where_in_words(const CallName& name) {
  if (name.line == 0) return "in " + holder_in_words(name);
  return name.file_is_plain ? fmt::format("at line {}", name.line)
                            : fmt::format("at {}:{}", file_name(name.file), name.line);
}

std::string counted_in_words(const CallName& name) {
  const std::string called = called_in_words(name.called);
  const std::string within = name.within.empty() ? "" : " in " + name.within;
  const std::string after = name.after.kind == Called::Kind::nothing ? "" : ", after " + called_in_words(name.after);
  if (name.function.empty()) {
    const char* article = name.holder == CallName::Holder::nameless_range ? "the"
                          : starts_with_any(called, {"a", "e", "i", "o"}) ? "an"
                                                                          : "a";
    return fmt::format("{} {}{}{}", article, called, within, after);
  }
  return fmt::format("the {}{}{} {} {}{}", name.nth ? ordinal(*name.nth) + " " : "", called, within,
                     within.empty() ? "in" : "under", holder_in_words(name), after);
}

}  // namespace

std::string words_of(const CallName& name) {
  switch (name.form) {
    case CallName::Form::none: break;
    case CallName::Form::what: return called_in_words(name.called);
    case CallName::Form::where: return where_in_words(name);
    case CallName::Form::at: return called_in_words(name.called) + " " + where_in_words(name);
    case CallName::Form::launched:
      return fmt::format("{} (launched {})", called_in_words(name.called), where_in_words(name));
    case CallName::Form::counted: return counted_in_words(name);
  }
  return {};
}

std::string capitalized(const CallName& name) { return capitalized(words_of(name)); }

std::string short_place(const Place& place, std::size_t frame) {
  if (frame >= place.stack.size() || place.stack[frame].file.empty()) return words_of(place);
  const SourceFrame& at = place.stack[frame];
  if (at.whole_function && is_any_of(at.function, {"", "<module>"})) return std::string(file_name(at.file));
  if (at.whole_function) return fmt::format("{} ({})", at.function, file_name(at.file));
  return at.line != 0 ? fmt::format("{}:{}", file_name(at.file), at.line) : words_of(place);
}

}  // namespace kerntime
