#include "source/flow.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "source/arithmetic.hpp"
#include "source/routes.hpp"

namespace kerntime::source {
namespace {

// About a second's work, and a hundred times what the largest real program that was tried took.
constexpr std::size_t kMostSteps = 3'000'000;
constexpr int kDeepestEvaluation = 400;
// How deep calls that lead to no read are followed: a little way in any case, and further with a time in hand.
constexpr int kPlainCalls = 2, kTimedCalls = 8;
constexpr std::size_t kMostOverloads = 4;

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

  Flow run() {
    // Where a loop is not in sight, each of its rounds is a new pass from the top.
    for (std::uint32_t sequence = UINT32_MAX; next_ < reads_.size();) {
      is_repeating_ = std::exchange(sequence, reads_[next_].sequence) == reads_[next_].sequence;
      sequence_ = sequence;
      descend(0, nullptr, {});
    }
    const bool is_cut_short = heap_.steps > kMostSteps;
    // A library may call a function that reads no clock, and subtracts what others have stored.
    const Setting unsure(is_unsure_, true);
    for (const auto& [path, file] : code_.files) {
      for (const Node* function : file.functions) {
        if (has_unused() && !called_.contains(function) && function->name != function->owner)
          invoke(*function, {}, nullptr);
      }
    }
    return conclude(is_cut_short);
  }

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
  };

  [[nodiscard]] const std::vector<Leg>& route(std::size_t read) const { return routes_.legs[reads_[read].site]; }

  [[nodiscard]] bool has_unused() const {
    for (std::size_t read = 0; read < reads_.size() && heap_.steps < kMostSteps; ++read) {
      if (times_.fate(read) == Fate::unused) return true;
    }
    return false;
  }

  // Without lines, a function's reads can be told apart only if it made each of those that it has.
  [[nodiscard]] const Leg* doubt_in(std::size_t read, std::uint32_t from_caller) const {
    const auto leg = std::ranges::find_if(route(read), [&](const Leg& each) {
      return each.caller->any_line && each.index >= from_caller &&
             (each.calls->empty()
                  ? &each == &route(read).back()
                  : std::ranges::any_of(*each.calls, [&](const Node* call) { return passed_.contains(call); }));
    });
    return leg != route(read).end() ? &*leg : nullptr;
  }

  // Their order may still pair them, if the function has an even number.
  static Fate fate_of(const Leg& doubted) { return doubted.calls->size() % 2 == 0 ? Fate::no_source : Fate::lost; }

