#include "probe/modules.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "probe/fixed_map.hpp"
#include "probe/process.hpp"
#include "wire/children.hpp"
#include "wire/installed.hpp"

namespace kerntime::probe {
namespace {

using wire::Owner;

constexpr int kPageShift = 12;  // a larger page is several of these, with one owner
constexpr int kOwnerBits = 2;

// Each entry is a page number and its owner in one word, so readers need no lock.
constinit std::array<std::atomic<std::uint64_t>, 4096> owner_by_page{};
constinit std::atomic<std::uint32_t> generation{0};

constinit SpinLock ids_lock;
constinit FixedMap<std::uint16_t, 8192> id_by_module{};  // keyed by the address of the module's program headers
constinit std::uint16_t last_id = 0;

bool runs_an_interpreter() { return wire::is_interpreter(executable_path()); }

// An environment has its interpreter in bin/ and its libraries in lib/, wherever it lies.
bool is_beside_interpreter(std::string_view path) {
  const std::size_t bin = executable_path().rfind("/bin/");
  if (bin == path.npos || !runs_an_interpreter() || !path.starts_with(executable_path().substr(0, bin))) return false;
  return starts_with_any(path.substr(bin), {"/lib/", "/bin/../lib/"});
}

Owner owner_by_path(std::string_view path) {
  if (path.empty()) return runs_an_interpreter() ? Owner::library : Owner::program;
  if (is_cuda_module(path)) return Owner::cuda;
  // PyTorch reads the clock round each of its waits and pinned allocations, for counters of its own.
  if (is_framework_module(path)) return Owner::framework;
  const bool installed = path == file_name(path) || is_installed_module(path) || is_beside_interpreter(path);
  return installed && !is_mine(mine(), path) ? Owner::library : Owner::program;
}

std::span<const ElfW(Phdr)> segments(const dl_phdr_info& module) { return {module.dlpi_phdr, module.dlpi_phnum}; }

bool contains(const dl_phdr_info& module, std::uintptr_t code) {
  return std::ranges::any_of(segments(module), [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && code - (module.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
}

// Calls `visit` on loaded modules until it returns true.
template <class Visit>
bool find_module(Visit visit) {
  const auto step = [](dl_phdr_info* module, std::size_t /*size*/, void* state) {
    return static_cast<int>((*static_cast<Visit*>(state))(*module));
  };
  return dl_iterate_phdr(step, &visit) != 0;
}

void read_build_id(const dl_phdr_info& module, wire::Module& record) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (const ElfW(Phdr) & segment : segments(module)) {
    if (segment.p_type != PT_NOTE) continue;  // whatever its alignment, since mold puts all notes in one
    const auto* notes = reinterpret_cast<const std::byte*>(module.dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const std::size_t value = at + sizeof(*note) + padded(note->n_namesz);
      at = value + padded(note->n_descsz);
      if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= record.build_id.size() && at <= segment.p_memsz) {
        record.build_id_bytes = static_cast<std::uint8_t>(note->n_descsz);
        std::memcpy(record.build_id.data(), notes + value, note->n_descsz);
      }
    }
  }
}

// A library opened by a relative path may be used after a change of directory. The loader remembers where it was.
void find_path(const dl_phdr_info& module, Path& path) {
  const std::string_view name = module.dlpi_name;
  if (!name.starts_with('/') && name.find('/') != std::string_view::npos) {
    std::array<char, PATH_MAX> folder{};
    for (link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
      if (map->l_name == module.dlpi_name && dlinfo(map, RTLD_DI_ORIGIN, folder.data()) == 0) {
        path << folder.data() << "/" << file_name(name);
      }
    }
  }
  if (path.empty()) path << (name.empty() ? executable_path() : name);
}

std::uint16_t id_of(const dl_phdr_info& module) {
  const std::lock_guard lock(ids_lock);
  if (const std::uint16_t* id = id_by_module.find(as_number(module.dlpi_phdr))) return *id;

  const std::string_view name = module.dlpi_name;
  if (++last_id == 0) stop_recording(EOVERFLOW);
  wire::Module record{.id = last_id, .owner = owner_by_path(name)};
  read_build_id(module, record);
  Path path;
  find_path(module, path);
  ProcessLog()->append_text(record, path.view());
  return id_by_module.insert(as_number(module.dlpi_phdr)) = record.id;
}

__attribute__((noinline)) Owner find_owner(std::uintptr_t code) {
  const Inside inside;
  Owner owner = Owner::library;  // generated code, if no module holds it
  find_module([&](const dl_phdr_info& module) {
    if (!contains(module, code)) return false;
    owner = owner_by_path(module.dlpi_name);
    return true;
  });
  return owner;
}

constinit std::atomic<unsigned long long> loads_logged{0};
constinit Next<int(void*)> next_dlclose("dlclose");

}  // namespace

Owner owner_of(const void* code) {
  const std::uint64_t page = as_number(code) >> kPageShift;
  auto& entry = owner_by_page[page % owner_by_page.size()];
  const std::uint64_t cached = entry.load(std::memory_order_relaxed);
  if (cached >> kOwnerBits == page) return static_cast<Owner>(cached % (1U << kOwnerBits));
  const Owner owner = find_owner(as_number(code));
  entry.store(page << kOwnerBits | static_cast<std::uint64_t>(owner), std::memory_order_relaxed);
  return owner;
}

std::uint64_t locate(std::uintptr_t code) {
  std::uint64_t place = 0;
  find_module([&](const dl_phdr_info& module) {
    if (!contains(module, code)) return false;
    place = std::uint64_t{id_of(module)} << wire::kModuleShift | (code - module.dlpi_addr);
    return true;
  });
  return place;
}

std::pair<std::uintptr_t, std::uintptr_t> extent_of_module(std::uintptr_t code) {
  std::pair<std::uintptr_t, std::uintptr_t> extent{code, code};
  find_module([&](const dl_phdr_info& module) {
    if (!contains(module, code)) return false;
    for (const ElfW(Phdr) & segment : segments(module)) {
      if (segment.p_type != PT_LOAD) continue;
      const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr;
      extent = {std::min(extent.first, start), std::max(extent.second, start + segment.p_memsz)};
    }
    return true;
  });
  return extent;
}

void log_new_modules() {
  unsigned long long loads = 0;
  find_module([&](const dl_phdr_info& module) { return loads = module.dlpi_adds, true; });
  if (loads_logged.exchange(loads) == loads) return;
  find_module([](const dl_phdr_info& module) {
    id_of(module);
    return false;
  });
}

std::uint32_t code_generation() { return generation.load(std::memory_order_relaxed); }

void code_unloaded() { ++generation; }

void forget_modules_in_child() {
  ids_lock.unlock();
  id_by_module.clear();
  last_id = 0;
  loads_logged = 0;
}

KERNTIME_EXPORT int dlclose(void* handle) noexcept {
  const auto unloads = [] {
    unsigned long long count = 0;
    find_module([&](const dl_phdr_info& module) { return count = module.dlpi_subs, true; });
    return count;
  };
  const auto before = unloads();
  const int result = next_dlclose.get()(handle);
  if (unloads() != before) {
    const Inside inside;
    const std::lock_guard lock(ids_lock);
    id_by_module.clear();
    for (auto& entry : owner_by_page) entry.store(0, std::memory_order_relaxed);
    code_unloaded();
  }
  return result;
}

}  // namespace kerntime::probe
