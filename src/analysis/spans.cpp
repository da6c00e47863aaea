#include "analysis/spans.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kerntime {
namespace {

// Takes the spans of a list in turn, and credits each instant to the last that covers it. A slice that ends with the
// latest span then covers just the instants that are credited to its own spans.
class LastCovers {
 public:
  explicit LastCovers(std::size_t spans) : credits_(spans + 1) {}

  void add(Span span) {
    const std::size_t index = count_++;
    if (span.end <= span.start) return;
    const auto last = piece_from(span.end);
    const auto first = piece_from(span.start);
    for (auto piece = first; piece != last; ++piece) {
      if (piece->second != kNobody) credit(piece->second, piece->first - std::next(piece)->first);
    }
    pieces_.erase(std::next(first), last);
    credit(first->second = index, span.length());
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] Time since(std::size_t first) const { return before(count_) - before(first); }

 private:
  static constexpr std::size_t kNobody = -1;

  std::map<Time, std::size_t>::iterator piece_from(Time time) {
    return pieces_.try_emplace(time, std::prev(pieces_.upper_bound(time))->second).first;
  }

  void credit(std::size_t index, Time time) {
    for (std::size_t at = index + 1; at < credits_.size(); at += at & -at) credits_[at] += time;
  }

  [[nodiscard]] Time before(std::size_t index) const {
    Time sum{};
    for (std::size_t at = index; at > 0; at -= at & -at) sum += credits_[at];
    return sum;
  }

  std::map<Time, std::size_t> pieces_ = {{Time::min(), kNobody}};  // each lasts until the next starts
  std::vector<Time> credits_;                                      // a Fenwick tree
  std::size_t count_ = 0;
};

}  // namespace

void Spans::add(Span span) {
  if (span.end <= span.start) return;
  if (!spans_.empty() && span.start <= spans_.back().span.end) {
    spans_.back().span.end = std::max(spans_.back().span.end, span.end);
  } else {
    spans_.push_back({span, total()});
  }
}

Spans::Iterator Spans::first_ending_after(Time time) const {
  return std::ranges::upper_bound(spans_, time, {}, [](const Entry& entry) { return entry.span.end; });
}

Time Spans::until(Time time) const {
  const auto entry = first_ending_after(time);
  return entry == spans_.end() ? total() : entry->before + Span{entry->span.start, time}.length();
}

Time Spans::within(Span window) const {
  return window.end > window.start ? until(window.end) - until(window.start) : Time(0);
}

std::optional<Time> Spans::first_from(Time time) const {
  const auto entry = first_ending_after(time);
  return entry != spans_.end() ? std::optional(std::max(time, entry->span.start)) : std::nullopt;
}

std::optional<Span> Spans::span_from(Time time) const {
  const auto found = first_ending_after(time);
  return found != spans_.end() ? std::optional(found->span) : std::nullopt;
}

Spans united(std::vector<Span> spans) {
  if (!std::ranges::is_sorted(spans, {}, &Span::start)) std::ranges::sort(spans, {}, &Span::start);
  Spans all;
  for (const Span& span : spans) all.add(span);
  return all;
}

Spans Spans::without(const Spans& other) const {
  Spans rest;
  for (const Entry& entry : spans_) {
    Time from = entry.span.start;
    for (auto hole = other.first_ending_after(from); hole != other.spans_.end() && hole->span.start < entry.span.end;
         ++hole) {
      rest.add({from, hole->span.start});
      from = hole->span.end;
    }
    rest.add({from, entry.span.end});
  }
  return rest;
}

Time SpanUnion::total() {
  if (std::exchange(asked_, true)) {
    for (const Span& span : added_) merge(span);
    added_.clear();
    return merged_total_;
  }
  if (!std::ranges::is_sorted(added_, {}, &Span::start)) std::ranges::sort(added_, {}, &Span::start);
  Time covered{};
  Time reached = Time::min();
  for (const Span& span : added_) {
    covered += Span{std::max(span.start, reached), span.end}.length();
    reached = std::max(reached, span.end);
  }
  return covered;
}

void SpanUnion::merge(Span span) {
  if (span.end <= span.start) return;
  auto met = merged_.upper_bound(span.start);
  if (met != merged_.begin() && std::prev(met)->second >= span.start) --met;
  for (; met != merged_.end() && met->first <= span.end; met = merged_.erase(met)) {
    span = {std::min(span.start, met->first), std::max(span.end, met->second)};
    merged_total_ -= met->second - met->first;
  }
  merged_.emplace_hint(met, span.start, span.end);
  merged_total_ += span.length();
}

std::vector<Time> time_covered(std::span<const Span> spans, std::span<const Slice> slices) {
  std::vector<std::size_t> by_end(slices.size());
  std::iota(by_end.begin(), by_end.end(), 0);
  std::ranges::sort(by_end, {}, [&](std::size_t at) { return slices[at].last; });
  std::vector<Time> times(slices.size());
  LastCovers covers(spans.size());
  for (const std::size_t at : by_end) {
    while (covers.count() < slices[at].last) covers.add(spans[covers.count()]);
    times[at] = covers.since(slices[at].first);
  }
  return times;
}

}  // namespace kerntime
