#include "source/routes.hpp"

#include <algorithm>

#include "source/library.hpp"

namespace kerntime::source {
namespace {

constexpr std::size_t kMostLegs = 24;  // the innermost ones

bool covers(const Node& node, std::uint32_t line) { return node.line <= line && line <= node.last_line; }

// The innermost on that line, unless another has the frame's name.
const Node* head_of(const Code::File& file, const std::string& function, std::uint32_t line) {
  const Node* found = nullptr;
  for (const Node* each : file.functions) {
    if (!covers(*each, line) || function == "<module>") continue;
    if (each->name == function || (each->name != kLambda && (found == nullptr || found->name != function)))
      found = each;
  }
  return found;
}

// Visits the calls and members in each statement on the line. Compilers differ in which of its lines they give a call.
template <class Visit>
void visit_calls(const Node& node, const Caller& caller, bool in_statement, const Visit& visit) {
  if (!in_statement && !caller.any_line && !covers(node, caller.line)) return;
  const bool is_compound = node.kind == Kind::block || node.kind == Kind::scope || node.kind == Kind::arm ||
                           node.kind == Kind::loop || node.kind == Kind::with;
  for (std::size_t at = 0; at < node.parts.size(); ++at) {
    if (node.kind == Kind::function && at == 1) continue;
    const bool is_callee = node.kind == Kind::call && at == 0 && node.parts[0].kind == Kind::member;
    visit_calls(is_callee ? node.parts[0].parts[0] : node.parts[at], caller, in_statement || !is_compound, visit);
  }
  if (node.kind == Kind::call || node.kind == Kind::member) visit(node);
}

}  // namespace

Routes::Routes(const Code& code, const std::vector<ClockSite>& sites) : code_(code) {
  for (const ClockSite& site : sites) {
    for (const Caller& caller : site.callers) functions_at_[caller.file][caller.line] = caller.function;
  }
  std::map<std::uint32_t, const Routine*> of_callers;
  std::map<std::tuple<std::uint32_t, std::uint32_t, const Routine*>, std::uint32_t> activations;
  for (const ClockSite& site : sites) {
    std::vector<Leg>& route = legs.emplace_back();
    for (std::size_t at = site.callers.size() - std::min(site.callers.size(), kMostLegs); at < site.callers.size();
         ++at) {
      const auto [known, is_new] = of_callers.try_emplace(site.callers[at].id);
      const Routine* routine = is_new ? known->second = routine_of(site.callers[at]) : known->second;
      if (routine == nullptr) continue;
      const auto key = route.empty() ? std::tuple(0U, 0U, routine)
                                     : std::tuple(route.back().activation, route.back().caller->line, routine);
      route.push_back({&site.callers[at], static_cast<std::uint32_t>(at), routine,
                       activations.try_emplace(key, activations.size() + 1).first->second});
    }
    for (std::size_t at = 0; at < route.size(); ++at) {
      Leg& leg = route[at];
      leg.reads = leg.index + 1 == site.callers.size();
      const Node* next =
          at + 1 < route.size() && route[at + 1].index == leg.index + 1 ? route[at + 1].routine->head : nullptr;
      leg.callee = leg.reads ? site.clock : site.callers[leg.index + 1].function;
      if (next != nullptr && next->name == next->owner) leg.callee = next->name;
      find_calls(leg);
    }
  }
}

const Routine* Routes::routine_of(const Caller& caller) {
  const auto known = code_.files.find(caller.file);
  if (known == code_.files.end()) return nullptr;
  const Code::File& file = known->second;
  const Node* head = head_of(file, caller.function, caller.line);
  const std::map<std::uint32_t, std::string>& lines = functions_at_[caller.file];
  const bool in_pieces = !file.is_whole && std::ranges::any_of(lines, [&](const auto& each) {
    return each.second == caller.function && head_of(file, each.second, each.first) == nullptr;
  });
  const auto [entry, added] =
      routines_.try_emplace({&file, in_pieces ? nullptr : head, in_pieces ? caller.function : ""});
  Routine& routine = entry->second;
  if (!added) return &routine;
  routine = {&file, head, {head != nullptr ? &head->parts[1] : &file.root}, head == nullptr};
  if (!in_pieces) return &routine;

  // A statement outside any function belongs to that of the last frame at or above it.
  routine = {.file = &file, .is_file = caller.function == "<module>"};
  for (const auto& [line, function] : lines) {
    if (function == caller.function && routine.head == nullptr) routine.head = head_of(file, function, line);
  }
  if (routine.head != nullptr) routine.statements = {&routine.head->parts[1]};
  for (const Node& statement : file.root.parts) {
    const auto after = lines.upper_bound(statement.last_line);
    if (after != lines.begin() && std::prev(after)->second == caller.function) routine.statements.push_back(&statement);
  }
  return &routine;
}

void Routes::find_calls(Leg& leg) {
  const bool reads = leg.reads;
  const auto [entry, added] = calls_.try_emplace({leg.caller->id, leg.callee});
  auto& [found, is_named] = entry->second;
  const auto names_callee = [&](const std::string& name) {
    return name == leg.callee || (reads && reads_a_clock(name));
  };
  const bool is_implicit =
      leg.callee.starts_with('~') || leg.callee == "__enter__" || leg.callee == "__exit__" || leg.callee == "<module>";
  std::tuple best(false, false, false);
  const auto consider = [&, &calls_found = found](const Node& call) {
    const bool named = (call.kind == Kind::call || !reads) && code_.stands_for(call.name, names_callee);
    if (!named && (call.kind != Kind::call || leg.caller->any_line)) return;
    // A function of the user's that has a clock's name would have a frame of its own.
    const bool is_foreign = !code_.functions.contains(call.name);
    const bool is_bare = call.parts.size() == 1 && call.parts[0].kind == Kind::name;
    const std::tuple rank(named, leg.caller->any_line || covers(call, leg.caller->line),
                          is_foreign && (named || (reads && is_bare)));
    if (rank > best) calls_found.clear();
    if (rank >= best) calls_found.push_back(&call), best = rank;
  };
  // The line of a class stands for any of its members' initialisers.
  const Node* head = leg.routine->head;
  const bool whole_class = head != nullptr && head->trait == Trait::is_class;
  for (const Node* statement : leg.routine->statements) {
    if (added && !is_implicit) visit_calls(*statement, *leg.caller, whole_class, consider);
  }
  if (added) is_named = std::get<0>(best), calls.insert(found.begin(), found.end());
  leg.calls = &found;
  leg.is_named = is_named;
}

}  // namespace kerntime::source
