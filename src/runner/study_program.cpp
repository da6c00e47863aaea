#include "runner/study_program.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "runner/child.hpp"
#include "runner/descriptor.hpp"

namespace kerntime {

std::string run_study_program(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), find_installed("kerntime-studies"));
  const LogFolder folder;
  const Descriptor output(folder.path() / "output", O_WRONLY | O_CREAT);
  const Ending ending = run_child(arguments, {.output = output.number()});
  std::string text = read_file(folder.path() / "output", limits::kTextFile);
  if (ending.status == 0) return text;
  if (ending.interrupted) throw Error("interrupted");
  throw Error(ending.signal == 0 && !text.empty()
                  ? text
                  : fmt::format("{} ended with status {}", arguments.front(), ending.status));
}

}  // namespace kerntime
