// Variables and expressions.
#include <algorithm>

#include "source/interpreter.hpp"

namespace kerntime::source {

// The cell that a node names, or null if it is no variable, member or item.
Cell* Interpreter::find(const Node& node, bool to_read) {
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

Cell& Interpreter::variable(const std::string& name, Object* scope) {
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
Cell& Interpreter::or_latest(Cell& cell) {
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

Value Interpreter::read(const Node& node, Cell& cell) {
  Value value = heap_.load(node.kind == Kind::index ? cell : or_latest(cell));
  if (!cell.is_assigned) value.key = node.name;  // such as an enumerator, or a library's function
  return value;
}

// Code that may not have run leaves a time where it is.
void Interpreter::put(Cell& cell, const Value& value) {
  if (value.holds_time() || !cell.holds_time() || is_sure()) heap_.store(cell, value);
}

void Interpreter::assign(const Node& target, Value value) {
  for (std::size_t at = 0; target.kind == Kind::list && at < target.parts.size(); ++at)
    assign(target.parts[at], value.is_time() ? value : heap_.load(heap_.item(value, std::to_string(at), false)));
  if (value.key.find_first_not_of("-0123456789") == std::string::npos) value.key.clear();  // it may be a counter
  Cell* cell = find(target, false);
  if (cell != nullptr && (target.trait != Trait::is_static || !cell->is_assigned || value.holds_time()))
    put(*cell, value);
}

Value Interpreter::run_assignment(const Node& node) {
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

Value Interpreter::run_sum(const Node& node) {
  const Value left = evaluate(node.parts[0]);
  const Value right = evaluate(node.parts[1]);
  // A constant is no time, and nor is a library's result, such as a file's date. Anything else may be.
  const Node& other = node.parts[1];
  const bool is_kept = other.kind == Kind::call
                           ? what_library_does(other.name) >= Does::keep || code_.functions.contains(other.name)
                           : other.kind == Kind::name || other.kind == Kind::member || other.kind == Kind::index;
  if (node.kind == Kind::subtract && is_kept && !right.holds_time()) times_.settle(left, Fate::lost);
  // Without lines, the read that was passed over may be the one that the program made.
  if (node.kind == Kind::subtract && run_.any_line && is_astray_) times_.settle(right, Fate::lost);
  if (!left.holds_time() && !right.holds_time()) return {};
  return times_.sum(left, right, node.kind == Kind::subtract, whereabouts(node));
}

Value Interpreter::run_list(const Node& node) {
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

Value Interpreter::mix_of(const Node& node) {
  Value all;
  for (const Node& part : node.parts) {
    const Value value = evaluate(part);
    if (!all.holds_time() && value.object != nullptr) all.object = value.object;
    all.include(value);
    if (node.parts.size() == 1) all = value;
  }
  return all;
}

Value Interpreter::evaluate(const Node& node) {
  if (++heap_.steps > kMostSteps || depth_ >= kDeepestEvaluation) return {};
  const Setting deeper(depth_, depth_ + 1);
  Value value = node.kind == Kind::name && node.name == kSelf ? run_.self : dispatch(node);
  timed_values_ += value.holds_time() && node.name != kSelf && node.name != "self" ? 1 : 0;
  return value;
}

Value Interpreter::dispatch(const Node& node) {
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
    case Kind::function: return define(node);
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

}  // namespace kerntime::source
