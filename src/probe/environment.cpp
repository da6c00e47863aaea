#include "probe/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "probe/process.hpp"
#include "probe/python.hpp"
#include "wire/children.hpp"
#include "wire/environment.hpp"

namespace kerntime::probe {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD", kSanitizerOptions = "ASAN_OPTIONS";
constexpr std::string_view kRestoredNames = "KERNTIME_RESTORED";  // each between commas

// Copies, since a program that sets its title overwrites the originals.
constinit std::span<char* const> own_variables;
constinit std::size_t own_bytes = 0;
constinit const char *own_library = "", *own_folder = "";

std::span<char* const> entries_in(Words list) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return {list, count};
}

std::string_view name_in(const char* entry) { return {entry, std::strcspn(entry, "=")}; }

// Of several, the loader takes the last.
const char* value_in(std::span<char* const> entries, std::string_view name) {
  const char* value = nullptr;
  for (const char* entry : entries) {
    if (name_in(entry) == name && entry[name.size()] == '=') value = entry + name.size() + 1;
  }
  return value;
}

std::size_t length_of(const char* text) { return text != nullptr ? std::strlen(text) : 0; }

// Builds an environment in memory that it is given: the pointers, and then the text of new entries.
class EntryList {
 public:
  static std::size_t room_for(std::size_t entries, std::size_t text) { return (entries + 1) * sizeof(char*) + text; }

  EntryList(void* room, std::size_t most_entries)
      : entries_(static_cast<char**>(room)), text_(reinterpret_cast<char*>(entries_ + most_entries + 1)) {
    entries_[0] = nullptr;
  }

  void add(char* entry) {
    entries_[size_] = entry;
    entries_[++size_] = nullptr;
  }

  // Starts an entry, to which << then appends.
  EntryList& add_new() {
    add(++text_);
    return *this << "";
  }

  EntryList& operator<<(std::string_view text) {
    text_ += text.copy(text_, text.size());
    *text_ = '\0';
    return *this;
  }

  [[nodiscard]] std::span<char*> entries() const { return {entries_, size_}; }

 private:
  char** entries_;
  char* text_;
  std::size_t size_ = 0;
};

constexpr std::size_t kExtraEntries = 3, kExtraBytes = 256;  // the two lists of values, and the list of names

bool is_own_entry(const char* entry) {
  const std::string_view name = name_in(entry);
  if (name == wire::kNvtxVariable) return std::string_view(entry).ends_with(own_library);
  return name.starts_with("KERNTIME_") && name != kRestoredNames && name != wire::kUnseenVariable;
}

std::size_t bytes_in(std::span<char* const> entries) {
  std::size_t bytes = 1;
  for (const char* entry : entries) bytes += std::strlen(entry) + 1;
  return bytes;
}

void remember_own_variables(std::span<char* const> entries) {
  void* room = map_pages(EntryList::room_for(entries.size(), bytes_in(entries)));
  if (room == nullptr) return;
  EntryList copies(room, entries.size());
  for (const char* entry : entries) {
    if (is_own_entry(entry)) copies.add_new() << entry;
  }
  own_variables = copies.entries();
  own_bytes = bytes_in(own_variables);
  if (const char* folder = value_in(own_variables, wire::kLogDirVariable)) own_folder = folder;
}

// The list that the process started with stays as it is: some runtimes find the kernel's own data beyond its end.
void hide_restored_variables(std::span<char* const> entries, std::string_view names) {
  void* room = map_pages(EntryList::room_for(entries.size(), bytes_in(entries)));
  if (room == nullptr) return;
  // NVTX's code in the program reads its variable for itself.
  const bool may_use_nvtx = python::is_known() || !wire::is_system_program(executable_path());
  EntryList shown(room, entries.size());
  for (char* entry : entries) {
    const std::string_view name = name_in(entry);
    Path listed;
    if (name == kRestoredNames) continue;
    if (!contains(names, (listed << "," << name << ",").view()) || (name == wire::kNvtxVariable && may_use_nvtx)) {
      shown.add(entry);
    } else if (const char* rest = std::strchr(entry, ':');
               rest != nullptr && is_any_of(name, {kPreload, kSanitizerOptions})) {
      shown.add_new() << name << "=" << rest + 1;
    }
  }
  wire::hidden_variables = own_variables;
  environ = shown.entries().data();
}

