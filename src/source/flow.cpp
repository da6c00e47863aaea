// How the recorded reads steer the run.
#include <algorithm>

#include "source/interpreter.hpp"

namespace kerntime::source {

Flow Interpreter::run() {
  // Where a loop is not in sight, each of its rounds is a new pass from the top.
  for (std::uint32_t sequence = UINT32_MAX; next_ < reads_.size();) {
    is_repeating_ = std::exchange(sequence, reads_[next_].sequence) == reads_[next_].sequence;
    sequence_ = sequence;
    descend(0, nullptr, {});
  }
  // What was not followed may hold timers. Without lines, the order of reads is then the better guide.
  if (heap_.steps > kMostSteps) {
    const bool any_line = !route(0).empty() && route(0).back().caller->any_line;
    return {any_line ? std::vector<Meeting>() : times_.timers(),
            std::vector(sites_.size(), any_line ? Fate::no_source : Fate::lost)};
  }
  if (times_.has_unused()) run_the_rest();
  return conclude();
}

// A library may call a function that reads no clock, and subtracts what others have stored.
void Interpreter::run_the_rest() {
  is_unsure_ = is_speculating_ = true;
  for (const auto& [path, file] : code_.files) {
    for (const Node* function : file.functions) {
      if (!called_.contains(function) && function->name != function->owner) invoke(*function, {}, nullptr);
    }
  }
}

// Without lines, a function's reads can be told apart only if it made each of those that it has.
const Leg* Interpreter::doubt_in(std::size_t read, std::uint32_t from_caller) const {
  const auto leg = std::ranges::find_if(route(read), [&](const Leg& each) {
    return each.caller->any_line && each.index >= from_caller &&
           (each.calls->empty()
                ? &each == &route(read).back()
                : std::ranges::any_of(*each.calls, [&](const Node* call) { return passed_.contains(call); }));
  });
  return leg != route(read).end() ? &*leg : nullptr;
}

Flow Interpreter::conclude() {
  Flow flow{times_.timers(), std::vector(sites_.size(), Fate::no_source)};
  std::map<std::uint32_t, Fate> doubted;
  std::erase_if(flow.meetings, [&](const Meeting& meeting) {
    const Leg* doubt = doubt_in(meeting.stop, meeting.caller);
    if (doubt == nullptr) doubt = doubt_in(meeting.start, meeting.caller);
    if (doubt == nullptr) return false;
    doubted[reads_[meeting.start].site] = doubted[reads_[meeting.stop].site] = fate_of(*doubt);
    return true;
  });
  for (std::size_t read = 0; read < reads_.size(); ++read) {
    Fate fate = times_.fate(read);
    if (fate != Fate::subtracted && !route(read).empty()) {
      const Leg& last = route(read).back();
      const bool is_guess = !last.reads || guessed_.contains(&last);
      if (is_guess || (fate == Fate::unused && !last.routine->file->is_whole)) fate = Fate::no_source;
      if (fate == Fate::unused && !heap_.awaited.contains(read)) fate = Fate::consumed;
      if (const Leg* doubt = doubt_in(read, last.index); doubt != nullptr && fate != Fate::consumed)
        fate = fate_of(*doubt);
    }
    flow.fates[reads_[read].site] = std::max(flow.fates[reads_[read].site], fate);
  }
  for (const auto& [site, fate] : doubted) flow.fates[site] = fate;
  return flow;
}

// The leg of the next read that is in the current run, if one is.
const Leg* Interpreter::leg_here() const {
  if (next_ == reads_.size() || reads_[next_].sequence != sequence_ || run_.leg >= route(next_).size()) return nullptr;
  const Leg& leg = route(next_)[run_.leg];
  return leg.activation == run_.activation ? &leg : nullptr;
}

bool Interpreter::next_is_in(const Node& node) const {
  const Leg* leg = leg_here();
  const auto holds = [&](std::uint32_t line) { return node.line <= line && line <= node.last_line; };
  if (leg == nullptr) return false;
  if (leg->calls->empty()) return !leg->caller->any_line && holds(leg->caller->line);
  return std::ranges::any_of(*leg->calls, [&](const Node* call) { return holds(call->line); });
}

// Goes into the next read's leg of this number, or takes the read if it has no more. Either way it gets past it.
Value Interpreter::descend(std::size_t number, const Node* node, const Call& call) {
  const std::size_t read = next_;
  Value result;
  if (number < route(read).size()) {
    const Leg& leg = route(read)[number];
    is_astray_ = false;
    result = enter(*leg.routine, call, node, &leg, number);
  } else if (number != 0 && is_interpreters(route(read).back(), node, call)) {
    times_.settle({{{static_cast<std::uint32_t>(read)}}}, Fate::consumed);
  } else if (node != nullptr) {
    result = take_read(*node, call.arguments);
  }
  if (next_ == read) ++next_;
  return result;
}

// Python also reads the clock for itself, under a line that calls none.
bool Interpreter::is_interpreters(const Leg& leg, const Node* node, const Call& call) {
  if (leg.routine->file->grammar != Grammar::python || leg.is_named || leg.caller->any_line || !leg.reads) return false;
  return node == nullptr ||
         !(reads_a_clock(call.callee.key) || (node->parts.size() == 1 && node->parts[0].kind == Kind::name));
}

Value Interpreter::take_read(const Node& node, const std::vector<Argument>& arguments) {
  const Leg& leg = route(next_).back();
  Value value{{{static_cast<std::uint32_t>(next_++)}}};
  times_.settle(value, Fate::unused);
  is_astray_ = is_repeating_ = false;
  const Does does = what_library_does(node.name);
  // A macro or a helper that is not in sight may write to its argument.
  const bool is_guess = !reads_a_clock(node.name) && !arguments.empty() && node.parts[0].kind == Kind::name;
  if (is_guess) guessed_.insert(&leg);
  const std::size_t into = does == Does::read_into_second ? 1 : 0;
  if ((does > Does::read && !is_guess) || (is_guess && arguments.size() == 1)) {
    Cell* cell = into < arguments.size() ? arguments[into].cell : nullptr;
    if (cell != nullptr) heap_.store(*cell, value);
    // time() and Python's clock_gettime() return their value.
    if (node.name == "time" || into >= arguments.size()) return value;
    if (cell == nullptr) times_.settle(value, Fate::lost);
    return cell == nullptr && is_guess ? value : Value();
  }
  return value;
}

// Takes the reads from calls that the code does not spell out, such as those of destructors, up to a line.
void Interpreter::take_implicit(std::uint32_t from, std::uint32_t until) {
  for (const Leg* leg = leg_here(); leg != nullptr && leg->calls->empty(); leg = leg_here()) {
    if (leg->caller->any_line ? until != UINT32_MAX : leg->caller->line < from || leg->caller->line > until) return;
    descend(run_.leg + 1, nullptr, {});
  }
}

// Goes where the next read leads, if that is through this call. A library may call back any number of times.
std::optional<Value> Interpreter::follow_read(const Node& node, const Call& call) {
  std::optional<Value> result;
  for (const Leg* leg = leg_here(); leg != nullptr && std::ranges::count(*leg->calls, &node) != 0; leg = leg_here()) {
    const bool calls_back = leg->caller->through_library && !leg->is_named;
    if (result && !calls_back) break;
    if (!leg->caller->any_line) *leg->calls = {&node};
    result = calls_back && &route(next_).back() != leg ? descend(run_.leg + 1, nullptr, {})
                                                       : descend(run_.leg + 1, &node, call);
  }
  if (result || !routes_.calls.contains(&node) || run_.activation == 0) return result;
  passed_.insert(&node);
  is_astray_ = true;
  return std::nullopt;
}

void Interpreter::run_statement(const Node& statement, std::uint32_t from) {
  const Value value = evaluate(statement);
  // A call whose result is dropped has shown or kept what it was given.
  if (statement.kind == Kind::call && !routes_.calls.contains(&statement)) times_.settle(value, Fate::consumed);
  if (statement.kind == Kind::call) times_.use(value);
  take_implicit(from, statement.last_line);
}

void Interpreter::run_block(const Node& node) {
  for (const Node& statement : node.parts) run_statement(statement, node.line);
  take_implicit(node.line, node.last_line);
}

void Interpreter::run_arm(const Node& node) {
  if (next_is_in(node)) return run_block(node);
  const Setting unsure(is_unsure_, true);
  const Setting astray(is_astray_, is_astray_);
  run_block(node);
}

// One with no read runs twice if it handles times, so that each round can meet the one before.
void Interpreter::run_loop(const Node& node) {
  if (!next_is_in(node)) {
    const std::size_t before = timed_values_;
    run_arm(node);
    if (timed_values_ != before) run_arm(node);
  }
  for (std::size_t before = SIZE_MAX; before != next_ && next_is_in(node);) {
    before = next_;
    is_astray_ = false;
    run_block(node);
  }
}

void Interpreter::run_with(const Node& node) {
  const Value manager = evaluate(node.parts[0]);
  const auto call = [&](const char* method) {
    const Leg* leg = leg_here();
    const bool is_here =
        leg != nullptr &&
        (leg->caller->any_line || (node.line <= leg->caller->line && leg->caller->line <= node.parts[0].last_line));
    const bool resumes = is_here && method[3] == 'x' && run_.leg + 1 < route(next_).size() &&
                         route(next_)[run_.leg + 1].routine->head != nullptr &&
                         route(next_)[run_.leg + 1].routine->head->trait == Trait::generator &&
                         (!leg->caller->any_line || next_is_in(node.parts[0]));
    if (resumes || (is_here && leg->callee == method)) {
      descend(run_.leg + 1, nullptr, {.receiver = resumes ? Value() : manager});
    } else if (manager.object != nullptr && !manager.object->type.empty() && run_.calls_deep < kTimedCalls) {
      for (auto [each, end] = code_.functions.equal_range(method); each != end; ++each) {
        if (each->second->owner == manager.object->type) invoke(*each->second, {.receiver = manager}, nullptr);
      }
    }
  };
  call("__enter__");
  evaluate(node.parts[1]);
  call("__exit__");
}

Whereabouts Interpreter::whereabouts(const Node& node) {
  return {{0, 0, number_of(run_.scope, &node), number_of(run_.call, &node), run_.caller, !is_speculating_},
          is_sure(),
          is_astray_ || is_repeating_};
}

std::uint32_t Interpreter::number_of(const void* first, const void* second) {
  return numbers_.try_emplace({first, second}, numbers_.size()).first->second;
}

Flow follow_clocks(const Code& code, const std::vector<ClockSite>& sites, const std::vector<ClockRead>& reads) {
  return Interpreter(code, sites, reads).run();
}

}  // namespace kerntime::source
