#include "resolve/pairing/clock_reads.hpp"

#include <unordered_map>

#include "base/names.hpp"

namespace kerntime {
namespace {

using Words = std::vector<std::string>;

bool has_any(const Words& words, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_any_of(word, wanted); });
}

ReadRole role_by_words(const Words& words) {
  if (has_any(words, {"lap", "split", "checkpoint", "restart"})) return ReadRole::lap;
  if (has_any(words, {"stop", "end", "toc", "tock", "elapsed", "finish", "since"})) return ReadRole::stop;
  if (has_any(words, {"start", "begin", "tic", "reset"})) return ReadRole::start;
  const bool stamp = has_any(words, {"log", "logf", "logger", "trace", "debug", "info", "warn", "progress", "heartbeat",
                                     "seed", "rand", "srand", "random", "rng", "sleep", "deadline", "date"});
  return stamp ? ReadRole::stamp : ReadRole::unknown;
}

ReadRole role_of_helper(std::string_view function) {
  const std::string name = base_name(function);
  if (name.starts_with('~') || name.starts_with("__dt")) return ReadRole::stop;
  const std::string qualified = bare_name(function);
  if (name.starts_with("__ct") || qualified.ends_with(name + "::" + name)) {
    return role_by_words(source::words_in(name)) == ReadRole::stamp ? ReadRole::stamp : ReadRole::start;
  }
  const ReadRole role = role_by_words(source::words_in(name));
  if (role != ReadRole::unknown) return role;
  // A helper that takes a message, and is called no lap, prints the time beside it.
  const bool takes_message =
      contains_any(function, {"(char const*", "(std::__cxx11::basic_string", "(std::basic_string"});
  return takes_message || role_by_words(source::words_in(qualified)) == ReadRole::stamp ? ReadRole::stamp : role;
}

bool is_stamp(const ReadView::Level& level) {
  const source::Tokens& statement = level.statement;
  Words words;
  for (const std::string& token : statement) {
    if (contains_any(token, {"to_time_t", "localtime", "strftime", "mt19937", "_until", "timedwait"})) return true;
    std::ranges::copy(source::words_in(token), std::back_inserter(words));
  }
  const bool calls_logger =
      statement.size() > 1 && statement[1] == "(" && role_by_words(source::words_in(statement[0])) == ReadRole::stamp;
  return calls_logger || has_any(words, {"seed", "srand", "rng", "deadline", "engine", "cout", "cerr", "clog"});
}

// Unoptimised std::chrono shows in its calls where a reading goes: into a date, or into a random engine.
bool feeds_stamp(std::string_view next_calls) {
  const std::string_view first = next_calls.substr(0, next_calls.find('\n'));
  return first.ends_with("::to_time_t") ||
         (first.ends_with("::time_since_epoch") && contains_any(next_calls, {"_engine", "seed_seq"}));
}

// The statement on a line, with its ends if it is broken over several.
source::Tokens statement_at(const Sites& sites, TextId file, std::uint32_t line) {
  constexpr std::uint32_t kMostLines = 3;
  source::Tokens statement = source::tokenize(sites.source(file, line - 1));
  if (statement.empty() || statement.back() != "=") statement.clear();
  for (std::uint32_t at = line; at < line + kMostLines; ++at) {
    std::ranges::copy(source::tokenize(sites.source(file, at)), std::back_inserter(statement));
    if (statement.empty() || is_any_of(statement.back(), {";", "{", "}"})) break;
  }
  return statement;
}

}  // namespace

std::vector<ReadSite> find_read_sites(const Trace& trace, const Sites& sites) {
  std::vector<ReadSite> found;
  std::unordered_map<StackId, std::size_t> index;
  Table<Thread, StackId> previous(trace.threads.size());
  for (const CallId id : ids(trace.calls)) {
    if (!is_own_read(trace, sites, id)) continue;
    const Call& call = trace.calls[id];
    const auto [entry, added] = index.try_emplace(call.stack, found.size());
    if (added) found.push_back({.first = id});
    ReadSite& site = found[entry->second];
    ++site.count;
    site.repeats |= previous[call.thread] == call.stack && !call.has(CallFlag::after_skipped_reads);
    previous[call.thread] = call.stack;
  }
  return found;
}

source::Tokens code_from(const Sites& sites, const ReadView::Level& level, std::uint32_t end_line) {
  std::string code;
  for (std::uint32_t line = level.line; line < end_line; ++line) code.append(sites.source(level.file, line)) += '\n';
  return source::tokenize(code);
}

ReadView view_of(const Trace& trace, const Sites& sites, CallId read, std::size_t frame) {
  constexpr std::uint32_t kHelperLines = 12;
  const std::vector<FrameId>& frames = sites.origin(read).frames;
  ReadView view;
  for (std::size_t depth = frame + 1; depth-- > 0;) {
    const Frame& at = trace.frames[frames[depth]];
    ReadView::Level level{at.file, at.line, statement_at(sites, at.file, at.line)};
    level.target = source::target_of(level.statement);
    if (depth < frame && view.role == ReadRole::unknown) view.role = role_of_helper(trace.text(at.function));
    if (depth < frame && source::takes_a_lap(code_from(sites, level, at.line + kHelperLines), level.target)) {
      view.role = ReadRole::lap;
    }
    view.levels.push_back(std::move(level));
  }

  const ReadView::Level& outer = view.levels.front();
  view.is_condition = std::ranges::count(outer.statement, "while") != 0;
  const bool message_only = frame > 0 && outer.statement.size() > 2 && outer.statement[1] == "(" &&
                            outer.statement[2] == "\"" &&
                            std::islower(static_cast<unsigned char>(outer.statement[0][0])) != 0;
  const bool stamps =
      std::ranges::any_of(view.levels, is_stamp) || feeds_stamp(trace.text(trace.frames[frames.front()].next_calls));
  if (view.role == ReadRole::unknown && (message_only || stamps)) view.role = ReadRole::stamp;
  return view;
}

}  // namespace kerntime
