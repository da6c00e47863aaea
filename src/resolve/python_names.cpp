#include "resolve/python_names.hpp"

#include <fmt/format.h>

#include "resolve/semantics.hpp"
#include "wire/packages.hpp"

namespace kerntime {
namespace {

// The first row that fits names the call. Lists have spaces between their items.
struct PythonName {
  std::string_view operators;  // patterns for the outermost operator, or "-" where there is none
  std::string_view callees;    // one of which the line must call, if there are any. A method begins with its dot
  std::string_view name;       // {} is that callee, or else the operator
  Request request;
  bool counts_first = false;  // only if the operator runs nonzero
};

constexpr std::string_view kValues = "item _local_scalar_dense", kCopies = "to to_d* to_other* _to_copy copy_";

constexpr auto kPythonNames = std::to_array<PythonName>({
    {"is_nonzero", "", "`if tensor:`", Request::branch},
    {kValues, ".item", ".item()", Request::value},
    {kValues, "float int", "{}(tensor)", Request::value},
    {kValues, "", ".item()", Request::value},
    {"nonzero*", "", "nonzero()", Request::sized_by_data, true},
    {"where* argwhere*", "", "{}()", Request::sized_by_data, true},
    {"*index*", "", "boolean mask", Request::sized_by_data, true},
    {"masked_select*", "", "aten::masked_select", Request::sized_by_data},
    {kCopies, ".cpu", ".cpu()", Request::copy},
    {kCopies, ".tolist", ".tolist()", Request::value},
    {kCopies, ".cuda .to .copy_ torch.tensor torch.as_tensor", "{}()", Request::copy},
    {"copy_", "", ".copy_()", Request::copy},
    {kCopies, "", ".to()", Request::copy},
    {"-", ".item", ".item()", Request::value},
    {"-", ".cpu .get asnumpy", "{}()", Request::copy},
    {"-", ".tolist", ".tolist()", Request::value},
    {"-", ".copy_to_host to_device device_get asarray .set", "{}()", Request::copy},
    {"-", "nonzero", "nonzero()", Request::sized_by_data},
    {"-", "float int bool print", "{}(array)", Request::value},
});

constexpr std::string_view kClocks =
    "perf_counter perf_counter_ns monotonic monotonic_ns time.time time_ns process_time datetime.now default_timer "
    "timeit MPI.Wtime";

// By framework.
constexpr std::array<std::string_view, 5> kDeviceWaits = {"synchronize()", "torch.cuda.synchronize()",
                                                          "cupy.cuda.Device().synchronize()", "synchronize()",
                                                          "numba.cuda.synchronize()"};

std::string_view first_called(std::string_view names, Callees callees) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    if (std::ranges::any_of(callees, [&](const std::string& callee) { return source::is_call_of(callee, name); }))
      return name;
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return {};
}

// PyTorch's C++ names have the overload after the operator's: add_Tensor, sum_dim_IntList. An operator that works in
// place ends in an underscore of its own.
std::string_view without_overload(std::string_view name) {
  for (std::size_t at = 1; at + 1 < name.size(); ++at) {
    if (name[at] == '_' && fits_any("^* dim dim_* int out self", name.substr(at + 1))) return name.substr(0, at);
  }
  return name;
}

std::pair<std::string, Request> look_up_name(std::span<const std::string_view> operators, Callees callees) {
  const std::string_view outermost = operators.empty() ? "-" : operators.back();
  for (const PythonName& row : kPythonNames) {
    if (!fits_any(row.operators, outermost) || (row.counts_first && std::ranges::count(operators, "nonzero") == 0))
      continue;
    const std::string_view called = row.callees.empty() ? outermost : first_called(row.callees, callees);
    if (!called.empty()) return {fmt::format(fmt::runtime(row.name), called), row.request};
  }
  if (operators.empty()) return {};
  return {"aten::" + std::string(without_overload(outermost)), Request::value};
}

}  // namespace

std::pair<std::string, Request> name_in_python(const Call& call, const PythonCall& asked) {
  if (call.kind == CallKind::clock_read) {
    const std::string_view clock = first_called(kClocks, asked.callees());
    return {clock.empty() ? "the call" : fmt::format("{}()", clock), Request::other};
  }
  if (call.kind == CallKind::elapsed_time) return {"elapsed_time()", Request::other};
  if (call.kind == CallKind::record_event && asked.operators.empty()) return {"event.record()", Request::other};
  if (asked.prints) return {"print(tensor)", Request::value};
  if (!asked.operators.empty()) return look_up_name(asked.operators, asked.callees());
  if (is_launch(call)) return {};
  if (!is_proof(call)) {
    if (auto named = look_up_name({}, asked.callees()); !named.first.empty()) return named;
    if (asked.line != nullptr && asked.line->is_condition) return {"`if array:`", Request::branch};
  }
  // A package's function that has one of the table's names is that transfer.
  const std::array as_method{fmt::format(".{}", asked.function)};
  return {asked.function.empty() ? "call" : fmt::format("{}()", asked.function), look_up_name({}, as_method).second};
}

Request request_in_profile(std::span<const std::string_view> operators, std::string_view builtin) {
  const std::array callees{std::string(builtin)};
  return look_up_name(operators, callees).second == Request::copy ? Request::copy : Request::value;
}

std::string_view name_of_wait(const Call& call, Framework framework) {
  if (call.kind == CallKind::wait_device) return kDeviceWaits.at(static_cast<std::size_t>(framework));
  return call.kind == CallKind::wait_stream ? "stream.synchronize()" : "event.synchronize()";
}

std::string_view name_of_profiled_wait(const Call& call) {
  if (call.kind == CallKind::wait_device) return "torch.cuda.synchronize";
  return call.kind == CallKind::wait_stream ? "Stream.synchronize" : "Event.synchronize";
}

bool asks_for(const Call& call, Callees callees) {
  const std::string_view methods = is_explicit_wait(call) ? "*.*ynchronize *.*ynchronize_v2 *.sync"
                                                          : "*.*elapsed* *.*Elapsed* *.time_till *.time_since";
  return std::ranges::any_of(callees, [&](const std::string& callee) { return fits_any(methods, callee); });
}

bool may_call_an_alias(Callees callees) {
  return look_up_name({}, callees).first.empty() &&
         std::ranges::any_of(callees, [](const std::string& callee) { return !contains(callee, "."); });
}

}  // namespace kerntime
