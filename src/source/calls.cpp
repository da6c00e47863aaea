// Calls of functions, whether or not they lead to a read.
#include <algorithm>
#include <span>

#include "source/interpreter.hpp"

namespace kerntime::source {

Object& Interpreter::scope_for(const void* outer, const void* inner, std::uint32_t number, Object* parent) {
  Object*& scope = scopes_[{outer, inner, number}];
  if (scope == nullptr) scope = &heap_.make();
  scope->outer = parent;
  return *scope;
}

// The object that a method works on. One that a library calls gets the latest of its class.
Value Interpreter::self_for(const std::string& name, const std::string& owner, const Call& call, const Node* node) {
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

Value Interpreter::enter(const Routine& routine, const Call& call, const Node* node, const Leg* leg,
                         std::size_t number) {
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

void Interpreter::bind_parameters(const Node& function, const std::vector<Argument>& arguments, bool is_called) {
  const std::vector<Node>& parameters = function.parts[0].parts;
  for (std::size_t at = 0; at < parameters.size() && parameters[at].kind == Kind::assign; ++at) {
    const Node& parameter = parameters[at].parts[0];
    auto given = std::ranges::find_if(arguments, [&](const Argument& each) {
      return each.node->kind == Kind::keyword && each.node->name == parameter.name;
    });
    if (given == arguments.end() && at < arguments.size() && arguments[at].node->kind != Kind::keyword)
      given = arguments.begin() + static_cast<std::ptrdiff_t>(at);
    if (parameter.trait == Trait::spread) {
      Object& rest = heap_.make();
      for (const Argument& each : std::span(arguments).subspan(std::min(at, arguments.size())))
        heap_.append(rest, each.value);
      heap_.store(heap_.field(*run_.scope, parameter.name), {.object = &rest});
    } else if (given == arguments.end()) {
      if (!run_.scope->fields.contains(parameter.name) || is_called)
        heap_.store(heap_.field(*run_.scope, parameter.name),
                    heap_.field(scope_for(&function, nullptr, 0, nullptr), parameter.name));
    } else if (parameter.trait == Trait::reference && given->cell != nullptr) {
      run_.scope->fields[parameter.name] = given->cell;
    } else {
      heap_.store(*(run_.scope->fields[parameter.name] = &heap_.make_cell(run_.scope, parameter.name)), given->value);
    }
  }
}

// Runs a function that leads to no read.
Value Interpreter::invoke(const Node& function, const Call& call, const Node* node) {
  const Setting astray(is_astray_, is_astray_);
  // Most functions never see a time. One that saw none is not run again until some new name holds one.
  const std::tuple key(&function, heap_.timed_names(), call.receiver.holds_time());
  if (!call.is_given_time() && timeless_.contains(key)) return {};
  const std::size_t before = timed_values_;
  const Routine routine{code_.file_of.at(&function), &function, {&function.parts[1]}};
  Value result = enter(routine, call, node, nullptr, number_of(run_.scope, nullptr));
  const bool makes_object = result.function != nullptr || (result.object != nullptr && !result.object->type.empty());
  if (timed_values_ == before && !makes_object && !result.holds_time()) timeless_.insert(key);
  return result;
}

void Interpreter::add_argument(const Node& node, Call& call) {
  const Node& given = node.kind == Kind::keyword ? node.parts[0] : node;
  Cell* cell = find(given, true);
  Value value = cell != nullptr ? read(given, *cell) : evaluate(given);
  timed_values_ += value.holds_time() && cell != nullptr && given.name != "self" ? 1 : 0;
  if (node.kind == Kind::compare) times_.use(value);  // an assertion, of any name
  if (node.trait != Trait::spread || !value.holds_time() || value.is_time())
    return call.arguments.push_back({std::move(value), cell, &node});
  for (const Cell* item : value.object->items) call.arguments.push_back({*item, nullptr, &node});
}

Value Interpreter::run_call(const Node& node) {
  const Node& callee = node.parts[0];
  Call call;
  if (callee.kind == Kind::member) call.receiver = evaluate(callee.parts[0]);
  call.callee = callee.kind == Kind::member ? Value(heap_.member(call.receiver, callee.name)) : evaluate(callee);
  for (const Node& part : std::span(node.parts).subspan(1)) add_argument(part, call);
  if (std::optional<Value> result = follow_read(node, call)) return *result;

  const std::vector<const Node*> functions = functions_for(node, call);
  if (functions.empty()) {
    is_astray_ |= reads_a_clock(node.name);
    const bool may_be_users = callee.kind != Kind::member && run_.file->grammar == Grammar::cpp;
    return times_.library_call(node.name, call.receiver, call.arguments, may_be_users, whereabouts(node));
  }
  if (run_.calls_deep == 0) detour_began_ = heap_.steps;
  const bool has_steps = heap_.steps - detour_began_ < (heap_.steps < kMostSteps / 2 ? kDetourSteps : 1);
  const bool on_timed = (callee.kind == Kind::name ? run_.self : call.receiver).holds_time();
  if (run_.calls_deep >= (call.is_given_time() ? kTimedCalls : !has_steps ? 0 : on_timed ? kMethodCalls : kPlainCalls))
    return {};
  Value result;
  for (const Node* function : functions) {
    const Value one = invoke(*function, call, &node);
    function->name == function->owner || !result.holds_time() ? void(result = one) : result.include(one);
    if (function->trait == Trait::is_class && functions.size() == 1 && one.object != nullptr)
      fill(*one.object, call.arguments);
  }
  return result;
}

// Makes an object from the values of its members.
void Interpreter::fill(Object& object, const std::vector<Argument>& arguments) {
  if (arguments.size() == 1 && arguments[0].node->kind == Kind::list && arguments[0].value.object != nullptr &&
      run_.file->grammar == Grammar::cpp) {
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
std::vector<const Node*> Interpreter::functions_for(const Node& node, const Call& call) const {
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
  // A bare name is no method in Python, and in C++ `std::max` is not some class's `max`.
  if (!is_method && (run_.file->grammar == Grammar::python || what_library_does(name) == Does::keep) &&
      call.callee.function == nullptr)
    std::erase_if(found, [](const Node* each) { return !each->owner.empty() && each->owner != each->name; });
  const auto prefer = [&](const auto& holds) {
    if (std::ranges::any_of(found, holds)) std::erase_if(found, std::not_fn(holds));
  };
  prefer([&](const Node* each) { return each->owner == type; });
  prefer([&](const Node* each) { return each->trait != Trait::is_class; });
  prefer([&](const Node* each) { return code_.file_of.at(each) == run_.file; });
  found.resize(std::min(found.size(), kMostOverloads));
  return found;
}

std::optional<Value> Interpreter::property(const Node& node, const Value& of) {
  if (std::optional<Value> result = follow_read(node, {.receiver = of})) return result;
  const auto found = code_.functions.find(node.name);
  if (found == code_.functions.end() || found->second->trait != Trait::property || run_.calls_deep >= kTimedCalls ||
      !of.holds_time() || heap_.member(of, node.name).is_assigned) {
    return std::nullopt;
  }
  return invoke(*found->second, {.receiver = of}, &node);
}

// Its captures and its parameters' defaults are evaluated now.
Value Interpreter::define(const Node& function) {
  if (function.parts.size() > 2) evaluate(function.parts[2]);
  for (const Node& parameter : function.parts[0].parts) {
    if (parameter.kind == Kind::assign)
      put(heap_.field(scope_for(&function, nullptr, 0, nullptr), parameter.parts[0].name),
          evaluate(parameter.parts[1]));
  }
  closure_selves_[&function] = run_.self;
  Value value{.function = &function, .closure = closures_[&function] = run_.scope};
  if (run_.file->grammar == Grammar::python && function.name != kLambda && function.owner.empty())
    heap_.store(heap_.field(*run_.scope, function.name), value);
  return value;
}

}  // namespace kerntime::source
