// Expands the user's own macros, in which timers are often written. Each stays on the line where it is used.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kerntime::source {

class Macros {
 public:
  // Takes the definitions in a text, whichever `#if` they are under.
  void define(const std::string& text);

  // The text without its definitions, and with each use replaced.
  [[nodiscard]] std::string expand(const std::string& text) const;

 private:
  using Tokens = std::vector<std::string>;
  struct Macro {
    std::optional<Tokens> parameters;
    Tokens body;
    void add(const Macro& other);
  };

  std::size_t expand_at(std::span<const std::string> tokens, Tokens& out, Tokens& active, std::size_t& budget) const;

  std::map<std::string, Macro, std::less<>> macros_;
};

}  // namespace kerntime::source
