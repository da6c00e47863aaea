#include "probe/cupti_library.hpp"

#include "probe/driver.hpp"
#include "probe/modules.hpp"
#include "probe/system.hpp"
#include "wire/environment.hpp"

namespace kerntime::probe {
namespace {

// The versions whose records begin as gpu_records.cpp expects: CUDA 11.8 to 13.x.
constexpr std::uint32_t kOldestVersion = 18, kFirstUnknownVersion = 140000;

void* already_loaded() {
  Path path;
  return find_loaded("libcupti", path) ? loaded_library(path.c_str()) : nullptr;
}

void* open_for_driver() {
  int version = 0;
  ask(driver().version, &version);
  Path name;
  name << "libcupti.so." << version / 1000;
  if (void* library = open_library(name.c_str())) return library;

  for (std::string_view folders = wire::variable(wire::kCuptiDirsVariable); !folders.empty();) {
    const std::size_t length = std::min(folders.find(':'), folders.size());
    Path path;
    path << std::string_view(folders.data(), length) << "/" << name.view();
    if (void* library = open_library(path.c_str())) return library;
    folders.remove_prefix(std::min(length + 1, folders.size()));
  }
  // A driver also serves the toolkit of the major version before its own.
  name.clear();
  return open_library((name << "libcupti.so." << version / 1000 - 1).c_str());
}

}  // namespace

void* loaded_cupti_symbol(const char* name) {
  void* library = already_loaded();
  return library != nullptr ? real_dlsym()(library, name) : nullptr;
}

bool load_cupti(Cupti& cupti, Path& problem) {
  const std::string_view chosen = wire::variable(wire::kCuptiVariable);
  if (chosen == "none") {
    problem << wire::kCuptiVariable << " is set to none";
    return false;
  }
  void* library = already_loaded();
  if (library == nullptr) library = chosen.empty() ? open_for_driver() : open_library(chosen.data());
  if (library == nullptr) {
    problem << (chosen.empty() ? "libcupti, a part of the CUDA toolkit," : chosen) << " could not be loaded. Set "
            << wire::kCuptiVariable << " to its path";
    return false;
  }

  const auto find = [&]<class Function>(Function*& entry, const char* name) {
    entry = reinterpret_cast<Function*>(real_dlsym()(library, name));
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
  if (!problem.empty()) return false;

  std::uint32_t version = 0;
  cupti.version(&version);
  if (version < kOldestVersion || version >= kFirstUnknownVersion) {
    problem << "this CUPTI has version " << version << ", and kerntime reads those of CUDA 11.8 to 13";
  }
  return problem.empty();
}

}  // namespace kerntime::probe
