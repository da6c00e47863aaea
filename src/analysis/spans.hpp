#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "trace/trace.hpp"

namespace kerntime {

struct Span {
  Time start{}, end{};
  [[nodiscard]] Time length() const { return std::max(end - start, Time(0)); }
};

inline Span span_of(const Call& call) { return {call.enter, call.exit}; }

// It has no length if they do not meet.
inline Span common_part(Span a, Span b) { return {std::max(a.start, b.start), std::min(a.end, b.end)}; }

// Reorders `times`.
inline std::optional<Time> median(std::vector<Time>& times) {
  if (times.empty()) return std::nullopt;
  const auto middle = times.begin() + static_cast<std::ptrdiff_t>(times.size() / 2);
  std::ranges::nth_element(times, middle);
  return times.size() % 2 == 1 ? *middle : (*std::max_element(times.begin(), middle) + *middle) / 2;
}

// A set of instants, built from spans in order of their start.
class Spans {
 public:
  void add(Span span);

  // How much of `window` is in the set.
  [[nodiscard]] Time within(Span window) const;
  [[nodiscard]] Time total() const {
    return spans_.empty() ? Time(0) : spans_.back().before + spans_.back().span.length();
  }

  [[nodiscard]] bool contains(Time time) const { return first_from(time) == time; }

  // The first instant of the set from `time` on.
  [[nodiscard]] std::optional<Time> first_from(Time time) const;

  // The first of its spans that ends after `time`.
  [[nodiscard]] std::optional<Span> span_from(Time time) const;

  [[nodiscard]] Spans without(const Spans& other) const;

 private:
  struct Entry {
    Span span;
    Time before;  // the length of all earlier spans
  };
  using Iterator = std::vector<Entry>::const_iterator;

  [[nodiscard]] Iterator first_ending_after(Time time) const;
  [[nodiscard]] Time until(Time time) const;

  std::vector<Entry> spans_;
};

Spans united(std::vector<Span> spans);

// The time that spans cover, which may come in any order, and between questions.
class SpanUnion {
 public:
  void add(Span span) { added_.push_back(span); }
  Time total();

 private:
  void merge(Span span);

  std::vector<Span> added_;
  std::map<Time, Time> merged_;  // from start to end. Most unions are asked once, and never fill it
  Time merged_total_{};
  bool asked_ = false;
};

// A part of a list, from `first` up to but without `last`.
struct Slice {
  std::size_t first = 0, last = 0;
};

// The time that each slice of `spans` covers. The work does not grow with the slices' lengths.
std::vector<Time> time_covered(std::span<const Span> spans, std::span<const Slice> slices);

}  // namespace kerntime
