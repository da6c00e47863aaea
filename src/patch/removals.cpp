#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "patch/edits.hpp"
#include "patch/style.hpp"

namespace kerntime::patch {
namespace {

bool is_wait(Syntax node) {
  return is_call(node) &&
         is_any_of(callee_of(node), {"cudaDeviceSynchronize", "cudaStreamSynchronize", "cudaEventSynchronize",
                                     "cudaThreadSynchronize", "cuCtxSynchronize", "cuStreamSynchronize",
                                     "cuEventSynchronize", "synchronize", "deviceSynchronize"});
}

// The line's one wait, if nothing is lost with it.
Lineage wait_on(const SourceText& file, std::uint32_t line) {
  const std::vector<Lineage> waits = file.find(
      line, [&](Syntax node) { return is_wait(node) && (file.is_python() || callee_of(node).starts_with("cu")); });
  if (waits.size() != 1)
    throw Declined{waits.empty() ? "the wait is inside a macro or a function" : "its line has several waits"};
  const std::vector<Syntax> parts = all_within(waits.front().back());
  const auto has_effect = [](Syntax node) {
    return changes_a_value(node) ||
           (is_call(node) && !is_any_of(callee_of(node), {"current_stream", "get_current_stream", "default_stream",
                                                          "Device", "device"}));
  };
  if (std::any_of(parts.begin() + 1, parts.end(), has_effect))
    throw Declined{"the wait's arguments may have effects of their own"};
  return waits.front();
}

bool is_bare(const Lineage& call) { return call[call.size() - 2].type() == "expression_statement"; }

bool asks_for_last_error(Syntax statement) {
  return std::ranges::any_of(all_within(statement), [](Syntax node) {
    return is_call(node) && is_any_of(callee_of(node), {"cudaGetLastError", "cudaPeekAtLastError"});
  });
}

std::vector<Syntax> siblings_of(const Lineage& statement, bool later) {
  std::vector<Syntax> others = statement[statement.size() - 2].children();
  const char* own = statement.back().text().data();
  std::erase_if(others, [&](Syntax each) { return later ? each.text().data() <= own : each.text().data() >= own; });
  return others;
}

// A kernel's failure will now come out of the later wait, so that must be checked.
void check_cover(const SourceText& file, const Lineage& wait, const CallName* cover, TextEdits& edits) {
  const auto is_cover = [&](Syntax node) { return is_runtime_call(node) && callee_of(node) == cover->called.name; };
  const std::vector<Lineage> calls = cover != nullptr ? file.find(cover->line, is_cover) : std::vector<Lineage>();
  if (calls.size() == 1 && !is_bare(calls.front())) return;
  const std::string check = checker_of(file, wait);
  if (calls.size() != 1 || check.empty() ||
      SourceText::function_of(calls.front()).line() != SourceText::function_of(wait).line())
    throw Declined{"the wait checks for errors, and no later one is seen to"};
  edits.push_back(file.replace(calls.front().back(), check + "(" + file.text_of(calls.front().back()) + ")"));
}

bool only_submits(Syntax node) {
  return is_call(node) &&
         is_any_of(callee_of(node), {"cudaGetLastError", "cudaPeekAtLastError", "cudaMemsetAsync", "cudaGraphLaunch"});
}

// Whether it runs alike in every round. Code that does more in the last one may be what needed the last wait.
bool is_plain_work(Syntax statement) {
  return statement.type() == "expression_statement" && std::ranges::all_of(all_within(statement), [](Syntax node) {
           if (!is_call(node)) return !contains_any(node.type(), {"conditional", "subscript", "pointer", "boolean"});
           return is_launch(node) || only_submits(node) || callee_of(node) == "swap" ||
                  (arguments_of(node).size() == 1 && only_submits(arguments_of(node).front()));
         });
}

// Whether the wait means the same after the loop, and is reached there.
bool may_leave(const Lineage& statement, Syntax wait) {
  const Syntax loop = statement[statement.size() - 3];
  if (!is_loop(loop) || loop["alternative"] ||
      loop["body"].text().data() != statement[statement.size() - 2].text().data() ||
      !std::ranges::all_of(siblings_of(statement, true), is_plain_work))
    return false;
  std::set<std::string_view> names;
  for (const Syntax& token : wait.tokens()) {
    if (token.type() == "identifier") names.insert(token.text());
  }
  const auto names_any = [&](Syntax node) {
    return std::ranges::any_of(node.tokens(), [&](Syntax token) { return names.contains(token.text()); });
  };
  return std::ranges::none_of(all_within(loop), [&](Syntax node) {
    const bool leaves = is_any_of(node.type(), {"return_statement", "goto_statement", "yield", "co_yield_statement"});
    const bool is_handed_over = (is_call(node) && callee_of(node) == "swap") ||
                                is_any_of(node.type(), {"pointer_expression", "as_pattern_target"});
    const bool binds =
        changes_a_value(node) || is_loop(node) || node.type() == "declaration" || node.type() == "init_declarator";
    const Syntax declared = node["declarator"].type() == "init_declarator" ? Syntax() : node["declarator"];
    return leaves || (is_handed_over && names_any(node)) ||
           (binds && (names_any(node["left"]) || names_any(node["argument"]) || names_any(declared)));
  });
}

}  // namespace

TextEdits remove_wait(const SourceText& file, std::uint32_t line, const CallName* cover) {
  const Lineage wait = wait_on(file, line);
  if (is_bare(wait)) return {file.remove(parent_of(wait))};
  if (!is_runtime_call(wait.back())) throw Declined{"the program uses the wait's result"};
  TextEdits edits = {file.replace(wait.back(), "cudaGetLastError()")};
  if (!checker_of(file, wait).empty()) {
    const Lineage statement = SourceText::statement_of(wait);
    const std::vector<Syntax> before = siblings_of(statement, false);
    if (SourceText::is_block(statement[statement.size() - 2]) && !before.empty() && asks_for_last_error(before.back()))
      edits = {file.remove(statement)};
  }
  check_cover(file, wait, cover, edits);
  return edits;
}

TextEdits move_wait_after_loop(const SourceText& file, std::uint32_t line) {
  const Lineage wait = wait_on(file, line);
  const Lineage statement = SourceText::statement_of(wait);
  const bool is_alone = is_bare(wait) || !checker_of(file, wait).empty();
  Lineage loop = statement;
  while (is_alone && loop.size() > 3 && may_leave(loop, wait.back())) loop = parent_of(parent_of(loop));
  if (loop.size() == statement.size()) throw Declined{"the wait cannot simply follow its loop"};
  return {file.remove(statement), file.insert_after(loop, file.text_of(statement.back()))};
}

}  // namespace kerntime::patch
