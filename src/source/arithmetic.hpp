// What operators and libraries do with times, and the record of what became of each read.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "source/flow.hpp"
#include "source/library.hpp"
#include "source/values.hpp"

namespace kerntime::source {

struct Argument {
  Value value;
  Cell* cell = nullptr;  // if it is a variable, a member or an item
  const Node* node = nullptr;
};

// Where the flow is, and how sure it is that the program was there too.
struct Whereabouts {
  Meeting meeting;  // as one made here would be
  bool is_sure = false;
  bool is_astray = false;  // it has passed a read that the program did not make
};

class Arithmetic {
 public:
  Arithmetic(Heap& heap, std::size_t reads) : heap_(heap), fates_(reads, Fate::no_source) {}

  Value sum(const Value& left, const Value& right, bool subtracts, const Whereabouts& at);

  // A call of which there is no source. With `may_subtract`, it may be a function of the user's all the same.
  Value library_call(const std::string& name, const Value& receiver, const std::vector<Argument>& arguments,
                     bool may_subtract, const Whereabouts& at);

  void settle(const Value& value, Fate fate);
  void use(const Value& value);   // its differences are shown or kept, and so are timers
  void test(const Value& value);  // they decide what the program does next, as a limit does

  [[nodiscard]] Fate fate(std::size_t read) const { return fates_[read]; }
  [[nodiscard]] bool has_unused() const { return std::ranges::count(fates_, Fate::unused) != 0; }
  [[nodiscard]] std::vector<Meeting> timers() const;

 private:
  struct Span {
    Meeting meeting;
    bool is_used = false, is_tested = false;
    bool is_shifted = false;  // it is the time past a deadline, or since a start that was moved on
  };

  bool meet(const Value& plus, const Value& minus, const Whereabouts& at, Value& result);
  void add_span(std::uint32_t start, std::uint32_t stop, Meeting meeting, Value& result, bool is_shifted = false);
  std::optional<Value> container_call(Does does, const Value& list, const std::vector<Value>& values, bool is_astray);
  Value put(const Value& into, const std::vector<Argument>& arguments);

  Heap& heap_;
  std::vector<Fate> fates_;
  std::vector<Span> spans_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t> numbers_;
};

}  // namespace kerntime::source
