#include "formats/nsys/chains.hpp"

#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "wire/installed.hpp"

namespace kerntime::nsys {
namespace {

bool is_above_the_call(std::string_view module) {
  return starts_with_any(file_name(module), {"libcupti", "libToolsInjection", "libcuda.so"});
}

bool is_own(std::string_view module) {
  return !is_installed_module(module) && !starts_with_any(module, {"/usr/bin/", "["}) &&
         !file_name(module).starts_with("python");
}

}  // namespace

Chains::Chains(Tables& tables) : tables_(tables) {
  tables.each_row("CUDA_CALLCHAINS", {"id", "stackDepth", "symbol", "module", "originalIP", "unresolved"},
                  [&](Tables::Row& row) {
                    chains_[row.integer(0).value_or(-1)].push_back(
                        {row.integer(1).value_or(0), row.integer(5).value_or(0) == 0 ? row.integer(2) : std::nullopt,
                         row.integer(3), static_cast<std::uint64_t>(row.integer(4).value_or(0))});
                  });
  for (auto& [id, chain] : chains_) std::ranges::sort(chain, std::greater(), &Link::depth);
  if (chains_.empty() || chains_.contains(0)) return;
  // One version numbers the chains from 1, and the calls' references to them from 0.
  bool from_zero = false;
  tables.each_row("CUPTI_ACTIVITY_KIND_RUNTIME", {"callchainId"},
                  [&](Tables::Row& row) { from_zero |= row.integer(0) == 0; });
  if (!from_zero) return;
  for (auto& [id, chain] : std::exchange(chains_, {})) {
    if (id > 0) chains_[id - 1] = std::move(chain);
  }
}

StackId Chains::stack(std::int64_t id, std::string_view entry_point, Profile& profile) {
  const auto chain = chains_.find(id);
  if (chain == chains_.end()) return {};
  StackId stack;
  for (const Link& link : chain->second) {
    const std::string& path = tables_.string(link.module);
    const std::string& function = tables_.string(link.symbol);
    if (is_above_the_call(path) && function.empty()) break;
    ModuleId& module = modules_[{&profile, path}];
    if (!module) module = profile.trace.modules.add({.path = profile.intern(path), .own = is_own(path)});
    stack = profile.stack(
        profile.frame({.module = module, .offset = link.address, .function = profile.intern(demangle(function))}),
        stack);
    if (function.starts_with(entry_point)) return stack;
  }
  return {};
}

}  // namespace kerntime::nsys
