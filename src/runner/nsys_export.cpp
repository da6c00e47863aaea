#include "runner/nsys_export.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/command_line.hpp"
#include "runner/child.hpp"
#include "runner/descriptor.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

std::string last_line(const fs::path& file) {
  std::ifstream log(file);
  std::string last = "it printed nothing";
  for (std::string line; std::getline(log, line);) last = line.empty() ? last : line.substr(0, 200);
  return last;
}

}  // namespace

fs::path export_nsys_report(const fs::path& report, const fs::path& folder) {
  try {
    find_program("nsys");
  } catch (const Error&) {
    const fs::path beside = fs::path(report).replace_extension(".sqlite");
    throw Error(fmt::format("{} needs nsys, which is not on the PATH. Where it is, run: {}", report.string(),
                            command_line({"nsys", "export", "--type", "sqlite", "-o", beside, report})));
  }
  fs::path exported = folder / (report.stem().string() + ".sqlite");
  const Descriptor log(folder / "log", O_WRONLY | O_CREAT | O_TRUNC);
  const Descriptor nothing("/dev/null", O_RDONLY);
  const Ending ending = run_child({"nsys", "export", "--type", "sqlite", "--output", exported, absolute(report)},
                                  {.input = nothing.number(), .output = log.number(), .error = log.number()});
  if (ending.status != 0 || !exists(exported)) {
    throw Error(fmt::format("nsys could not export {} (status {}): {}", report.string(), ending.status,
                            last_line(folder / "log")));
  }
  return exported;
}

}  // namespace kerntime
