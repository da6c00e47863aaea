#include "cli/mine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <filesystem>

#include "analysis/notes.hpp"
#include "base/error.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

// A name may mean both. A folder need not exist, since a recording may be from another machine.
std::string entries_for(const std::string& typed) {
  namespace fs = std::filesystem;
  const auto is_in_a_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c > 127;
  };
  const bool is_package = !typed.empty() && !typed.starts_with('.') && std::ranges::all_of(typed, is_in_a_name);
  std::error_code error;
  const bool is_folder = fs::exists(typed, error) || contains(typed, "/");
  if ((!is_package && !is_folder) || contains(typed, "\n"))
    throw Error(fmt::format("--mine \"{}\" is neither a package's name nor a folder", typed));

  std::string entries;
  if (is_package) {
    entries = typed + '\n';
    std::ranges::replace(entries, '.', '/');
    std::ranges::replace(entries, '-', '_');  // as pip spells it
  }
  if (!is_folder) return entries;
  // Python keeps the links in a path, and a compiler may not.
  for (const fs::path& path : {fs::absolute(typed).lexically_normal(), fs::canonical(typed, error)}) {
    const std::string folder = path.has_filename() ? path : path.parent_path();
    if (folder == "/") throw Error("--mine / would count the whole system as yours: name a package or its folder");
    if (!folder.empty() && !entries.ends_with(folder + '\n')) entries += folder + '\n';
  }
  return entries;
}

}  // namespace

std::string mine_list(std::span<const std::string> typed) {
  std::string list;
  for (const std::string& each : typed) list += entries_for(each);
  if (list.size() >= PATH_MAX)
    throw Error("the names after --mine come to over 4,095 bytes: name a folder that holds them");
  return list;
}

void note_unused_mine(std::span<const std::string> typed, std::span<const Recording> recordings, Results& results) {
  for (const std::string& each : typed) {
    const std::string entries = entries_for(each);
    const auto has_it = [&](const Trace& trace) {
      const auto is_it = [&](const Frame& frame) {
        return is_mine(entries, trace.text(frame.file)) ||
               (frame.module && is_mine(entries, trace.text(trace.modules[frame.module].path)));
      };
      return std::ranges::any_of(trace.frames, is_it) ||
             std::ranges::any_of(trace.sampled_stacks, is_it, &SampledStack::frame);
    };
    if (std::ranges::none_of(recordings,
                             [&](const Recording& run) { return std::ranges::any_of(run.processes, has_it); }))
      add_note(results, {NoteKind::unused_mine, {each}});
  }
}

}  // namespace kerntime
