#include "formats/any_file.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/json/unpacked_file.hpp"
#include "formats/kineto/reader.hpp"
#include "formats/kt.hpp"
#include "formats/magic.hpp"
#include "formats/nsys/reader.hpp"

namespace kerntime {
namespace {

constexpr std::string_view kWhatIsRead =
    "report reads kerntime recordings, PyTorch profiler JSON and Nsight Systems exports";

struct Start {
  std::string bytes;  // after decompression
  bool compressed = false;
};

// Nothing for a pipe, which can be read only once and is taken for JSON.
std::optional<Start> start_of(const std::filesystem::path& path, std::size_t bytes = 128) {
  std::error_code error;
  if (!is_regular_file(path, error) && !error) return std::nullopt;
  try {
    json::UnpackedFile file(path);
    Start start{std::string(bytes, '\0'), file.is_compressed()};
    start.bytes.resize(file.read(start.bytes));
    return start;
  } catch (const Error& cause) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), cause.what()));
  }
}

// What to say of the file, if another profiler that people use on GPUs wrote it.
std::string_view other_profilers(const std::filesystem::path& path) {
  const std::string head = start_of(path, 1U << 20U).value_or(Start()).bytes;
  if (contains_any(head, {"/host:CPU", "/device:GPU:"}) || path.native().ends_with(".xplane.pb"))
    return "JAX's or TensorFlow's profiler wrote it. Use kerntime run on the program, or record it with nsys profile";
  if (contains_any(head, {"rocprofiler-sdk", "CPU HIP API", "rocpd_"}))
    return "rocprof wrote it. For an AMD GPU, record with PyTorch's profiler";
  return {};
}

}  // namespace

bool is_nsys_report(const std::filesystem::path& path) {
  const std::optional<Start> start = start_of(path);
  return start && !start->compressed && start->bytes.starts_with("NVIDIA Tegra Profiler Report");
}

Recording read_any(const std::filesystem::path& path, std::size_t threads) {
  const std::optional<Start> start = start_of(path);
  if (start && start->bytes.empty() && !start->compressed) throw NotATrace(fmt::format("{} is empty", path.string()));
  const bool is_database = start && start->bytes.starts_with(magic::kSqlite);
  if (is_database && start->compressed)
    throw Error(fmt::format("{} is compressed: gunzip or unzstd it first", path.string()));
  if (is_database && is_kt_header(start->bytes)) return read_kt(path);
  try {
    return is_database ? read_nsys(path) : read_kineto(path, {.threads = threads});
  } catch (const NotATrace& error) {
    if (const std::string_view advice = other_profilers(path); !advice.empty())
      throw NotATrace(fmt::format("cannot read {}: {}", path.string(), advice));
    const std::string_view cause = error.what();
    throw NotATrace(fmt::format("{} is not a trace: {}", path.string(), cause.empty() ? kWhatIsRead : cause));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace kerntime
