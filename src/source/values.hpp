// The values of the flow, and the variables, objects and containers that hold them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "source/code.hpp"

namespace kerntime::source {

// What one read of a clock gave, in any unit.
struct Instant {
  std::uint32_t read = 0;
  bool negative = false;
  bool shifted = false;                              // something was added to it, as to a deadline
  auto operator<=>(const Instant&) const = default;  // NOLINT(modernize-use-nullptr): the 0 that it is compared to
};

struct Object;

// All that matters of a value. Several instants mean any one of them.
struct Value {
  std::vector<Instant> instants;
  std::vector<std::uint32_t> spans;  // the differences that went into it
  std::string key;                   // a constant, by which it may index a container
  Object* object = nullptr;
  const Node* function = nullptr;
  Object* closure = nullptr;

  [[nodiscard]] bool is_time() const { return !instants.empty() || !spans.empty(); }
  [[nodiscard]] bool holds_time() const;
  void include(const Value& other);  // its instants and spans
};

// A variable, a member or an item.
struct Cell : Value {
  std::string name;  // a member's begins with a dot
  Object* within = nullptr;
  bool is_assigned = false;
  bool is_many = false;  // it stands for every item of a container, so it gathers what is stored in it
};

// Also a container, and a scope.
struct Object {
  std::map<std::string, Cell*> fields;
  std::vector<Cell*> items;
  std::string type;
  Cell* holder = nullptr;   // the first cell that held it
  Object* outer = nullptr;  // of a scope
  bool holds_time = false, is_queue = false;
};

inline bool Value::holds_time() const { return is_time() || (object != nullptr && object->holds_time); }

// The bound on the flow's time and memory.
inline constexpr std::size_t kMostSteps = 2'000'000;

class Heap {
 public:
  explicit Heap(const Code& code) : code_(code) {}

  Object& make(std::string type = "") { return objects_.emplace_back(Object{.type = std::move(type)}); }
  Cell& make_cell(Object* within = nullptr, std::string name = "");
  Value make_list(const std::vector<Value>& items);

  // Copies of the result share the cell's members and items.
  const Value& load(Cell& cell);
  void store(Cell& cell, const Value& value);
  void append(Object& list, const Value& item);

  Cell& field(Object& object, const std::string& name);
  Cell& member(const Value& of, const std::string& name);
  Cell& item(const Value& of, const std::string& key, bool to_write);  // any of them, if the key is empty

  // The cell of this name that last got a time, or null. It stands in for one that was reached by an unknown route.
  [[nodiscard]] Cell* latest(const std::string& name) const;

  [[nodiscard]] std::size_t timed_names() const { return latest_.size(); }

  // The times in a value and in its items, as one value. With `everywhere`, also those in objects of a class.
  Value flattened(const Value& value, bool everywhere, int depth = 0);

  std::set<std::uint32_t> awaited;  // the reads that were stored under a name that some subtraction has
  std::size_t steps = 0;            // how much work has been done, here and by the flow

 private:
  void merge(Cell& into, const Value& value, int depth);
  void note_time_in(Cell& cell);

  const Code& code_;
  std::deque<Cell> cells_;
  std::deque<Object> objects_;
  std::map<std::string, Cell*> latest_;
};

}  // namespace kerntime::source
