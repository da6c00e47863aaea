// A launch in a new shape. The shape was checked on one input, and the edit has to serve those that the old one did.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "patch/edits.hpp"

namespace kerntime::patch {
namespace {

constexpr std::string_view kAxes = "xyz";
using Sizes = std::array<std::string, 3>;

bool is_literal(Syntax size) {
  return std::ranges::none_of(all_within(size),
                              [](Syntax node) { return node.type() == "identifier" && node.text() != "dim3"; });
}

Sizes in_code(const std::array<std::uint32_t, 3>& sizes) {
  return {std::to_string(sizes[0]), std::to_string(sizes[1]), std::to_string(sizes[2])};
}

std::string as_one(const Sizes& sizes) {
  if (sizes[2] != "1") return fmt::format("dim3({})", fmt::join(sizes, ", "));
  return sizes[1] != "1" ? fmt::format("dim3({}, {})", sizes[0], sizes[1]) : sizes[0];
}

bool mentions(Syntax node, std::string_view text) {
  return std::ranges::count(all_within(node), text, &Syntax::text) != 0;
}

// Whether a loop's counter advances by something that is worked out from `size`, such as "gridDim.x".
bool has_stride(Syntax function, std::string_view size) {
  const std::vector<Syntax> nodes = all_within(function);
  std::vector<std::string_view> strides = {size};
  const auto is_stride = [&](Syntax value) {
    return std::ranges::any_of(strides, [&](std::string_view each) { return mentions(value, each); });
  };
  for (const Syntax& node : nodes) {
    if (node.type() == "init_declarator" && is_stride(node["value"])) strides.push_back(node["declarator"].text());
  }
  return std::ranges::any_of(nodes, [&](Syntax loop) {
    return is_loop(loop) && std::ranges::any_of(all_within(loop), [&](Syntax step) {
             return step["operator"].text() == "+=" && mentions(loop["condition"], step["left"].text()) &&
                    is_stride(step["right"]);
           });
  });
}

// False for a kernel that is defined in another file.
bool kernel_has_stride(const SourceText& file, Syntax launch, std::string_view size) {
  const std::string_view name = callee_of(launch);
  std::vector<Syntax> definitions = all_within(file.root());
  std::erase_if(definitions, [&](Syntax node) { return !defines_function(node, name); });
  return !definitions.empty() && std::ranges::all_of(definitions, [&](Syntax each) { return has_stride(each, size); });
}

// The type that a function gives a name, or nothing if it declares that name never or more than once.
Syntax type_of(Syntax name, Syntax function) {
  std::vector<Syntax> types;
  for (const Syntax& node : all_within(function)) {
    if (!is_any_of(node.type(), {"declaration", "parameter_declaration"})) continue;
    for (const Syntax& each : node.children("declarator")) {
      if ((each["declarator"] ? each["declarator"] : each).text() == name.text()) types.push_back(node["type"]);
    }
  }
  return types.size() == 1 ? types.front() : Syntax();
}

// An axis of size 1 in this run may be longer in another, unless the size is plainly a number.
Sizes axes_of(const SourceText& file, Syntax size, Syntax function) {
  if (std::ranges::any_of(all_within(size), changes_a_value)) throw Declined{"its shape changes a variable"};
  const std::string text = file.text_of(size);
  const Syntax type = type_of(size, function);
  const bool is_whole = is_any_of(type.text(), {"int", "unsigned", "unsigned int", "long", "size_t"});
  if (size.type() == "number_literal" || is_whole) return {text, "1", "1"};
  const std::string whole = type.text() == "dim3" || callee_of(size) == "dim3" ? text : "dim3(" + text + ")";
  if (size.type() == "binary_expression") return {whole + ".x", "1", "1"};
  return {whole + ".x", whole + ".y", whole + ".z"};
}

std::string grid_in_code(const SourceText& file, const Lineage& launch, const Reshaping& change) {
  const auto& [old, best, checks_bounds] = change;
  const std::vector<Syntax> given = configuration_of(launch.back());
  Sizes grid = in_code(best.grid);
  if (is_literal(given[0]) && is_literal(given[1]) && best.covers(old)) return as_one(grid);

  const Sizes old_grid = axes_of(file, given[0], SourceText::function_of(launch));
  const Sizes old_block = axes_of(file, given[1], SourceText::function_of(launch));
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const auto strides_by = [&](std::string_view size) {
      return kernel_has_stride(file, launch.back(), fmt::format("{}.{}", size, kAxes[axis]));
    };
    const std::uint32_t block = best.block[axis];
    const bool keeps_grid = best.grid[axis] == old.grid[axis];
    const bool is_covering = best.grid[axis] == (old.extent(axis) + block - 1) / block;
    // To lose less than a block's threads may be to lose only those that this input left idle.
    const bool may_just_fit = block < old.block[axis] && best.extent(axis) + old.block[axis] > old.extent(axis);
    if (keeps_grid && (block == old.block[axis] || (strides_by("blockDim") && !may_just_fit))) {
      grid[axis] = old_grid[axis];
    } else if (strides_by("gridDim")) {
      continue;
    } else if (!keeps_grid && is_covering && (checks_bounds[axis] || old.block[axis] % block == 0)) {
      const std::string threads = fmt::format("{} * 1ull * {}", old_grid[axis], old_block[axis]);
      grid[axis] = fmt::format("(unsigned)({})",
                               block == 1 ? threads : fmt::format("({} + {}) / {}", threads, block - 1, block));
    } else {
      throw Declined{"the new shape is known to fit this input only"};
    }
  }
  return grid == old_grid ? file.text_of(given[0]) : as_one(grid);
}

// It grew with the block, and may depend on the input as well.
std::string shared_in_code(const SourceText& file, Syntax given, const Reshaping& change) {
  if (is_literal(given)) return std::to_string(change.best.shared_bytes);
  const std::uint32_t common = std::gcd(change.old.shared_bytes, change.best.shared_bytes);
  const std::uint32_t divisor = change.old.shared_bytes / common;
  return fmt::format("({}) * {}{}", file.text_of(given), change.best.shared_bytes / common,
                     divisor == 1 ? "" : fmt::format(" / {}", divisor));
}

}  // namespace

TextEdits reshape_launch(const SourceText& file, std::uint32_t line, const Reshaping& change) {
  const Lineage launch = only_call_on(file, line, is_launch);
  const std::vector<Syntax> given = configuration_of(launch.back());
  TextEdits edits = {file.replace(given[0], grid_in_code(file, launch, change))};
  if (change.best.block != change.old.block)
    edits.push_back(file.replace(given[1], as_one(in_code(change.best.block))));
  if (change.best.shared_bytes != change.old.shared_bytes && given.size() > 2)
    edits.push_back(file.replace(given[2], shared_in_code(file, given[2], change)));
  return edits;
}

}  // namespace kerntime::patch
