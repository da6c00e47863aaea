#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace kerntime {

// The index of a row in the table of `Row`s, or none. None sorts after every row.
template <class Row>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}

  [[nodiscard]] constexpr std::uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kNone; }
  [[nodiscard]] constexpr Id next() const { return Id(index_ + 1); }
  constexpr auto operator<=>(const Id&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to

 private:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t index_ = kNone;
};

// A flat array indexed by the ids of `Key` rows.
template <class Key, class Value = Key>
class Table : public std::vector<Value> {
  using Base = std::vector<Value>;

 public:
  using Base::Base;

  decltype(auto) operator[](Id<Key> id) { return Base::operator[](id.index()); }
  decltype(auto) operator[](Id<Key> id) const { return Base::operator[](id.index()); }

  Id<Key> add(Value value) {
    this->push_back(std::move(value));
    return Id<Key>(this->size() - 1);
  }

  [[nodiscard]] Id<Key> end_id() const { return Id<Key>(this->size()); }
};

// The ids from `first` up to, but without, `last`, for a range-based loop.
template <class Row>
class IdRange {
 public:
  struct Iterator {
    Id<Row> id;
    Id<Row> operator*() const { return id; }
    void operator++() { id = id.next(); }
    bool operator!=(const Iterator& end) const { return id < end.id; }
  };

  IdRange(Id<Row> first, Id<Row> last) : first_(first), last_(last) {}
  [[nodiscard]] Iterator begin() const { return {first_}; }
  [[nodiscard]] Iterator end() const { return {last_}; }

 private:
  Id<Row> first_, last_;
};

template <class Key, class Value>
IdRange<Key> ids(const Table<Key, Value>& table) {
  return {Id<Key>(0), table.end_id()};
}

template <class Row>
IdRange<Row> between(Id<Row> after, Id<Row> before) {
  return {after.next(), before};
}

}  // namespace kerntime

template <class Row>
struct std::hash<kerntime::Id<Row>> {
  std::size_t operator()(kerntime::Id<Row> id) const noexcept { return id.index(); }
};
