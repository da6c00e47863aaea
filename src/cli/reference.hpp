// The man page and the shells' completions.
#pragma once

#include <CLI/CLI.hpp>
#include <string_view>

namespace kerntime {

// `form` is "man", "bash", "zsh" or "fish". Returns the exit status.
int print_reference(const CLI::App& app, std::string_view form);

}  // namespace kerntime
