#include "resolve/packages.hpp"

#include <unordered_map>

#include "base/names.hpp"
#include "wire/installed.hpp"

namespace kerntime {

std::string_view operator_of(const Trace& trace, const Frame& frame) {
  constexpr std::string_view kNamespace = "aten::", kNative = "at::_ops::";
  const std::string_view function = trace.text(frame.function);
  if (frame.language == Language::operation)
    return function.substr(function.starts_with(kNamespace) ? kNamespace.size() : 0);
  if (frame.language != Language::native || !function.starts_with(kNative)) return {};
  const std::size_t end = function.find("::call(", kNative.size());
  return end != kNowhere ? function.substr(kNative.size(), end - kNative.size()) : "";
}

Framework framework_in(Traits traits) {
  if ((traits & trait::torch) != 0) return Framework::torch;
  if ((traits & trait::cupy) != 0) return Framework::cupy;
  if ((traits & trait::jax) != 0) return Framework::jax;
  return (traits & trait::numba) != 0 ? Framework::numba : Framework::cuda;
}

Packages::Packages(const Trace& trace)
    : has_names_(trace.modules.size()),
      are_all_mine_(trace.mine == kAnyPackage),
      is_in_a_job_(trace.rank || std::ranges::count(trace.calls, CallKind::share, &Call::kind) != 0) {
  const auto note_framework = [&](Traits traits) {
    if (framework_ == Framework::cuda) framework_ = framework_in(traits);
  };
  for (const Module& module : trace.modules) {
    const std::string_view path = trace.text(module.path);
    const Traits of_package = traits_of(Code::package, path);
    modules_.add(traits_of(Code::module, path) | of_package);
    loaded_ |= modules_.back();
    used_ |= of_package;  // Python loads a package's library only when it is imported
    note_framework(modules_.back());
  }
  if (trace.rank || (loaded_ & trait::loads_spares) == 0) used_ |= loaded_;
  for (const Frame& frame : trace.frames) {
    if (frame.function && frame.module) has_names_[frame.module] = true;
  }
  for (const Frame& frame : trace.frames) {
    frames_.add(look_up(trace, frame));
    used_ |= frames_.back().traits;
    note_framework(frames_.back().traits);
  }
  if (std::ranges::count(trace.frames, Language::python, &Frame::language) == 0) framework_ = Framework::cuda;
  if (trace.imported && trace.imported->profiler == Profiler::pytorch) framework_ = Framework::torch;
  std::unordered_map<TextId, Traits> by_name;
  for (const Shape& shape : trace.shapes) {
    const auto [known, added] = by_name.try_emplace(shape.kernel);
    if (added) known->second = traits_of(Code::kernel, "", bare_name(trace.text(shape.kernel)));
    kernels_.add(known->second);
    used_ |= known->second;
  }
}

Packages::OfFrame Packages::look_up(const Trace& trace, const Frame& frame) const {
  const std::string_view file = trace.text(frame.file);
  const std::string_view function = trace.text(frame.function);
  const std::string_view operation = operator_of(trace, frame);
  if (!operation.empty()) return {traits_of(Code::operation, "", operation)};
  if (frame.language == Language::range) return {traits_of(Code::operation, "", function)};
  if (frame.language == Language::entry) return {};
  if (frame.language != Language::native) {
    if (frame.language == Language::python && is_users_python(file)) return {.is_users = true};
    Traits traits = traits_of(Code::package, file) | traits_of(Code::python, file, without_class(function));
    if (frame.language == Language::python) traits &= ~Traits{trait::unlogged_clock};  // its reads are listed
    return {traits, frame.language == Language::python && is_mine(trace.mine, file)};
  }
  const Traits traits = traits_of(Code::native, "", qualified_name(function));
  if (!frame.module || (traits & (trait::runtime | trait::thrust)) != 0) return {traits};
  const Module& module = trace.modules[frame.module];
  if (!module.own && (!is_mine(trace.mine, trace.text(module.path)) || is_cuda_module(trace.text(module.path))))
    return {traits};
  if (frame.file) return {traits, is_users_source(file, trace.mine)};
  return {traits, frame.function ? (traits & trait::standard) == 0 : is_stripped(frame.module)};
}

bool Packages::is_collective(ShapeId kernel) const { return has(kernel, trait::collective); }

bool Packages::is_plain_product(ShapeId kernel) const { return has(kernel, trait::plain_product); }

bool Packages::is_meeting(ShapeId kernel) const { return is_collective(kernel) && !has(kernel, trait::one_sided); }

bool Packages::communicates() const { return (used_ & (trait::communicates | trait::collective)) != 0; }

bool Packages::may_communicate(bool has_siblings) const {
  const bool is_equipped =
      (loaded_ & trait::loads_spares) != 0 ? has_siblings : (loaded_ & trait::may_communicate) != 0;
  return is_in_a_job_ || is_equipped || communicates();
}

bool Packages::hands_over() const {
  return communicates() || (used_ & (trait::hands_over | trait::device_access)) != 0;
}

bool Packages::reads_unlogged_clock() const { return (used_ & trait::unlogged_clock) != 0; }

bool Packages::reads_events() const { return (used_ & trait::reads_events) != 0; }

}  // namespace kerntime
