#include "formats/any_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "formats/kineto/reader.hpp"
#include "formats/kt.hpp"
#include "formats/nsys/reader.hpp"

namespace kerntime {
namespace {

constexpr std::string_view kSqlite = "SQLite format 3";
constexpr std::string_view kWhatIsRead =
    "report reads kerntime recordings, PyTorch profiler JSON and Nsight Systems exports";

struct Start {
  std::string bytes;  // after decompression
  bool compressed = false;
};

// Nothing for a pipe, which can be read only once and is taken for JSON.
std::optional<Start> start_of(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error) && !error) return std::nullopt;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw Error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  Start start{std::string(128, '\0')};
  const int count = gzread(file.get(), start.bytes.data(), static_cast<unsigned>(start.bytes.size()));
  start.bytes.resize(static_cast<std::size_t>(std::max(count, 0)));
  start.compressed = gzdirect(file.get()) == 0;
  return start;
}

}  // namespace

bool is_nsys_report(const std::filesystem::path& path) {
  const std::optional<Start> start = start_of(path);
  return start && !start->compressed && start->bytes.starts_with("NVIDIA Tegra Profiler Report");
}

Recording read_any(const std::filesystem::path& path, std::size_t threads) {
  const std::optional<Start> start = start_of(path);
  if (start && start->bytes.empty() && !start->compressed) throw NotATrace(fmt::format("{} is empty", path.string()));
  const bool is_database = start && start->bytes.starts_with(kSqlite);
  if (is_database && start->compressed) throw Error(fmt::format("{} is compressed: gunzip it first", path.string()));
  if (is_database && is_kt_header(start->bytes)) return read_kt(path);
  try {
    return is_database ? read_nsys(path) : read_kineto(path, {.threads = threads});
  } catch (const NotATrace& error) {
    const std::string_view cause = error.what();
    throw NotATrace(fmt::format("{} is not a trace: {}", path.string(), cause.empty() ? kWhatIsRead : cause));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace kerntime
