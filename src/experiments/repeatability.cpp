#include "experiments/repeatability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "experiments/inherited_descriptors.hpp"
#include "wire/environment.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;
using wire::FileAct;
using wire::FileState;

// A rerun that finds one of these filled does the same work on the GPU. It is kept from changing them all the same.
class Caches {
 public:
  Caches() {
    for (const char* name : {"XDG_CACHE_HOME", "CUDA_CACHE_PATH", "CUDA_LOG_FILE", "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR",
                             "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "TORCH_HOME",
                             "PYTORCH_KERNEL_CACHE_PATH", "JAX_COMPILATION_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE",
                             "PYTHONPYCACHEPREFIX", "CCACHE_DIR", "MPLCONFIGDIR"}) {
      std::error_code error;
      if (const std::string_view folder = wire::variable(name); !folder.empty())
        folders_.push_back(weakly_canonical(fs::absolute(folder, error), error).string());
    }
    std::erase(folders_, "");
  }

  // Someone who works inside such a folder keeps their own files there.
  [[nodiscard]] bool holds(std::string_view path) const {
    return contains(path, "/__pycache__") || (is_within(path) && !(path.starts_with(here_) && is_within(here_)));
  }

 private:
  [[nodiscard]] bool is_within(std::string_view path) const {
    return contains_any(path, {"/.cache/", "/.triton/", "/.cupy/", "/.ccache/", "/torchinductor_"}) ||
           is_installed_python(path) ||
           std::ranges::any_of(folders_, [&](const std::string& folder) { return path.starts_with(folder); });
  }

  static std::string working_folder() {
    std::error_code ignored;
    return fs::current_path(ignored) / "";
  }

  std::vector<std::string> folders_;
  std::string here_ = working_folder();
};

// What the run did to one path that it may have changed.
struct History {
  FileState at_first;
  bool is_met = false, is_input = false;
  bool only_probed = false;  // as HDF5 does: it opens a file for update, and at once opens it again to replace it
};
using Histories = std::map<std::string, History>;

Histories histories_in(const Journal& journal) {
  Histories histories;
  journal.for_each([&](const FileEvent& event) {
    if (event.act != FileAct::read && event.act != FileAct::read_terminal) histories[event.path];
  });
  journal.for_each([&](const FileEvent& event) {
    const auto found = histories.find(event.path);
    if (found == histories.end()) return;
    History& history = found->second;
    const int how = event.open_flags & (O_ACCMODE | O_CREAT | O_TRUNC);
    if (!history.is_met) {
      history = {event.before, true, event.act == FileAct::read, event.act == FileAct::read && how == O_RDWR};
    } else if (history.only_probed && how != O_RDWR) {
      history.only_probed = false;
      history.is_input = event.act == FileAct::read || event.before != history.at_first;
    }
  });
  return histories;
}

std::optional<RerunObstacle> changed_input(const std::string& path, const History& history) {
  const FileState now = state_of(path);
  const std::string name = short_path(path);
  if (history.at_first.exists() && !now.exists()) return RerunObstacle{fmt::format("it removed {}", name), path};
  const bool is_lock = now.bytes == 0 && history.at_first.bytes == 0;
  if (!history.is_input || now == history.at_first || is_lock || !S_ISREG(now.mode)) return std::nullopt;
  return RerunObstacle{fmt::format("it {} {} and then {} it, so a rerun would start from other data",
                                   history.at_first.exists() ? "read" : "looked for", name,
                                   history.at_first.exists() ? "changed" : "wrote")};
}

std::optional<RerunObstacle> unrepeatable_input(const Journal& journal, const Histories& histories) {
  std::optional<RerunObstacle> found;
  journal.for_each([&](const FileEvent& event) {
    if (found) return;
    if (event.act == FileAct::read_terminal)
      found = {"it read from the terminal. Give its input from a file or a pipe"};
    const auto history = histories.find(event.path);
    const bool is_own = history != histories.end() && !history->second.at_first.exists();
    if (event.act == FileAct::read && S_ISFIFO(event.before.mode) && !is_own && !is_standard_stream(event.before))
      found = {fmt::format("it read the FIFO {}, which cannot be read again", short_path(event.path)), event.path};
  });
  return found;
}

std::optional<RerunObstacle> unseen_change(const NamedFiles& named, const Histories& histories) {
  for (const auto& [path, before] : named.states()) {
    const FileState now = state_of(path);
    if (now == before || !(S_ISREG(before.mode) || S_ISREG(now.mode)) || is_inherited(now)) continue;
    bool is_explained = false;
    for (fs::path part = path; part.has_relative_path(); part = part.parent_path())
      is_explained |= histories.contains(part) && (part == path || !histories.at(part).at_first.exists());
    if (!is_explained) return RerunObstacle{fmt::format("{} changed, and kerntime did not see how", short_path(path))};
  }
  return std::nullopt;
}

std::optional<RerunObstacle> no_room(const Journal& journal, const Histories& histories) {
  std::uintmax_t needed = 0;
  for (const auto& [path, history] : histories) needed += static_cast<std::uintmax_t>(state_of(path).bytes);
  std::error_code error;
  if (needed <= fs::space(journal.folder(), error).available / 2 || error) return std::nullopt;
  return RerunObstacle{fmt::format("TMPDIR is too small for a rerun's own copy of its files ({} MB)", needed >> 20U)};
}

}  // namespace

NamedFiles::NamedFiles(const std::vector<std::string>& command) {
  for (const std::string& word : command) {
    for (const std::string& name : {word, word.substr(word.find('=') + 1)}) {
      std::error_code error;
      const fs::path path = weakly_canonical(fs::absolute(name, error), error);
      if (!error && !name.empty() && !starts_with_any(path.native(), {"/proc/", "/sys/"}))
        states_[path] = state_of(path);
    }
  }
}

std::optional<RerunObstacle> find_rerun_obstacle(const Journal& journal, const NamedFiles& named) {
  if (!journal.is_complete()) return RerunObstacle{"kerntime could not keep track of the files that it used"};
  const Histories histories = histories_in(journal);
  if (auto found = unrepeatable_input(journal, histories)) return found;
  const Caches caches;
  for (const auto& [path, history] : histories) {
    if (auto found = caches.holds(path) ? std::nullopt : changed_input(path, history)) return found;
  }
  if (auto found = unseen_change(named, histories)) return found;
  return no_room(journal, histories);
}

}  // namespace kerntime