__attribute__((constructor)) void take_environment() {
  const KeepErrno keep;
  start_process();
  const Inside inside;
  Dl_info own{};
  if (!wire::variable(wire::kLogDirVariable).starts_with('/') || dladdr(&own_library, &own) == 0) return;
  own_library = own.dli_fname;
  const std::span<char* const> entries = entries_in(environ);
  remember_own_variables(entries);
  Path marker;
  if (const char* id = value_in(entries, wire::kUnseenVariable))
    leave_marker((marker << wire::kPassedPrefix << id).view());
  // The library that replays reads the environment for itself, and nobody sees the output of such a run.
  if (const char* names = value_in(entries, kRestoredNames); names != nullptr && !in_replay())
    hide_restored_variables(entries, names);
}

}  // namespace

std::string_view log_folder() { return own_folder; }

ChildEnvironment::ChildEnvironment(Words given)
    : given_(entries_in(given)),
      preload_(value_in(given_, kPreload)),
      sanitizer_options_(value_in(given_, kSanitizerOptions)) {
  const char* folder = value_in(given_, wire::kLogDirVariable);
  has_probe_ = preload_ != nullptr && contains(preload_, own_library);
  has_folder_ = folder != nullptr && folder == log_folder();
  has_other_folder_ = folder != nullptr && !has_folder_;
  allows_any_link_order_ = sanitizer_options_ != nullptr && contains(sanitizer_options_, wire::kAnyLinkOrder);
}

bool ChildEnvironment::can_be_restored() const {
  return !has_other_folder_ && access(own_library, R_OK) == 0 && access(own_folder, W_OK) == 0;
}

std::size_t ChildEnvironment::room_needed() const {
  return EntryList::room_for(
      given_.size() + own_variables.size() + kExtraEntries,
      own_bytes + std::strlen(own_library) + length_of(preload_) + length_of(sanitizer_options_) + kExtraBytes);
}

ChildEnvironment::Changed ChildEnvironment::restored(void* room) const {
  EntryList list(room, given_.size() + own_variables.size() + kExtraEntries);
  for (char* entry : given_) {
    const std::string_view name = name_in(entry);
    const bool is_replaced = name == kRestoredNames || (name == kPreload && !has_probe_) ||
                             (name == kSanitizerOptions && !allows_any_link_order_);
    if (!is_replaced) list.add(entry);
  }
  const std::size_t kept = list.entries().size();
  const auto put_first = [&](std::string_view name, std::string_view ours, const char* theirs) {
    list.add_new() << name << "=" << ours;
    if (theirs != nullptr) list << ":" << theirs;
  };
  if (!has_probe_) put_first(kPreload, own_library, preload_);
  if (!allows_any_link_order_) put_first(kSanitizerOptions, wire::kAnyLinkOrder, sanitizer_options_);
  for (char* entry : own_variables) {
    if (value_in(given_, name_in(entry)) == nullptr) list.add(entry);
  }
  const std::span<char*> added = list.entries().subspan(kept);
  list.add_new() << kRestoredNames << "=,";
  for (const char* entry : added) list << name_in(entry) << ",";
  return {list.entries().data(), list.entries().subspan(kept)};
}

ChildEnvironment::Changed ChildEnvironment::with_unseen_id(void* room, std::int64_t id) const {
  EntryList list(room, given_.size() + 1);
  for (char* entry : given_) {
    if (name_in(entry) != wire::kUnseenVariable) list.add(entry);
  }
  Path entry;
  list.add_new() << (entry << wire::kUnseenVariable << "=" << id).view();
  return {list.entries().data(), list.entries().last(1)};
}

}  // namespace kerntime::probe
