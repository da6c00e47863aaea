#include "formats/kineto/gatherer.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/names.hpp"
#include "formats/json/text.hpp"
#include "formats/kineto/autograd.hpp"

namespace kerntime::kineto {
namespace {

using namespace std::string_view_literals;

// "Memcpy HtoD (Pageable -> Device)". ROCm's "Host" does not say whether the memory is pinned.
Transfer transfer_of(const Event& event) {
  const auto memory = [](std::string_view word) {
    if (starts_with_any(word, {"Device", "Array"})) return Memory::device;
    if (starts_with_any(word, {"Pageable", "Host"})) return Memory::pageable;
    if (word.starts_with("Managed")) return Memory::managed;
    return word.starts_with("Pinned") ? Memory::pinned : Memory::unknown;
  };
  const auto after = [&](std::string_view mark) {
    const std::size_t at = event.name.find(mark);
    return at != kNowhere ? memory(event.name.substr(at + mark.size())) : Memory::unknown;
  };
  const auto bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(event.bytes, 0));
  if (event.category == Category::memset) return {.to = {.memory = after("(")}, .bytes = bytes};
  return {.to = {.memory = after("-> ")}, .from = {.memory = after("(")}, .bytes = bytes};
}

// A profiler that is older than an entry point knows it only by CUPTI's number.
std::string_view call_name(const Event& event) {
  if (event.name != "INVALID") return event.name;
  if (event.callback == 430 || event.callback == 431) return "cudaLaunchKernelExC";
  return event.callback == 486 ? "cudaEventElapsedTime" : "unnamed CUDA call";
}

std::string_view clock_named(std::string_view builtin) {
  if (builtin == "<built-in function time>") return "time.time";
  if (builtin == "<built-in function time_ns>") return "time.time_ns";
  if (builtin == "<built-in function perf_counter>") return "time.perf_counter";
  if (builtin == "<built-in function perf_counter_ns>") return "time.perf_counter_ns";
  if (builtin == "<built-in function monotonic>") return "time.monotonic";
  if (builtin == "<built-in function monotonic_ns>") return "time.monotonic_ns";
  return builtin == "<built-in method now of type" ? "datetime.now" : "";
}

// Windows paths get forward slashes. Those written with no escapes were read as if they had some: C:\new\train.py.
std::string path_of(std::string_view written) {
  std::string path;
  for (const char c : written) {
    const std::size_t escape = "\b\f\n\r\t"sv.find(c);
    if (escape != kNowhere || c == '\\') path += '/';
    if (c != '\\') path += escape != kNowhere ? "bfnrt"[escape] : c;
  }
  return path;
}

// "train.py(12): step", "<built-in method item of Tensor", "<built-in function print>" or "nn.Module: Linear_0".
Frame frame_of(std::string_view name, Interner& intern) {
  const std::size_t close = name.rfind("): ");
  const std::size_t open = name.substr(0, close).rfind('(');
  if (close != kNowhere && open != kNowhere) {
    Frame frame{.language = Language::python,
                .function = intern(name.substr(close + 3)),
                .file = intern(path_of(name.substr(0, open)))};
    std::from_chars(name.begin() + open + 1, name.begin() + close, frame.line);
    return frame;
  }
  std::string function(name);
  if (const std::size_t of = name.find(" of "); name.starts_with("<built-in method ") && of != kNowhere) {
    const std::size_t start = "<built-in method "sv.size();
    const std::string_view owner = name.substr(of + 4);
    function = std::string(owner == "Tensor" ? "Tensor." : "").append(name.substr(start, of - start));
  } else if (name.starts_with("<built-in function ")) {
    function = name.substr("<built-in function "sv.size());
    function.resize(std::min(function.find('>'), function.size()));
  }
  return {.language = name.starts_with('<') ? Language::builtin : Language::python, .function = intern(function)};
}

std::int32_t number_in(const nlohmann::json& object, const char* key, std::int32_t otherwise = 0) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number_integer() ? found->get<std::int32_t>() : otherwise;
}

}  // namespace

ThreadId Gatherer::thread_of(const Event& event) {
  if (const auto pid = static_cast<std::int32_t>(event.pid); event.category == Category::call) {
    if (profile_.trace.pid != 0 && profile_.trace.pid != pid) profile_.trace.imported->flaw = Flaw::merged;
    profile_.trace.pid = pid;
  }
  return profile_.thread(event.pid, event.tid);
}

void Gatherer::add(const Event& event) {
  is_pytorchs_ = true;
  switch (event.category) {
    case Category::call:
      return profile_.calls.push_back({.start = event.start,
                                       .end = event.end,
                                       .correlation = event.correlation,
                                       .name = profile_.intern(call_name(event)),
                                       .thread = thread_of(event)});
    case Category::operation: return add_operation(event);
    case Category::range: return profile_.add_range(event.name, thread_of(event), event.start, event.end);
    case Category::function: return add_function(event);
    case Category::sync: return add_sync(event);
    case Category::overhead: return profile_.add_overhead(event.name, event.start, event.end);
    default: return add_work(event);
  }
}

