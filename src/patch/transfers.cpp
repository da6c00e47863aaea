// Edits that speed up the way of memory to the GPU.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "patch/edits.hpp"
#include "patch/style.hpp"

namespace kerntime::patch {
namespace {

bool is_function_scope(Syntax node) { return is_any_of(node.type(), {"function_definition", "lambda_expression"}); }

// The outermost loop round a statement in its own function, or nothing.
Lineage outermost_loop(const Lineage& statement) {
  Lineage loop;
  for (Lineage at = statement; !at.empty() && !is_function_scope(at.back()); at.pop_back()) {
    if (is_loop(at.back())) loop = at;
  }
  return loop;
}

Syntax without_casts(Syntax node) {
  while (is_any_of(node.type(), {"cast_expression", "parenthesized_expression"})) node = node.children().back();
  return node;
}

// The names in an expression that has no effect: it may call only a container's data() or size().
std::set<std::string_view> names_in(Syntax expression) {
  std::set<std::string_view> names;
  for (const Syntax& node : all_within(expression)) {
    if (node.type() == "identifier") names.insert(node.text());
    if (changes_a_value(node) || (is_call(node) && !is_any_of(callee_of(node), {"data", "size"})))
      throw Declined{"its pointer or size has no plain name"};
  }
  return names;
}

bool is_one_of(Syntax node, const std::set<std::string_view>& names) {
  return node && node.type() == "identifier" && names.contains(node.text());
}

// Whether the code may give one of the names another value, or another meaning.
bool may_change(Syntax node, const std::set<std::string_view>& names) {
  if (node.type() == "assignment_expression") return is_one_of(node["left"], names);
  if (node.type() == "update_expression") return is_one_of(node["argument"], names);
  if (node.type() == "pointer_expression") return node.text().starts_with('&') && is_one_of(node["argument"], names);
  if (node.type() == "field_expression")
    return is_one_of(node["argument"], names) && !is_any_of(node["field"].text(), {"data", "size", "begin", "end"});
  if (is_call(node) && is_any_of(callee_of(node), {"swap", "free", "realloc", "move"}))
    return std::ranges::any_of(arguments_of(node), [&](Syntax each) { return is_one_of(each, names); });
  return is_one_of(node["declarator"], names) ||
         (node.type() == "reference_declarator" && is_one_of(node.first(), names));
}

struct Managed {
  Syntax call;
  std::string bytes;
};

// The one cudaMallocManaged of a name, earlier in a block round the statement, if nothing since may have changed
// either.
std::optional<Managed> allocation_of(const SourceText& file, const Lineage& statement, Syntax name) {
  const auto outermost = std::ranges::find_if(statement, is_function_scope);
  if (outermost == statement.end() || name.type() != "identifier") return std::nullopt;
  std::optional<Managed> found;
  std::set<std::string_view> names;
  for (const Syntax& node : all_within(*outermost)) {
    if (found && file.start_of(node) >= file.end_of(found->call) && may_change(node, names)) return std::nullopt;
    const std::vector<Syntax> given =
        is_call(node) && callee_of(node) == "cudaMallocManaged" ? arguments_of(node) : std::vector<Syntax>();
    if (found || given.size() < 2 || without_casts(given[0]).text() != fmt::format("&{}", name.text())) continue;
    const Lineage made = SourceText::statement_of(
        file.find(node.line(), [&](Syntax each) { return each.text().data() == node.text().data() && is_call(each); })
            .back());
    const Syntax block = made[made.size() - 2];
    if (file.start_of(node) > file.start_of(statement.back()) || file.end_of(block) < file.end_of(statement.back()))
      return std::nullopt;
    names = names_in(given[1]);
    names.insert(name.text());
    found = {node, file.text_of(given[1])};
  }
  return found;
}

}  // namespace

Lineage only_call_on(const SourceText& file, std::uint32_t line, const std::function<bool(Syntax)>& wanted) {
  if (file.is_python()) throw Declined{"its fix is no local edit"};
  std::vector<Lineage> found = file.find(line, wanted);
  if (found.size() != 1) throw Declined{"its line does not show the one call"};
  return std::move(found.front());
}

std::vector<Syntax> configuration_of(Syntax launch) {
  const std::vector<Syntax> parts = launch.children();
  const auto found = std::ranges::find(parts, "kernel_call_syntax", &Syntax::type);
  if (found == parts.end() || found->children().size() < 2) throw Declined{"its line does not show the one call"};
  return found->children();
}

TextEdits prefetch_before_launch(const SourceText& file, std::uint32_t line, bool each_time) {
  const Lineage launch = only_call_on(file, line, is_launch);
  Lineage statement = SourceText::statement_of(launch);
  if (const Lineage loop = outermost_loop(statement); !each_time && !loop.empty()) statement = loop;
  if (contains(file.text(), "cudaSetDevice")) throw Declined{"the program chooses its device"};
  const std::vector<Syntax> configuration = configuration_of(launch.back());
  const std::string stream = configuration.size() > 3 ? file.text_of(configuration[3]) : "0";
  if (configuration.size() > 3 && (names_in(configuration[3]).size() > 1 || !each_time))
    throw Declined{"its stream has no plain name"};

  const Syntax function = SourceText::function_of(statement);
  std::vector<std::string> since_13 = {"#if CUDART_VERSION >= 13000"};
  std::vector<std::string> before_13 = {"#else"};
  for (const Syntax& argument : arguments_of(launch.back())) {
    const std::optional<Managed> memory = allocation_of(file, statement, without_casts(argument));
    if (!memory) continue;
    const std::string start =
        fmt::format("cudaMemPrefetchAsync({}, {}, ", without_casts(argument).text(), memory->bytes);
    since_13.push_back(
        checked_statement(file, function, fmt::format("{}{{cudaMemLocationTypeDevice, 0}}, 0, {})", start, stream)));
    before_13.push_back(checked_statement(file, function, fmt::format("{}0, {})", start, stream)));
  }
  if (since_13.size() == 1) throw Declined{"its function does not show the size of the managed memory"};
  if (!file.starts_line(statement.back()) || !SourceText::is_block(statement[statement.size() - 2]))
    throw Declined{"its statement has no line of its own in a block"};
  since_13.insert(since_13.end(), before_13.begin(), before_13.end());
  since_13.emplace_back("#endif");
  return file.insert_before(statement, since_13);
}

TextEdits pin_round_loop(const SourceText& file, std::uint32_t line) {
  const auto is_copy = [](Syntax node) {
    return is_call(node) && callee_of(node) == "cudaMemcpy" && arguments_of(node).size() == 4;
  };
  const Lineage copy = only_call_on(file, line, is_copy);
  const std::vector<Syntax> given = arguments_of(copy.back());
  const bool is_upload = given[3].text() == "cudaMemcpyHostToDevice";
  if (!is_upload && given[3].text() != "cudaMemcpyDeviceToHost")
    throw Declined{"its line does not say which end is the host's"};
  const Syntax buffer = without_casts(given[is_upload ? 1 : 0]);
  const Lineage loop = outermost_loop(SourceText::statement_of(copy));
  if (loop.empty() || !SourceText::is_block(loop[loop.size() - 2]))
    throw Declined{"its loop is in another function, or in no block"};

  const std::set<std::string_view> buffers = names_in(buffer);
  std::set<std::string_view> names = names_in(given[2]);
  names.insert(buffers.begin(), buffers.end());
  const auto is_like_it = [&](Syntax other) {
    const std::vector<Syntax> its = arguments_of(other);
    return its[2].text() == given[2].text() &&
           (without_casts(its[0]).text() == buffer.text() || without_casts(its[1]).text() == buffer.text());
  };
  // A function that gets the container itself may move its contents.
  const bool is_in_container = std::ranges::any_of(all_within(buffer), is_call) || buffer.text().starts_with('&');
  const auto hands_on_container = [&](Syntax node) {
    return is_in_container && is_call(node) &&
           std::ranges::any_of(arguments_of(node), [&](Syntax each) { return is_one_of(each, buffers); });
  };
  for (const Syntax& node : all_within(loop.back())) {
    if (may_change(node, names) || hands_on_container(node))
      throw Declined{"the loop may change the buffer or its size"};
    if (is_any_of(node.type(), {"return_statement", "goto_statement", "throw_statement"}))
      throw Declined{"the loop has another way out"};
    if (!is_runtime_call(node) || (is_copy(node) && is_like_it(node))) continue;
    if (std::ranges::any_of(all_within(node), [&](Syntax each) { return is_one_of(each, buffers); }))
      throw Declined{"the loop uses the buffer in other calls of CUDA"};
  }
  const Syntax function = SourceText::function_of(loop);
  const std::string start =
      "(void*)" + (buffer.type() == "binary_expression" ? fmt::format("({})", buffer.text()) : file.text_of(buffer));
  TextEdits edits = file.insert_before(
      loop,
      {checked_statement(file, function,
                         fmt::format("cudaHostRegister({}, {}, cudaHostRegisterDefault)", start, given[2].text()))});
  edits.push_back(
      file.insert_after(loop, checked_statement(file, function, fmt::format("cudaHostUnregister({})", start))));
  return edits;
}

}  // namespace kerntime::patch
