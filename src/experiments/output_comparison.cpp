#include "experiments/output_comparison.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/names.hpp"

namespace kerntime {
namespace {

using Pieces = std::vector<std::string_view>;

Pieces split(std::string_view text, std::string_view separators) {
  Pieces pieces;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    pieces.push_back(text.substr(at, end - at));
    at = end;
  }
  return pieces;
}

Pieces words_of(std::string_view line) { return split(line, kWordSeparators); }
bool has_digit(std::string_view word) { return word.find_first_of("0123456789") != std::string_view::npos; }

// "kernelTime=" and "KERNEL_TIME:" both give "time".
std::string last_word_in(std::string_view label) {
  std::string word;
  unsigned char previous = ' ';
  for (const unsigned char letter : label) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(previous) == 0 || (std::isupper(letter) != 0 && std::islower(previous) != 0)) word.clear();
      word += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return word;
}

// A fix is meant to change these, and plain runs may agree on one only because it is rounded.
bool is_timing(const Pieces& words, std::size_t at) {
  if (!has_digit(words[at])) return false;
  std::string_view unit = words[at].substr(words[at].find_last_of("0123456789") + 1);
  if (unit.empty() && at + 1 < words.size()) unit = words[at + 1];
  if (unit.ends_with('.')) unit.remove_suffix(1);
  if (is_any_of(unit, {"ns", "us", "µs", "ms", "s", "sec", "secs", "usec", "msec", "seconds", "milliseconds",
                       "microseconds", "nanoseconds", "fps"}) ||
      unit.ends_with("/s") || contains_any(unit, {"FLOP", "Flop", "flop"})) {
    return true;
  }
  return at > 0 &&
         is_any_of(last_word_in(words[at - 1]), {"time", "elapsed", "took", "speedup", "ms", "us", "ns", "seconds"});
}

constexpr std::size_t kMostTimingLines = 1000;

// The outputs of some runs, side by side. One that several runs share is read once.
class Rows {
 public:
  explicit Rows(std::span<const Outcome* const> runs) : row_(runs.size()) {
    for (const Outcome* run : runs) {
      const auto found = std::ranges::find(outputs_, run->output.get());
      columns_.push_back(static_cast<std::size_t>(found - outputs_.begin()));
      if (found != outputs_.end()) continue;
      outputs_.push_back(run->output.get());
      counts_.push_back(run->output ? PrintedLines::count(*run->output) : 0);
    }
    read_.resize(outputs_.size());
  }

  [[nodiscard]] std::size_t lines_of(std::size_t run) const { return counts_[columns_[run]]; }

  // Goes to the first lines, or to as many before each run's end. A run that has fewer gives empty ones first.
  void start(std::optional<std::size_t> before_end = std::nullopt) {
    readers_.clear();
    missing_.clear();
    for (std::size_t at = 0; at < outputs_.size(); ++at) {
      const std::size_t wanted = before_end.value_or(counts_[at]);
      readers_.emplace_back(outputs_[at] != nullptr ? *outputs_[at] : Printed());
      readers_.back().skip(counts_[at] - std::min(wanted, counts_[at]));
      missing_.push_back(wanted - std::min(wanted, counts_[at]));
    }
  }

  const Pieces& next() {
    for (std::size_t at = 0; at < readers_.size(); ++at) {
      read_[at] = missing_[at] != 0 ? "" : readers_[at].next();
      if (missing_[at] != 0) --missing_[at];
    }
    std::ranges::transform(columns_, row_.begin(), [&](std::size_t column) { return read_[column]; });
    return row_;
  }

 private:
  std::vector<const Printed*> outputs_;
  std::vector<std::size_t> columns_, counts_, missing_;
  std::vector<PrintedLines> readers_;
  Pieces read_, row_;
};

class Comparer {
 public:
  Comparer(std::span<const Outcome> plain, std::span<const Outcome> fixed) : plain_(plain), fixed_(fixed) {}

  Comparison compare() {
    compare_status();
    compare_digests();
    compare_samples();
    compare_output();
    if (result_.difference) result_.same = false;
    return std::move(result_);
  }

 private:
  using Kind = Difference::Kind;

  void differ(Difference how) {
    if (!result_.difference) result_.difference = std::move(how);
  }

  template <class Value>
  [[nodiscard]] bool is_stable(Value value) const {
    return std::ranges::all_of(plain_, [&](const Outcome& run) { return value(run) == value(plain_.front()); });
  }

  void compare_status() {
    for (const Outcome& run : fixed_) {
      if (std::ranges::count(plain_, run.status, &Outcome::status) != 0) continue;
      differ({run.status ? Kind::status : Kind::hang, run.status.value_or(0)});
    }
  }

  void compare_digests() {
    std::map<std::string, std::uint64_t> all = plain_.front().digests;
    for (const Outcome& run : fixed_) all.insert(run.digests.begin(), run.digests.end());
    for (const auto& entry : all) {
      const auto digest = [&](const Outcome& run) {
        const auto found = run.digests.find(entry.first);
        return found != run.digests.end() ? std::optional(found->second) : std::nullopt;
      };
      const std::optional<std::uint64_t> expected = digest(plain_.front());
      // A file with a new name in every run is no output of its own.
      const auto has_it = [&](const Outcome& run) { return digest(run).has_value(); };
      if (!is_stable(digest) || (!expected && !std::ranges::all_of(fixed_, has_it))) continue;
      result_.same = true;
      if (std::ranges::any_of(fixed_, [&](const Outcome& run) { return digest(run) != expected; }))
        differ({.kind = Kind::data, .now = entry.first});
    }
  }

