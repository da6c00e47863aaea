// The machine behind flow.hpp.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "source/arithmetic.hpp"
#include "source/routes.hpp"

namespace kerntime::source {

inline constexpr int kDeepestEvaluation = 400;
// How deep calls that lead to no read are followed: in any case, on an object that holds a time, and with one in hand.
inline constexpr int kPlainCalls = 2, kMethodCalls = 4, kTimedCalls = 8;
inline constexpr std::size_t kMostOverloads = 4;
// After this many steps under one such call, only those with a time in hand are followed further.
inline constexpr std::size_t kDetourSteps = 2000;

// Sets a variable until the end of the block.
template <class T>
struct Setting {
  Setting(T& of, T value) : variable(of), old(std::exchange(of, std::move(value))) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable = std::move(old); }
  T& variable;
  T old;
};

class Interpreter {
 public:
  Interpreter(const Code& code, const std::vector<ClockSite>& sites, const std::vector<ClockRead>& reads)
      : code_(code), sites_(sites), reads_(reads), routes_(code, sites), heap_(code), times_(heap_, reads.size()) {}

  Flow run();

 private:
  // One run of a function.
  struct Run {
    const Code::File* file = nullptr;
    Object* scope = nullptr;
    Value self, result;
    std::uint32_t activation = 0;  // 0 if it is on no recorded stack
    std::size_t leg = 0;
    int calls_deep = 0;
    bool any_line = false;
    // Of the innermost run that is on a recorded stack.
    std::uint32_t caller = 0;
    const Node* call = nullptr;
  };
  struct Call {
    Value callee, receiver;
    std::vector<Argument> arguments;

    [[nodiscard]] bool is_given_time() const {
      return std::ranges::any_of(arguments, [](const Argument& each) { return each.value.holds_time(); });
    }
  };

  [[nodiscard]] const std::vector<Leg>& route(std::size_t read) const { return routes_.legs[reads_[read].site]; }

  // Their order may still pair them, if the function has an even number.
  static Fate fate_of(const Leg& doubted) { return doubted.calls->size() % 2 == 0 ? Fate::no_source : Fate::lost; }

  Object& globals(const Code::File* file) { return scope_for(nullptr, file, 0, nullptr); }

  [[nodiscard]] bool is_sure() const { return !is_astray_ && !is_unsure_ && !is_repeating_; }

  // In flow.cpp.
  void run_the_rest();
  [[nodiscard]] const Leg* doubt_in(std::size_t read, std::uint32_t from_caller) const;
  Flow conclude();
  [[nodiscard]] const Leg* leg_here() const;
  [[nodiscard]] bool next_is_in(const Node& node) const;
  Value descend(std::size_t number, const Node* node, const Call& call);
  static bool is_interpreters(const Leg& leg, const Node* node, const Call& call);
  Value take_read(const Node& node, const std::vector<Argument>& arguments);
  void take_implicit(std::uint32_t from, std::uint32_t until);
  std::optional<Value> follow_read(const Node& node, const Call& call);
  void run_statement(const Node& statement, std::uint32_t from);
  void run_block(const Node& node);
  void run_arm(const Node& node);
  void run_loop(const Node& node);
  void run_with(const Node& node);
  Whereabouts whereabouts(const Node& node);
  std::uint32_t number_of(const void* first, const void* second);

  // In calls.cpp.
  Object& scope_for(const void* outer, const void* inner, std::uint32_t number, Object* parent);
  Value self_for(const std::string& name, const std::string& owner, const Call& call, const Node* node);
  Value enter(const Routine& routine, const Call& call, const Node* node, const Leg* leg, std::size_t number);
  void bind_parameters(const Node& function, const std::vector<Argument>& arguments, bool is_called);
  Value invoke(const Node& function, const Call& call, const Node* node);
  void add_argument(const Node& node, Call& call);
  Value run_call(const Node& node);
  void fill(Object& object, const std::vector<Argument>& arguments);
  [[nodiscard]] std::vector<const Node*> functions_for(const Node& node, const Call& call) const;
  std::optional<Value> property(const Node& node, const Value& of);
  Value define(const Node& function);

  // In expressions.cpp.
  Cell* find(const Node& node, bool to_read);
  Cell& variable(const std::string& name, Object* scope);
  Cell& or_latest(Cell& cell);
  Value read(const Node& node, Cell& cell);
  void put(Cell& cell, const Value& value);
  void assign(const Node& target, Value value);
  Value run_assignment(const Node& node);
  Value run_sum(const Node& node);
  Value run_list(const Node& node);
  Value mix_of(const Node& node);
  Value evaluate(const Node& node);
  Value dispatch(const Node& node);

  const Code& code_;
  const std::vector<ClockSite>& sites_;
  const std::vector<ClockRead>& reads_;
  Routes routes_;
  Heap heap_;
  Arithmetic times_;

  std::size_t next_ = 0;  // the read that is to be taken next
  std::uint32_t sequence_ = 0;
  Run run_;
  bool is_unsure_ = false;       // in code that may not have run
  bool is_astray_ = false;       // past a return, or past a read that did not happen
  bool is_repeating_ = false;    // on the way back to where the last pass was
  bool is_speculating_ = false;  // in a function that nothing was seen to call
  int depth_ = 0;
  std::size_t timed_values_ = 0, detour_began_ = 0;

  // Scopes last, so that a generator or a later pass finds its variables as they were left.
  std::map<std::tuple<const void*, const void*, std::uint32_t>, Object*> scopes_;
  std::map<std::pair<const void*, const void*>, std::uint32_t> numbers_;
  std::map<const Node*, Object*> closures_;
  std::map<const Node*, Value> closure_selves_;
  std::map<std::string, std::vector<Object*>> instances_;
  std::set<const Node*> called_, passed_;
  std::set<const Leg*> guessed_;
  std::set<std::tuple<const Node*, std::size_t, bool>> timeless_;
};

}  // namespace kerntime::source