  Flow conclude(bool is_cut_short) {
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
        if (const Leg* doubt = doubt_in(read, last.index); doubt != nullptr && fate != Fate::consumed)
          fate = fate_of(*doubt);
        if (is_cut_short) fate = Fate::lost;
      }
      flow.fates[reads_[read].site] = std::max(flow.fates[reads_[read].site], fate);
    }
    for (const auto& [site, fate] : doubted) flow.fates[site] = fate;
    return flow;
  }

  // The leg of the next read that is in the current run, if one is.
  [[nodiscard]] const Leg* leg_here() const {
    if (next_ == reads_.size() || reads_[next_].sequence != sequence_ || run_.leg >= route(next_).size())
      return nullptr;
    const Leg& leg = route(next_)[run_.leg];
    return leg.activation == run_.activation ? &leg : nullptr;
  }

  [[nodiscard]] bool next_is_in(const Node& node) const {
    const Leg* leg = leg_here();
    const auto holds = [&](std::uint32_t line) { return node.line <= line && line <= node.last_line; };
    if (leg == nullptr) return false;
    if (leg->calls->empty()) return !leg->caller->any_line && holds(leg->caller->line);
    return std::ranges::any_of(*leg->calls, [&](const Node* call) { return holds(call->line); });
  }

  // Goes into the next read's leg of this number, or takes the read if it has no more. Either way it gets past it.
  Value descend(std::size_t number, const Node* node, Call call) {
    const std::size_t read = next_;
    Value result;
    if (number < route(read).size()) {
      const Leg& leg = route(read)[number];
      is_astray_ = false;
      result = enter(*leg.routine, std::move(call), node, &leg, number);
    } else if (number != 0 && is_interpreters(route(read).back(), node, call)) {
      times_.settle({{{static_cast<std::uint32_t>(read)}}}, Fate::consumed);
    } else if (node != nullptr) {
      result = take_read(*node, call.arguments);
    }
    if (next_ == read) ++next_;
    return result;
  }

  // Python also reads the clock for itself, under a line that calls none.
  static bool is_interpreters(const Leg& leg, const Node* node, const Call& call) {
    if (leg.routine->file->grammar != Grammar::python || leg.is_named || leg.caller->any_line || !leg.reads)
      return false;
    return node == nullptr ||
           !(reads_a_clock(call.callee.key) || (node->parts.size() == 1 && node->parts[0].kind == Kind::name));
  }

  Value take_read(const Node& node, const std::vector<Argument>& arguments) {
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
      if (into < arguments.size() && arguments[into].cell != nullptr) {
        heap_.store(*arguments[into].cell, value);
        if (!node.name.starts_with("time") || node.name == "timespec_get") return {};
      }
    }
    return value;
  }

  // Takes the reads from calls that the code does not spell out, such as those of destructors, up to a line.
  void take_implicit(std::uint32_t from, std::uint32_t until) {
    for (const Leg* leg = leg_here(); leg != nullptr && leg->calls->empty(); leg = leg_here()) {
      if (leg->caller->any_line ? until != UINT32_MAX : leg->caller->line < from || leg->caller->line > until) return;
      descend(run_.leg + 1, nullptr, {});
    }
  }

  Object& scope_for(const void* outer, const void* inner, std::uint32_t number, Object* parent) {
    Object*& scope = scopes_[{outer, inner, number}];
    if (scope == nullptr) scope = &heap_.make();
    scope->outer = parent;
    return *scope;
  }
  Object& globals(const Code::File* file) { return scope_for(nullptr, file, 0, nullptr); }

  // The object that a method works on. One that a library calls gets the latest of its class.
  Value self_for(const std::string& name, const std::string& owner, const Call& call, const Node* node) {
    const bool is_explicit = node != nullptr && node->name == "__init__";
    if (owner.empty()) return call.receiver.object != nullptr ? call.receiver : node != nullptr ? run_.self : Value();
    std::vector<Object*>& objects = instances_[owner];
    const bool on_self = node != nullptr && node->name == name && node->parts[0].kind == Kind::name && name != owner;
    if (is_explicit || (on_self && run_.self.object != nullptr)) return run_.self;
    if (name != owner && call.receiver.object != nullptr) return call.receiver;
    if (name == owner || objects.empty()) objects.push_back(&heap_.make(owner));
    Value self{.object = objects.back()};
    if (name.starts_with('~') && objects.size() > 1) objects.pop_back();
    return self;
  }

  Value enter(const Routine& routine, Call call, const Node* node, const Leg* leg, std::size_t number) {
    const Node* head = routine.head;
    const std::string& name =
        head != nullptr && (leg == nullptr || !head->owner.empty()) ? head->name : leg->caller->function;
    const std::string& owner =
        head != nullptr && (leg == nullptr || !head->owner.empty()) ? head->owner : leg->caller->owner;
    const auto defined = closures_.find(head);
    Object* outer = head != nullptr && call.callee.function == head ? call.callee.closure
                    : defined != closures_.end()                    ? defined->second
                                                                    : &globals(routine.file);
    Run run{routine.file, nullptr, self_for(name, owner, call, node)};
    run.scope = routine.is_file  ? &globals(routine.file)
                : leg != nullptr ? &scope_for(nullptr, nullptr, leg->activation, outer)
                                 : &scope_for(node, head, static_cast<std::uint32_t>(number), outer);
    if (name == kLambda && owner.empty() && closure_selves_.contains(head)) run.self = closure_selves_[head];
    run.activation = leg != nullptr ? leg->activation : 0;
    run.leg = number;
    run.any_line = leg != nullptr && leg->caller->any_line;
    run.calls_deep = leg != nullptr ? 0 : run_.calls_deep + 1;
    run.caller = leg != nullptr ? leg->index : run_.caller;
    run.call = leg != nullptr ? nullptr : run_.call != nullptr ? run_.call : node;
    const Setting entered(run_, std::move(run));
    const Setting unsure(is_unsure_, is_unsure_ && leg == nullptr);
    called_.insert(head);
    if (head != nullptr) bind_parameters(*head, call.arguments, node != nullptr);
    is_astray_ |= head != nullptr && head->trait == Trait::generator;
    for (const Node* statement : routine.statements) run_statement(*statement, 0);
    take_implicit(0, UINT32_MAX);
    return !owner.empty() && name == owner ? run_.self : run_.result;
  }

  void bind_parameters(const Node& function, const std::vector<Argument>& arguments, bool is_called) {
    const std::vector<Node>& parameters = function.parts[0].parts;
    for (std::size_t at = 0; at < parameters.size() && function.trait != Trait::is_class; ++at) {
      const Node& parameter = parameters[at].parts[0];
      auto given = std::ranges::find_if(arguments, [&](const Argument& each) {
        return each.node->kind == Kind::keyword && each.node->name == parameter.name;
      });
      if (given == arguments.end() && at < arguments.size() && arguments[at].node->kind != Kind::keyword)
        given = arguments.begin() + static_cast<std::ptrdiff_t>(at);
      if (given == arguments.end()) {
        if (!run_.scope->fields.contains(parameter.name) || is_called)
          heap_.store(heap_.field(*run_.scope, parameter.name), {});
      } else if (parameter.trait == Trait::reference && given->cell != nullptr) {
        run_.scope->fields[parameter.name] = given->cell;
      } else {
        heap_.store(*(run_.scope->fields[parameter.name] = &heap_.make_cell(run_.scope, parameter.name)), given->value);
      }
    }
  }

  // Runs a function that leads to no read.
  Value invoke(const Node& function, Call call, const Node* node) {
    const Setting astray(is_astray_, is_astray_);
    const Routine routine{code_.file_of.at(&function), &function, {&function.parts[1]}};
    return enter(routine, std::move(call), node, nullptr, number_of(run_.scope, nullptr));
  }

  std::uint32_t number_of(const void* first, const void* second) {
    return numbers_.try_emplace({first, second}, numbers_.size()).first->second;
  }

  Whereabouts whereabouts(const Node& node) {
    return {{0, 0, number_of(run_.scope, &node), number_of(run_.call, &node), run_.caller},
            is_sure(),
            is_astray_ || is_repeating_};
  }
  [[nodiscard]] bool is_sure() const { return !is_astray_ && !is_unsure_ && !is_repeating_; }

  // Goes where the next read leads, if that is through this call. A library may call back any number of times.
  std::optional<Value> follow_read(const Node& node, const Call& call) {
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

  Value run_call(const Node& node) {
    const Node& callee = node.parts[0];
    Call call;
    if (callee.kind == Kind::member) call.receiver = evaluate(callee.parts[0]);
    call.callee = callee.kind == Kind::member ? Value(heap_.member(call.receiver, callee.name)) : evaluate(callee);
    bool is_timed = call.receiver.holds_time() || (callee.kind == Kind::name && run_.self.holds_time());
    for (const Node& part : std::span(node.parts).subspan(1)) {
      Cell* cell = find(part.kind == Kind::keyword ? part.parts[0] : part, true);
      if (cell != nullptr && !cell->holds_time() && !reads_a_clock(node.name) && part.kind != Kind::index)
        cell = &or_latest(*cell);
      call.arguments.push_back(
          {cell != nullptr ? read(part.kind == Kind::keyword ? part.parts[0] : part, *cell) : evaluate(part), cell,
           &part});
      is_timed |= call.arguments.back().value.holds_time();
      if (part.kind == Kind::compare) times_.use(call.arguments.back().value);  // an assertion of any name
    }
    if (std::optional<Value> result = follow_read(node, call)) return *result;

    const std::vector<const Node*> functions = functions_for(node, call);
    if (functions.empty()) {
      is_astray_ |= reads_a_clock(node.name);
      const bool may_be_users = callee.kind != Kind::member && run_.file->grammar == Grammar::cpp;
      return times_.library_call(node.name, call.receiver, call.arguments, may_be_users, whereabouts(node));
    }
    Value result;
    for (const Node* function : functions) {
      if (run_.calls_deep >= (is_timed ? kTimedCalls : kPlainCalls)) break;
      const Value one = invoke(*function, call, &node);
      function->name == function->owner || !result.holds_time() ? void(result = one) : result.include(one);
      if (function->trait == Trait::is_class && functions.size() == 1) fill(*one.object, call.arguments);
    }
    return result;
  }

  // Makes an object from the values of its members.
  void fill(Object& object, const std::vector<Argument>& arguments) {
    if (arguments.size() == 1 && arguments[0].node->kind == Kind::list && run_.file->grammar == Grammar::cpp) {
      object.items = arguments[0].value.object->items;
      for (const auto& [name, cell] : arguments[0].value.object->fields) heap_.store(heap_.field(object, name), *cell);
      object.holds_time |= arguments[0].value.holds_time();
      return;
    }
    for (const Argument& each : arguments) {
      each.node->kind == Kind::keyword ? heap_.store(heap_.field(object, '.' + each.node->name), each.value)
                                       : heap_.append(object, each.value);
    }
  }

  // The user's functions that a call may mean.
  [[nodiscard]] std::vector<const Node*> functions_for(const Node& node, const Call& call) const {
    if (call.callee.function != nullptr && call.callee.function->name == kLambda) return {call.callee.function};
    const std::string& name = call.callee.function != nullptr ? call.callee.function->name : node.name;
    const std::string type = call.receiver.object != nullptr ? call.receiver.object->type : "";
    const bool is_method = node.kind == Kind::member || node.parts[0].kind == Kind::member;
    if (is_method && (call.receiver.is_time() || (type.empty() && what_library_does(name) != Does::unknown))) return {};
    std::vector<const Node*> found;
    code_.stands_for(name, [&](const std::string& meaning) {
      for (auto [each, end] = code_.functions.equal_range(meaning); each != end && found.size() < 64; ++each) {
        if (code_.file_of.at(each->second)->grammar == run_.file->grammar) found.push_back(each->second);
      }
      return !found.empty() || is_method;
    });
    const auto prefer = [&](const auto& holds) {
      if (std::ranges::any_of(found, holds)) std::erase_if(found, std::not_fn(holds));
    };
    prefer([&](const Node* each) { return each->owner == type; });
    prefer([&](const Node* each) { return each->trait != Trait::is_class; });
    prefer([&](const Node* each) { return code_.file_of.at(each) == run_.file; });
    found.resize(std::min(found.size(), kMostOverloads));
    return found;
  }

  // The cell that a node names, or null if it is no variable, member or item.
  Cell* find(const Node& node, bool to_read) {
    if (node.kind == Kind::declare && node.trait == Trait::is_static)
      return run_.scope->fields[node.name] = &heap_.field(scope_for(&node, nullptr, 0, nullptr), node.name);
    if (node.kind == Kind::declare) return &heap_.field(*run_.scope, node.name);
    if (node.kind == Kind::name && node.name != kSelf) return &variable(node.name, run_.scope);
    if (node.kind != Kind::member && node.kind != Kind::index) return nullptr;
    const Value of = evaluate(node.parts[0]);
    const std::string key = node.kind == Kind::index ? evaluate(node.parts[1]).key : "";
    std::optional<Value> made;
    // The parts of a time are that time, but getrusage also tells of other things.
    if (of.is_time() && to_read)
      made = node.name.starts_with("ru_") && !node.name.ends_with("time") ? (times_.settle(of, Fate::consumed), Value())
                                                                          : Value{of.instants, of.spans};
    if (node.kind == Kind::member && to_read && !made) made = property(node, of);
    if (!made) return node.kind == Kind::index ? &heap_.item(of, key, !to_read) : &heap_.member(of, node.name);
    Cell& cell = heap_.make_cell();
    heap_.store(cell, *made);
    return &cell;
  }

  std::optional<Value> property(const Node& node, const Value& of) {
    if (std::optional<Value> result = follow_read(node, {.receiver = of})) return result;
    const auto found = code_.functions.find(node.name);
    if (found == code_.functions.end() || found->second->trait != Trait::property || run_.calls_deep >= kTimedCalls ||
        !of.holds_time() || heap_.member(of, node.name).is_assigned) {
      return std::nullopt;
    }
    return invoke(*found->second, {.receiver = of}, &node);
  }

  Cell& variable(const std::string& name, Object* scope) {
    for (int depth = 0; scope != nullptr && depth < kDeepestEvaluation; scope = scope->outer, ++depth) {
      if (const auto found = scope->fields.find(name);
          found != scope->fields.end() &&
          (found->second->is_assigned || found->second->holds_time() || scope->outer != nullptr))
        return *found->second;
    }
    const bool is_member = run_.self.object != nullptr && run_.file->grammar == Grammar::cpp;
    return is_member ? heap_.member(run_.self, name) : heap_.field(globals(run_.file), name);
  }

  // A member or a global that has no time may be another name for one that has. Two objects of one class are two.
  Cell& or_latest(Cell& cell) {
    const bool is_member = cell.name.starts_with('.');
    if (cell.holds_time() || cell.name.empty() || (!is_member && cell.is_assigned)) return cell;
    for (const std::string& name : {cell.name, is_member ? cell.name.substr(1) : '.' + cell.name}) {
      Cell* other = heap_.latest(name);
      if (other == nullptr || !other->holds_time() || other->within == cell.within) continue;
      const bool is_local = other->within->outer != nullptr && other->within->type.empty();
      if (is_local ? !is_member && !run_.file->is_whole
                   : cell.within->type.empty() || cell.within->type != other->within->type)
        return *other;
    }
    return cell;
  }

  Value read(const Node& node, Cell& cell) {
    Value value = heap_.load(node.kind == Kind::index ? cell : or_latest(cell));
    if (!cell.is_assigned) value.key = node.name;  // such as an enumerator, or a library's function
    return value;
  }

  // Code that may not have run leaves a time where it is.
  void put(Cell& cell, const Value& value) {
    if (value.holds_time() || !cell.holds_time() || is_sure()) heap_.store(cell, value);
  }

  void assign(const Node& target, Value value) {
    for (std::size_t at = 0; target.kind == Kind::list && at < target.parts.size(); ++at)
      assign(target.parts[at], value.is_time() ? value : heap_.load(heap_.item(value, std::to_string(at), false)));
    if (value.key.find_first_not_of("-0123456789") == std::string::npos) value.key.clear();  // it may be a counter
    Cell* cell = find(target, false);
    if (cell != nullptr && (target.trait != Trait::is_static || !cell->is_assigned || value.holds_time()))
      put(*cell, value);
  }

  Value run_assignment(const Node& node) {
    const Node& target = node.parts[0];
    if (Cell* same = target.trait == Trait::reference ? find(node.parts[1], true) : nullptr)
      return heap_.load(*(run_.scope->fields[target.name] = same));
    Value value = evaluate(node.parts[1]);
    if (node.name == "+=" || node.name == "-=") {
      value = times_.sum(evaluate(target), value, node.name == "-=", whereabouts(node));
    } else if (node.name != "=") {
      value.include(evaluate(target));
    }
    assign(target, value);
    return value;
  }

  Value run_sum(const Node& node) {
    const Value left = evaluate(node.parts[0]);
    const Value right = evaluate(node.parts[1]);
    const Kind other = node.parts[1].kind;
    if (node.kind == Kind::subtract && !right.holds_time() &&
        (other == Kind::name || other == Kind::member || other == Kind::index))
      times_.settle(left, Fate::lost);
    // Without lines, the read that was passed over may be the one that the program made.
    if (node.kind == Kind::subtract && run_.any_line && is_astray_) times_.settle(right, Fate::lost);
    if (!left.holds_time() && !right.holds_time()) return {};
    return times_.sum(left, right, node.kind == Kind::subtract, whereabouts(node));
  }

  void run_statement(const Node& statement, std::uint32_t from) {
    const Value value = evaluate(statement);
    // A call whose result is dropped has shown or kept what it was given.
    if (statement.kind == Kind::call && !routes_.calls.contains(&statement)) times_.settle(value, Fate::consumed);
    if (statement.kind == Kind::call) times_.use(value);
    take_implicit(from, statement.last_line);
  }

  void run_block(const Node& node) {
    for (const Node& statement : node.parts) run_statement(statement, node.line);
    take_implicit(node.line, node.last_line);
  }

  void run_arm(const Node& node) {
    if (next_is_in(node)) return run_block(node);
    const Setting unsure(is_unsure_, true);
    const Setting astray(is_astray_, is_astray_);
    run_block(node);
  }

  // One with no read runs twice if it handles times, so that each round can meet the one before.
  void run_loop(const Node& node) {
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

  void run_with(const Node& node) {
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

  Value run_list(const Node& node) {
    Object& list = heap_.make();
    for (std::size_t before = SIZE_MAX;
         before == SIZE_MAX || (node.kind == Kind::comprehension && before != next_ && next_is_in(node));) {
      before = next_;
      for (const Node& part : node.parts) {
        const Value value = evaluate(part);
        if (node.kind == Kind::comprehension && &part != &node.parts.back()) continue;
        const bool is_keyed = part.kind == Kind::keyword && node.kind == Kind::list;
        if (is_keyed) heap_.store(heap_.field(list, '.' + part.name), value);
        if (!is_keyed) heap_.append(list, value);
      }
    }
    return {.object = &list};
  }

  Value mix_of(const Node& node) {
    Value all;
    for (const Node& part : node.parts) {
      const Value value = evaluate(part);
      if (!all.holds_time() && value.object != nullptr) all.object = value.object;
      all.include(value);
      if (node.parts.size() == 1) all = value;
    }
    return all;
  }

  Value evaluate(const Node& node) {
    if (++heap_.steps > kMostSteps || depth_ >= kDeepestEvaluation) return {};
    const Setting deeper(depth_, depth_ + 1);
    Value value = node.kind == Kind::name && node.name == kSelf ? run_.self : dispatch(node);
    timed_values_ += value.instants.empty() ? 0 : 1;
    return value;
  }

  Value dispatch(const Node& node) {
    switch (node.kind) {
      case Kind::mix:
      case Kind::keyword: return mix_of(node);
      case Kind::number: return {.key = node.name};
      case Kind::name:
      case Kind::declare:
      case Kind::member:
      case Kind::index: return read(node, *find(node, true));
      case Kind::call: return run_call(node);
      case Kind::list:
      case Kind::comprehension: return run_list(node);
      case Kind::element: return heap_.load(heap_.item(evaluate(node.parts[0]), "", false));
      case Kind::add:
      case Kind::subtract: return run_sum(node);
      case Kind::assign: return run_assignment(node);
      case Kind::text:
      case Kind::compare:
      case Kind::output: {
        const Value all = heap_.flattened(mix_of(node), false);
        times_.settle(all, Fate::consumed);
        if (node.kind != Kind::compare) times_.use(all);
        return {.spans = all.spans, .key = node.parts.size() <= 3 && node.kind == Kind::text ? node.name : ""};
      }
      case Kind::function:
        if (node.parts.size() > 2) evaluate(node.parts[2]);
        closure_selves_[&node] = run_.self;
        if (run_.file->grammar == Grammar::python && node.name != kLambda && node.owner.empty())
          heap_.store(heap_.field(*run_.scope, node.name), {.function = &node, .closure = run_.scope});
        return {.function = &node, .closure = closures_[&node] = run_.scope};
      case Kind::give: {
        const Value value = mix_of(node);
        run_.result.holds_time() || (run_.result.object != nullptr && !value.holds_time()) ? run_.result.include(value)
                                                                                           : void(run_.result = value);
        is_astray_ = true;
        break;
      }
      case Kind::outer: run_.scope->fields[node.name] = &variable(node.name, run_.scope->outer); break;
      case Kind::test: times_.test(mix_of(node)); break;
      case Kind::block: run_block(node); break;
      case Kind::scope: {
        const Setting inner(run_.scope, &scope_for(run_.scope, &node, 0, run_.scope));
        run_block(node);
        break;
      }
      case Kind::arm: run_arm(node); break;
      case Kind::loop: run_loop(node); break;
      case Kind::with: run_with(node); break;
    }
    return {};
  }

  const Code& code_;
  const std::vector<ClockSite>& sites_;
  const std::vector<ClockRead>& reads_;
  Routes routes_;
  Heap heap_;
  Arithmetic times_;

  std::size_t next_ = 0;  // the read that is to be taken next
  std::uint32_t sequence_ = 0;
  Run run_;
  bool is_unsure_ = false;     // in code that may not have run
  bool is_astray_ = false;     // past a return, or past a read that did not happen
  bool is_repeating_ = false;  // on the way back to where the last pass was
  int depth_ = 0;
  std::size_t timed_values_ = 0;

  // Scopes last, so that a generator or a later pass finds its variables as they were left.
  std::map<std::tuple<const void*, const void*, std::uint32_t>, Object*> scopes_;
  std::map<std::pair<const void*, const void*>, std::uint32_t> numbers_;
  std::map<const Node*, Object*> closures_;
  std::map<const Node*, Value> closure_selves_;
  std::map<std::string, std::vector<Object*>> instances_;
  std::set<const Node*> called_, passed_;
  std::set<const Leg*> guessed_;
};

}  // namespace

Flow follow_clocks(const Code& code, const std::vector<ClockSite>& sites, const std::vector<ClockRead>& reads) {
  return Interpreter(code, sites, reads).run();
}

}  // namespace kerntime::source