  void note_change(double by, double of) {
    if (std::isfinite(of) && of > std::numeric_limits<float>::min())
      result_.largest_change = std::max(result_.largest_change.value_or(0), std::isfinite(by) ? by / of : 1);
  }

  void compare_samples() {
    for (const auto& [name, expected] : plain_.front().samples) {
      const auto found = fixed_.front().samples.find(name);
      if (found == fixed_.front().samples.end()) continue;
      double largest = 0;
      for (const float value : expected) largest = std::max<double>(largest, std::abs(value));
      for (std::size_t i = 0; i < expected.size(); ++i) {
        if (std::isfinite(expected[i])) note_change(std::abs(found->second[i] - expected[i]), largest);
      }
    }
  }

  void compare_numbers(std::string_view before, std::string_view after) {
    const auto number_in = [](std::string_view word) {
      return std::strtod(std::string(word.substr(std::min(word.find_first_of("-0123456789"), word.size()))).c_str(),
                         nullptr);
    };
    note_change(std::abs(number_in(after) - number_in(before)),
                std::max(std::abs(number_in(before)), std::abs(number_in(after))));
  }

  // If plain runs print different numbers of lines, only their common start and end can be lined up.
  void compare_output() {
    std::vector<const Outcome*> runs;
    for (const auto group : {plain_, fixed_}) {
      for (const Outcome& run : group) runs.push_back(&run);
    }
    Rows rows(runs);
    std::vector<std::size_t> counts(runs.size());
    for (std::size_t run = 0; run < runs.size(); ++run) counts[run] = rows.lines_of(run);
    const auto [shortest, longest] = std::ranges::minmax(std::span(counts).first(plain_.size()));
    if (shortest == longest && std::ranges::count(counts, shortest) != std::ssize(counts))
      return differ({Kind::line_count});

    const auto plain_agree = [&](const Pieces& lines) {
      return std::ranges::count(std::span(lines).first(plain_.size()), lines.front()) == std::ssize(plain_);
    };
    rows.start();
    for (std::size_t line = 0; line < shortest; ++line) {
      const Pieces& lines = rows.next();
      if (shortest != longest && !plain_agree(lines)) break;
      compare_line(lines);
    }
    if (shortest == longest) return;
    std::size_t common_end = 0;
    rows.start(shortest);
    for (std::size_t line = 0; line < shortest; ++line) common_end = plain_agree(rows.next()) ? common_end + 1 : 0;
    rows.start(common_end);
    for (std::size_t line = 0; line < common_end; ++line) compare_line(rows.next());
  }

  // The same line of every plain run, then of every fixed one.
  void compare_line(const Pieces& lines) {
    const bool all_equal = std::ranges::count(lines, lines.front()) == std::ssize(lines);
    std::vector<Pieces> words(all_equal ? 1 : lines.size());
    std::transform(lines.begin(), lines.begin() + std::ssize(words), words.begin(), words_of);
    const auto plain = std::span(words).first(all_equal ? 1 : plain_.size());
    const auto fixed = std::span(words).subspan(plain.size());
    const Pieces& first = words.front();
    const auto agree = [](auto runs, auto holds) { return std::ranges::all_of(runs, holds); };
    const auto same_length = [&](const Pieces& run) { return run.size() == first.size(); };
    if (!agree(plain, same_length)) return;
    const auto changed = [&](auto holds) {
      const auto run = static_cast<std::size_t>(std::ranges::find_if_not(fixed, holds) - fixed.begin());
      if (run != fixed.size())
        differ(
            {.kind = Kind::line, .now = std::string(lines[plain.size() + run]), .before = std::string(lines.front())});
      return run != fixed.size();
    };
    if (changed(same_length)) return;

    std::optional<std::size_t> timing;
    bool set_aside = false;
    bool stable_number = false;
    for (std::size_t at = 0; at < first.size(); ++at) {
      const auto same_word = [&](const Pieces& run) { return run[at] == first[at]; };
      const bool times = is_timing(first, at);
      const bool unit = timing == at - 1 && !has_digit(first[at]);  // it may change with the number
      if (times) timing = at;
      set_aside |= times || !agree(plain, same_word);
      if (times || unit || !agree(plain, same_word)) continue;
      stable_number |= has_digit(first[at]);
      if (changed(same_word)) compare_numbers(first[at], fixed.front()[at]);
    }
    if (stable_number || !set_aside) result_.same = true;  // the label on a time proves nothing
    if (timing && result_.timing_lines.size() < kMostTimingLines)
      result_.timing_lines.push_back(
          {std::string(lines[typical(plain_)]), std::string(lines[plain_.size() + typical(fixed_)])});
  }

  static std::size_t typical(std::span<const Outcome> runs) {
    std::vector<std::size_t> order(runs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t run) { return runs[run].length; });
    return order[order.size() / 2];
  }

  std::span<const Outcome> plain_, fixed_;
  Comparison result_;
};

}  // namespace

Comparison compare_outcomes(std::span<const Outcome> plain, std::span<const Outcome> fixed) {
  return plain.empty() || fixed.empty() ? Comparison() : Comparer(plain, fixed).compare();
}

}  // namespace kerntime
