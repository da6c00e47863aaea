#include "cupti/library.hpp"

#include <link.h>

#include "base/text.hpp"
#include "wire/environment.hpp"
#include "wire/log.hpp"
#include "wire/open_quietly.hpp"

namespace kerntime {
namespace {

// The versions whose records begin as the layouts in library.hpp do: CUDA 11.7 to 13.x.
constexpr std::uint32_t kOldestVersion = 17, kFirstUnknownVersion = 140000;
constexpr std::uint32_t kFirstSwitchableVersion = 130000;

// A driver also serves the toolkits before its own.
constexpr int kOldestMajor = 11;
int newest_major_for(int driver_version) { return driver_version / 1000; }

// With no folder, the loader searches. Only in CUDA 11 does the name have the minor version too.
void* open_major(std::string_view folder, int major) {
  const auto open = [&](std::string_view minor) {
    Path path;
    return open_library((path << folder << (folder.empty() ? "" : "/") << "libcupti.so." << major << minor).c_str());
  };
  if (major != kOldestMajor) return open("");
  void* library = open(".8");
  return library != nullptr ? library : open(".7");
}

void* open_in(std::string_view folders, int major) {
  while (!folders.empty()) {
    const std::size_t length = std::min(folders.find(':'), folders.size());
    if (void* library = open_major({folders.data(), length}, major)) return library;
    folders.remove_prefix(std::min(length + 1, folders.size()));
  }
  return nullptr;
}

void* open_for_driver(int version, std::string_view folders) {
  for (int major = newest_major_for(version); major >= kOldestMajor; --major) {
    if (void* library = open_major({}, major)) return library;
    if (void* library = open_in(folders, major)) return library;
  }
  return nullptr;
}

}  // namespace

void prefer_cupti_in(std::string_view folders, int driver_version) {
  if (!wire::variable(wire::kCuptiVariable).empty() || loaded_cupti() != nullptr) return;
  for (int major = newest_major_for(driver_version); major >= kOldestMajor; --major) {
    if (open_in(folders, major) != nullptr) return;
  }
}

void* loaded_cupti() {
  Path path;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
        if (!file_name(module->dlpi_name).starts_with("libcupti")) return 0;
        *static_cast<Path*>(found) << module->dlpi_name;
        return 1;
      },
      &path);
  return path.empty() ? nullptr : loaded_library(path.c_str());
}

bool refused(const Cupti& cupti, CUptiResult result, Path& problem) {
  if (result == CUPTI_SUCCESS) return false;
  const char* text = "an unknown error";
  cupti.result_string(result, &text);
  problem << "CUPTI refused with " << text
          << (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                  ? ". Another profiler is using it"
                  : ". It may not suit this driver or GPU, or another profiler may be using it");
  return true;
}

bool load_cupti(Cupti& cupti, Dlsym look_up, int driver_version, std::string_view folders, Path& problem) {
  const std::string_view chosen = wire::variable(wire::kCuptiVariable);
  if (chosen == "none") {
    problem << wire::kCuptiVariable << " is set to none";
    return false;
  }
  void* library = loaded_cupti();
  if (library == nullptr)
    library = chosen.empty() ? open_for_driver(driver_version, folders) : open_library(chosen.data());
  if (library == nullptr) {
    problem << (chosen.empty() ? "libcupti, a part of the CUDA toolkit," : chosen) << " could not be loaded. Set "
            << wire::kCuptiVariable << " to its path";
    return false;
  }

  const auto find = [&]<class Function>(Function*& entry, const char* name) {
    entry = reinterpret_cast<Function*>(look_up(library, name));
    if (entry == nullptr && problem.empty()) problem << "this CUPTI has no " << name;
  };
  find(cupti.version, "cuptiGetVersion");
  find(cupti.result_string, "cuptiGetResultString");
  find(cupti.timestamp, "cuptiGetTimestamp");
  find(cupti.callback_name, "cuptiGetCallbackName");
  find(cupti.subscribe, "cuptiSubscribe");
  find(cupti.unsubscribe, "cuptiUnsubscribe");
  find(cupti.enable_callback, "cuptiEnableCallback");
  find(cupti.register_buffers, "cuptiActivityRegisterCallbacks");
  find(cupti.enable, "cuptiActivityEnable");
  find(cupti.disable, "cuptiActivityDisable");
  find(cupti.next_record, "cuptiActivityGetNextRecord");
  find(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  find(cupti.flush, "cuptiActivityFlushAll");
  find(cupti.finalize, "cuptiFinalize");
  if (!problem.empty()) return false;
  cupti.configure_migrations = reinterpret_cast<decltype(cupti.configure_migrations)>(
      look_up(library, "cuptiActivityConfigureUnifiedMemoryCounter"));

  std::uint32_t version = 0;
  cupti.version(&version);
  cupti.is_switchable = version >= kFirstSwitchableVersion;
  if (version < kOldestVersion || version >= kFirstUnknownVersion) {
    problem << "this CUPTI has version " << version << ", and kerntime reads those of CUDA 11.7 to 13";
  }
  return problem.empty();
}

}  // namespace kerntime
