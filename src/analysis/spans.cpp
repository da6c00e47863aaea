#include "analysis/spans.hpp"

#include <algorithm>

namespace kerntime {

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

}  // namespace kerntime
