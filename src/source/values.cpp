#include "source/values.hpp"

#include <algorithm>
#include <charconv>

namespace kerntime::source {
namespace {

constexpr int kDeepestObject = 3;  // objects may hold each other
constexpr std::size_t kMostAlternatives = 256;

template <class Item>
void unite(std::vector<Item>& into, const std::vector<Item>& more) {
  if (more.empty()) return;
  std::vector<Item> both;
  std::ranges::set_union(into, more, std::back_inserter(both));
  into.assign(both.end() - static_cast<std::ptrdiff_t>(std::min(both.size(), kMostAlternatives)), both.end());
}

// The place that a key such as "0" or "-1" has among `count` items, or `count` if it has none.
std::size_t place_among(const std::string& key, std::size_t count) {
  std::int32_t number = 0;
  if (std::from_chars(key.data(), key.data() + key.size(), number).ec != std::errc()) return count;
  return std::min(static_cast<std::size_t>(number) + (number < 0 ? count : 0), count);
}

}  // namespace

void Value::include(const Value& other) { unite(instants, other.instants), unite(spans, other.spans); }

Cell& Heap::make_cell(Object* within, std::string name) {
  Cell& cell = cells_.emplace_back();
  ++steps;
  cell.name = std::move(name);
  cell.within = within;
  cell.is_many = within != nullptr && within->holder != nullptr && within->holder->is_many;
  return cell;
}

Value Heap::make_list(const std::vector<Value>& items) {
  Object& list = make();
  for (const Value& item : items) append(list, item);
  return {.object = &list};
}

const Value& Heap::load(Cell& cell) {
  if (cell.object == nullptr) cell.object = &make();
  if (cell.object->holder == nullptr) cell.object->holder = &cell;
  steps += (cell.instants.size() + cell.spans.size()) / 8;
  return cell;
}

void Heap::store(Cell& cell, const Value& value) {
  if (cell.is_many) return merge(cell, value, 0);
  static_cast<Value&>(cell) = value;
  cell.is_assigned = true;
  if (value.holds_time()) note_time_in(cell);
}

void Heap::append(Object& list, const Value& item) {
  Cell& cell = make_cell(&list);
  store(cell, item);
  list.items.push_back(&cell);
}

void Heap::note_time_in(Cell& cell) {
  Cell* at = &cell;
  for (int depth = 0; at != nullptr && depth <= kDeepestObject; ++depth) {
    if (!at->name.empty()) latest_[at->name] = at;
    if (code_.subtracted.contains(at->name.substr(at->name.starts_with('.') ? 1 : 0))) {
      for (const Instant& instant : cell.instants) awaited.insert(instant.read);
    }
    if (at->within == nullptr) return;
    at->within->holds_time = true;
    at = at->within->holder;
  }
}

void Heap::merge(Cell& into, const Value& value, int depth) {
  if (++steps > kMostSteps) return;
  into.include(value);
  if (value.is_time()) note_time_in(into);
  if (value.object == nullptr || value.object == into.object || depth == kDeepestObject) return;
  Object& own = *load(into).object;
  if (own.type.empty()) own.type = value.object->type;
  if (!value.object->holds_time) return;
  const Object from = *value.object;  // it may be within `into`, and so grow
  for (const auto& [name, cell] : from.fields) merge(field(own, name), *cell, depth + 1);
  for (std::size_t at = 0; at < from.items.size(); ++at) {
    if (at == own.items.size()) own.items.push_back(&make_cell(&own));
    merge(*own.items[at], *from.items[at], depth + 1);
  }
}

Cell& Heap::field(Object& object, const std::string& name) {
  Cell*& cell = object.fields[name];
  if (cell == nullptr) cell = &make_cell(&object, name);
  return *cell;
}

Cell& Heap::member(const Value& of, const std::string& name) {
  Object& object = of.object != nullptr ? *of.object : make();
  const auto position = code_.positions.find(name);
  const bool by_position = position != code_.positions.end() && position->second < object.items.size();
  Cell& named = field(object, '.' + name);
  return by_position && !named.holds_time() ? *object.items[position->second] : named;
}

Cell& Heap::item(const Value& of, const std::string& key, bool to_write) {
  Object& object = of.object != nullptr ? *of.object : make();
  if (const std::size_t at = place_among(key, object.items.size()); at < object.items.size()) return *object.items[at];
  const auto any = object.fields.find("*");
  const bool has_any = any != object.fields.end() && any->second->holds_time();
  if (!key.empty() && (to_write || !has_any || object.fields.contains('.' + key))) return field(object, '.' + key);

  Cell& all = field(object, "*");
  all.is_many = true;
  if (const std::size_t at = place_among(key, all.instants.size()); at < all.instants.size()) {
    Cell& one = make_cell();
    one.instants = {all.instants[at]};
    return one;
  }
  const Object parts = object.holds_time ? object : Object();
  for (const Cell* each : parts.items) merge(all, *each, 0);
  for (const auto& [name, each] : parts.fields) merge(all, *each, 0);
  return all;
}

Cell* Heap::latest(const std::string& name) const {
  const auto found = latest_.find(name);
  return found != latest_.end() ? found->second : nullptr;
}

Value Heap::flattened(const Value& value, bool everywhere, int depth) {
  Value all{value.instants, value.spans};
  if (++steps > kMostSteps || value.is_time() || !value.holds_time() || depth == kDeepestObject) return all;
  if (!everywhere && !value.object->type.empty()) return all;
  for (const Cell* item : value.object->items) all.include(flattened(*item, everywhere, depth + 1));
  for (const auto& [name, cell] : value.object->fields) all.include(flattened(*cell, everywhere, depth + 1));
  return all;
}

}  // namespace kerntime::source
