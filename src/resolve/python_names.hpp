// What a Python programmer calls the thing that made a CUDA call.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "resolve/origin.hpp"
#include "source/queries.hpp"

namespace kerntime {

using Callees = std::span<const std::string>;

struct PythonCall {
  std::span<const std::string_view> operators;  // innermost first
  bool prints = false;
  const source::Line* line = nullptr;  // the user's, unless a package's function lies between
  std::string_view function;           // the package's function that the line called

  [[nodiscard]] Callees callees() const { return line != nullptr ? line->callees : Callees(); }
};

// ".item()", "boolean mask" or "aten::mm". Empty for a launch with no operator, since its kernel has a name.
std::pair<std::string, Request> name_in_python(const Call& call, const PythonCall& asked);
Request request_in_profile(std::span<const std::string_view> operators, std::string_view builtin);

std::string_view name_of_wait(const Call& call, Framework framework);
std::string_view name_of_profiled_wait(const Call& call);

// Whether the line calls some package's function for this wait, or for this reading of events.
bool asks_for(const Call& call, Callees callees);

// Whether it calls a plain name, which may be bound to anything.
bool may_call_an_alias(Callees callees);

}  // namespace kerntime
