#include "source/arithmetic.hpp"

#include <algorithm>

namespace kerntime::source {

void Arithmetic::settle(const Value& value, Fate fate) {
  for (const Instant& instant : value.instants) fates_[instant.read] = std::max(fates_[instant.read], fate);
}

void Arithmetic::use(const Value& value) {
  for (const std::uint32_t number : value.spans) {
    Span& span = spans_[number];
    span.is_used = true;
    if (span.is_shifted) settle({{{span.meeting.start}, {span.meeting.stop}}}, Fate::lost);
  }
}

void Arithmetic::test(const Value& value) {
  settle(value, Fate::consumed);
  for (const std::uint32_t span : value.spans) spans_[span].is_tested = true;
}

std::vector<Meeting> Arithmetic::timers() const {
  std::vector<Meeting> found;
  for (const Span& span : spans_) {
    if (!span.is_shifted && (span.is_used || !span.is_tested)) found.push_back(span.meeting);
  }
  return found;
}

void Arithmetic::add_span(std::uint32_t start, std::uint32_t stop, Meeting meeting, Value& result, bool is_shifted) {
  meeting.start = start;
  meeting.stop = stop;
  const auto [entry, added] = numbers_.try_emplace({start, stop, meeting.subtraction}, spans_.size());
  if (added) spans_.push_back({.meeting = meeting, .is_shifted = is_shifted});
  settle({{{start}, {stop}}}, is_shifted ? Fate::consumed : Fate::subtracted);
  result.include({.spans = {entry->second}});
  ++heap_.steps;
}

// Each instant meets the latest one before it. Returns whether there was anything to cancel.
bool Arithmetic::meet(const Value& plus, const Value& minus, const Whereabouts& at, Value& result) {
  std::vector<Instant> starts = minus.instants;
  std::erase_if(starts, [](const Instant& each) { return !each.negative; });
  Meeting meeting = at.meeting;
  meeting.is_exact &=
      starts.size() == 1 || plus.instants.size() == 1 || std::ranges::none_of(starts, [&](const Instant& start) {
        return std::ranges::binary_search(plus.instants, start.read, {}, &Instant::read);
      });
  bool cancels = false;
  for (const Instant& stop : plus.instants) {
    if (stop.negative || starts.empty()) continue;
    cancels = true;
    const auto later = std::ranges::lower_bound(starts, stop.read, {}, &Instant::read);
    const bool is_reversed = later == starts.begin();
    const Instant& first = is_reversed ? stop : *std::prev(later);
    const Instant& second = is_reversed ? *later : stop;
    // `start - stop` is also what a stop that is left over from the round before would give.
    const bool is_credible = !is_reversed || (at.is_sure && starts.size() == 1 && plus.instants.size() == 1);
    const bool is_shifted = first.shifted && !second.shifted;
    if (is_shifted && is_reversed) {
      settle({{first, second}}, Fate::consumed);  // the time that is left until a deadline
    } else if (first.read != second.read && is_credible) {
      add_span(first.read, second.read, meeting, result, is_shifted);
    }
  }
  return cancels;
}

Value Arithmetic::sum(const Value& left, const Value& right, bool subtracts, const Whereabouts& at) {
  if (!subtracts && !right.is_time() && right.holds_time() && !right.object->items.empty() && !left.is_time()) {
    Object& joined = heap_.make();
    for (const Object* list : {left.object, right.object}) {
      for (const Cell* item : list != nullptr ? list->items : std::vector<Cell*>()) heap_.append(joined, *item);
    }
    return {.object = &joined};
  }
  const Value a = heap_.flattened(left, subtracts);
  Value b = heap_.flattened(right, subtracts);
  for (Instant& instant : b.instants) instant.negative ^= subtracts;
  std::ranges::sort(b.instants);

  // Two times since one origin are instants too.
  if (subtracts && a.spans.size() == 1 && b.spans.size() == 1) {
    const Meeting later = spans_[a.spans[0]].meeting;
    const Meeting earlier = spans_[b.spans[0]].meeting;
    if (later.start == earlier.start && earlier.stop < later.stop) {
      Value between;
      test(a), test(b), add_span(earlier.stop, later.stop, at.meeting, between);
      return between;
    }
  }
  Value result{.spans = a.spans};
  result.include({.spans = b.spans});
  const bool forward = meet(a, b, at, result);
  if (meet(b, a, at, result) || forward) return result;
  result.include(a), result.include(b);
  // To take an origin off a time, even one of 0, makes no deadline of it.
  const bool shifts = !subtracts && b.is_time() != a.is_time();
  for (Instant& instant : result.instants) instant.shifted |= shifts && !instant.negative;
  std::ranges::sort(result.instants);
  return result;
}

std::optional<Value> Arithmetic::container_call(Does does, const Value& list, const std::vector<Value>& values,
                                                bool is_astray) {
  if (does < Does::append || list.object == nullptr || list.is_time()) return std::nullopt;
  std::vector<Cell*>& items = list.object->items;
  if (does == Does::append) {
    const Value item = values.size() == 1 ? values[0] : heap_.make_list(values);
    use(item);
    if (item.holds_time() || list.holds_time() || item.object != nullptr) heap_.append(*list.object, item);
    return Value();
  }
  if (!values.empty()) return heap_.load(heap_.item(list, values[0].key, false));
  if (items.empty()) return does == Does::get ? list : heap_.load(heap_.item(list, "-1", false));
  list.object->is_queue |= does == Does::front;
  const bool is_first = does == Does::pop ? list.object->is_queue : does != Does::back;
  const auto which = is_first ? items.begin() : std::prev(items.end());
  Value item = heap_.load(**which);
  if (does >= Does::get && !is_astray) items.erase(which);
  return item;
}

Value Arithmetic::put(const Value& into, const std::vector<Argument>& arguments) {
  use(heap_.flattened(arguments.empty() ? Value() : arguments.back().value, false));  // as by a meter's update()
  if (arguments.size() == 2 && arguments[1].node->kind != Kind::keyword) {
    Cell& cell = heap_.item(into, arguments[0].value.key, true);
    if (!cell.holds_time() || cell.is_many) heap_.store(cell, arguments[1].value);
    return heap_.load(cell);
  }
  for (const auto& [value, cell, node] : arguments) {
    if (node->kind == Kind::keyword) heap_.store(heap_.item(into, node->name, true), value);
    if (node->kind == Kind::keyword || value.is_time() || !value.holds_time()) continue;
    for (const auto& [name, field] : value.object->fields) heap_.store(heap_.field(*into.object, name), *field);
  }
  return {};
}

Value Arithmetic::library_call(const std::string& name, const Value& receiver, const std::vector<Argument>& arguments,
                               bool may_subtract, const Whereabouts& at) {
  const Does does = what_library_does(name);
  std::vector<Value> values;
  std::vector<Value> timed;  // those that hold a time
  Value all = receiver.is_time() ? heap_.flattened(receiver, false) : Value();
  bool has_text = false;
  for (const Argument& argument : arguments) {
    values.push_back(argument.value);
    if (argument.value.holds_time()) timed.push_back(argument.value);
    all.include(heap_.flattened(argument.value, false));
    has_text |= argument.node->kind == Kind::text;
  }
  if (does == Does::copy && values.size() > 1 && arguments[0].cell != nullptr)
    return heap_.store(*arguments[0].cell, values[1]), Value();
  if (does == Does::put && receiver.object != nullptr) return put(receiver, arguments);
  if (std::optional<Value> item = container_call(does, receiver, values, at.is_astray)) return *item;
  if (timed.empty() && receiver.holds_time() && values.empty()) timed = {receiver};
  if (does == Does::collect) return heap_.make_list(values);
  if (does == Does::zip && !timed.empty()) {
    if (values.empty()) values = {receiver};
    for (Value& value : values) value = heap_.load(heap_.item(value, "", false));
    if (name != "zip") values = {name == "pairwise" ? values[0] : Value(), values[0]};
    return heap_.make_list({heap_.make_list(values)});
  }
  const bool in_braces =
      arguments.size() == 1 && arguments[0].node->kind == Kind::list && does == Does::unknown && may_subtract;
  if ((does == Does::keep || in_braces) && timed.size() == 1) return timed[0];

  const bool two_times = timed.size() == 2 && all.instants.size() == 2 && timed[0].is_time() && timed[1].is_time();
  if (!timed.empty() && (does == Does::subtract || (does == Does::unknown && may_subtract && two_times && !has_text))) {
    const bool in_order = !two_times || timed[0].instants > timed[1].instants;
    Value difference = in_order ? sum(timed[0], timed.back(), true, at) : sum(timed[1], timed[0], true, at);
    if (arguments.size() == 3 && arguments[2].cell != nullptr && !values[2].holds_time())
      heap_.store(*arguments[2].cell, difference);
    return difference;
  }
  if (does == Does::pause) return test(all), Value();
  // With one argument it may convert a time to another unit. With two times, it may subtract them.
  const bool converts = values.size() + (receiver.is_time() ? 1 : 0) == 1 && !timed.empty() && timed[0].is_time();
  if (does == Does::keep || (does != Does::consume && converts)) return all;
  settle(all, does == Does::consume || has_text || all.instants.size() < 2 ? Fate::consumed : Fate::lost);
  if (does == Does::consume) use(all);
  return {.spans = all.spans};
}

}  // namespace kerntime::source