void Gatherer::add_work(const Event& event) {
  const ContextId context = profile_.context(event.device >= 0 ? event.device : event.pid, event.context);
  Profile::Work work{.start = event.start,
                     .end = event.end,
                     .correlation = event.correlation,
                     .stream = profile_.stream(context, event.stream >= 0 ? event.stream : event.tid)};
  if (event.category == Category::kernel) {
    work.shape = profile_.shape(
        {profile_.intern(event.name), event.grid, event.block, static_cast<std::uint32_t>(event.shared_bytes)});
  } else {
    work.kind = event.category == Category::copy ? ActivityKind::copy : ActivityKind::memset;
    work.transfer = profile_.trace.transfers.add(transfer_of(event));
  }
  profile_.work.push_back(work);
}

// An event goes by the correlation id of the call that recorded it.
void Gatherer::add_sync(const Event& event) {
  const auto is_known = [](std::int64_t id) { return id >= 0 && id != Profile::kNoHandle; };
  const ContextId context = profile_.context(event.device >= 0 ? event.device : event.pid, event.context);
  const auto stream = [&](std::int64_t id) { return is_known(id) ? profile_.stream(context, id) : StreamId(); };
  const std::int64_t record = is_known(event.record) ? event.record : Profile::kNoHandle;
  profile_.targets.push_back({event.correlation, context, stream(event.stream), record});
  if (is_known(record)) profile_.targets.push_back({record, context, stream(event.record_stream), record});
}

void Gatherer::add_function(const Event& event) {
  std::string_view name = event.name;
  if (name.starts_with("<built-in ")) {
    name = name.substr(0, name.rfind(" object at 0x"));
    if (const std::string_view clock = clock_named(name); !clock.empty()) {
      return profile_.calls.push_back(
          {.start = event.start, .end = event.end, .name = profile_.intern(clock), .thread = thread_of(event)});
    }
  }
  auto known = functions_.find(name);
  if (known == functions_.end())
    known = functions_.emplace(name, profile_.frame(frame_of(name, profile_.intern))).first;
  profile_.functions.push_back({event.start, event.end, known->second, thread_of(event)});
}

void Gatherer::add_operation(const Event& event) {
  // Before 2022, annotations were operators too.
  if (event.name.starts_with(kProfilerStep)) {
    return profile_.add_range(event.name, thread_of(event), event.start, event.end);
  }
  auto known = operations_.find(event.name);
  if (known == operations_.end()) {
    const Frame frame{.language = Language::operation, .function = profile_.intern(event.name)};
    known = operations_.emplace(event.name, profile_.frame(frame)).first;
  }
  profile_.operations.push_back({event.start, event.end, known->second, thread_of(event)});
  if (event.sequence >= 0)
    profile_.numbered.push_back({event.start, event.end, thread_of(event), event.sequence, event.forward_thread});
}

void Gatherer::add_property(std::string_view key, std::string_view json) {
  is_pytorchs_ |= key == "schemaVersion";
  if (key != "deviceProperties" && key != "distributedInfo") return;
  const std::string mended = json::mend(json).value_or(json::Mended()).text;
  const nlohmann::json value = nlohmann::json::parse(mended, nullptr, false);
  if (key == "distributedInfo" && number_in(value, "rank", -1) >= 0) {
    profile_.trace.rank = number_in(value, "rank");
    if (number_in(value, "world_size") > 0) profile_.trace.job_size = number_in(value, "world_size");
  }
  if (key != "deviceProperties" || !value.is_array()) return;
  for (const nlohmann::json& gpu : value) {
    const auto name = gpu.find("name");
    devices_[number_in(gpu, "id")] = {
        .ordinal = number_in(gpu, "id"),
        .name = name != gpu.end() && name->is_string() ? profile_.intern(name->get<std::string>()) : TextId(),
        .major = number_in(gpu, "computeMajor"),
        .minor = number_in(gpu, "computeMinor"),
        .multiprocessors = number_in(gpu, "numSms"),
        .threads_per_multiprocessor = number_in(gpu, "maxThreadsPerMultiprocessor")};
  }
}

void Gatherer::finish() {
  if (!is_pytorchs_) throw NotATrace("it holds no event of PyTorch's profiler");
  for (Device& device : profile_.trace.devices) {
    if (const auto known = devices_.find(device.ordinal); known != devices_.end()) device = known->second;
  }
  if (profile_.functions.empty()) profile_.numbered = {};  // there is no line to give a backward kernel
  fold_autograd_thread(profile_);
}

}  // namespace kerntime::kineto
