#include <algorithm>

#include "base/text.hpp"
#include "patch/edits.hpp"
#include "patch/style.hpp"

namespace kerntime::patch {
namespace {

bool holds(const SourceText& file, Syntax outer, Syntax inner) {
  return file.start_of(outer) <= file.start_of(inner) && file.end_of(inner) <= file.end_of(outer);
}

bool has_line(Syntax node, std::uint32_t line) { return node.line() <= line && line <= node.last_line(); }

// A constructor is called by a declaration.
bool calls(Syntax node, std::string_view name) {
  return is_call(node) ? callee_of(node) == name
                       : node.type() == "declaration" && last_name(node["type"].text()) == name;
}

Lineage statement_with(const SourceText& file, const CallOnLine& call) {
  std::vector<Lineage> found = file.find(call.line, [&](Syntax node) { return calls(node, call.name); });
  if (found.empty() && call.or_any)
    found = file.find(call.line, [&](Syntax node) { return is_call(node) && node.line() == call.line; });
  if (found.empty()) throw Declined{"its line does not show the call", true};
  Lineage statement = SourceText::statement_of(found.back());
  if (found.size() > 1) throw Declined{"its line has several such calls"};
  // What may submit the work would run between the wait and the read. C++ may also run what is written later first.
  const auto may_work = [&](Syntax node) {
    if (holds(file, node, found.back().back())) return false;
    if (file.start_of(node) < file.start_of(found.back().back()))
      return is_call(node) || node.type().ends_with("_operator") || node.type() == "await";
    return !file.is_python() && is_call(node) && (is_launch(node) || !arguments_of(node).empty());
  };
  if (std::ranges::any_of(all_within(statement.back()), may_work))
    throw Declined{"the rest of its statement may submit work"};
  return statement;
}

// Only a kernel that is defined once, and is no template, has an address that its name alone gives.
bool is_plain_kernel(const SourceText& file, std::string_view name) {
  int definitions = 0;
  for (const Syntax& node : all_within(file.root())) {
    const Syntax function = node.type() == "template_declaration" && node.first() ? node.children().back() : node;
    if (!defines_function(function, name)) continue;
    if (node.type() == "template_declaration") return false;
    ++definitions;
  }
  return definitions == 1;
}

// Such a call starts nothing that a kernel's loading and the context do not cover.
bool needs_no_warm_up(const SourceText& file, Syntax call) {
  const std::vector<Syntax> arguments = arguments_of(call);
  const bool checks = arguments.size() == 1 && is_runtime_call(arguments.front());
  const std::string function = file.text_of(call["function"]);
  return is_runtime_call(call) || checks || function.starts_with("std::") ||
         is_any_of(function, {"dim3", "printf", "malloc", "sizeof"});
}

}  // namespace

TextEdits wait_before_call(const SourceText& file, const CallOnLine& call, Framework framework) {
  const Lineage statement = statement_with(file, call);
  return file.insert_before(statement, {wait_statement(file, statement, framework)});
}

TextEdits wait_before_access(const SourceText& file, std::uint32_t line, std::uint32_t work, Framework framework) {
  std::vector<Lineage> found = file.find(line, [&](Syntax node) {
    return node.line() == line &&
           (node.type().ends_with("_statement") || is_any_of(node.type(), {"declaration", "for_range_loop"}));
  });
  std::erase_if(found, [&](const Lineage& each) {
    return !SourceText::is_block(each[each.size() - 2]) ||
           !holds(file, SourceText::function_of(each)["body"], each.back());
  });
  const auto is_outermost = [&](const Lineage& one) {
    return std::ranges::all_of(found, [&](const Lineage& other) { return holds(file, one.back(), other.back()); });
  };
  const auto statement = std::ranges::find_if(found, is_outermost);
  if (statement == found.end() || has_line(statement->back(), work))
    throw Declined{"no one statement makes the access alone"};
  return file.insert_before(*statement, {wait_statement(file, *statement, framework)});
}

TextEdits wait_for_second_event(const SourceText& file, std::uint32_t line) {
  const std::vector<Lineage> reads = file.find(line, [](Syntax node) {
    return is_call(node) && is_any_of(callee_of(node), {"cudaEventElapsedTime", "cuEventElapsedTime", "elapsed_time",
                                                        "get_elapsed_time", "event_elapsed_time"});
  });
  if (reads.size() != 1 || arguments_of(reads.front().back()).empty())
    throw Declined{"its line does not show the call"};
  const Syntax event = arguments_of(reads.front().back()).back();
  if (std::ranges::any_of(all_within(event), [](Syntax node) {
        return is_call(node) || contains_any(node.type(), {"assignment", "update", "keyword", "splat"});
      }))
    throw Declined{"the second event has no plain name"};
  const Lineage statement = SourceText::statement_of(reads.front());
  if (file.is_python()) return file.insert_before(statement, {file.text_of(event) + ".synchronize()"});
  const std::string wait = is_runtime_call(reads.front().back()) ? "cudaEventSynchronize(" : "cuEventSynchronize(";
  return file.insert_before(
      statement, {checked_statement(file, SourceText::function_of(statement), wait + file.text_of(event) + ")")});
}

TextEdits load_before_timer(const SourceText& file, const CallOnLine& start, std::uint32_t stop, bool starts_cuda) {
  constexpr const char* kNeedsRun = "its warm-up would have to run the work, which may change the output";
  if (file.is_python()) throw Declined{kNeedsRun};
  const Lineage statement = statement_with(file, start);
  const Syntax function = SourceText::function_of(statement);
  if (!has_line(function, stop) || stop <= start.line) throw Declined{kNeedsRun};
  std::vector<std::string> code;
  if (starts_cuda) code.push_back(checked_statement(file, function, "cudaFree(0)"));
  for (const Syntax& node : all_within(function)) {
    if (!is_call(node) || file.start_of(node) < file.end_of(statement.back()) || node.line() >= stop) continue;
    // CUDA would be started on another device than the program's, or with other flags.
    if (starts_with_any(callee_of(node), {"cudaSetDevice", "cudaDeviceReset"}))
      throw Declined{"the timer chooses the device"};
    if (!is_launch(node) && needs_no_warm_up(file, node)) continue;
    const std::string kernel = file.text_of(node["function"]);
    if (!is_launch(node) || !is_plain_kernel(file, kernel)) throw Declined{kNeedsRun};
    const std::string load = "{ cudaFuncAttributes loaded; " +
                             checked_statement(file, function, "cudaFuncGetAttributes(&loaded, " + kernel + ")") + " }";
    if (std::ranges::count(code, load) == 0) code.push_back(load);
  }
  if (code.empty()) throw Declined{kNeedsRun};
  return file.insert_before(statement, code);
}

}  // namespace kerntime::patch
