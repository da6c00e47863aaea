#include "probe/guard.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <utility>

#include "probe/fault_handler.hpp"
#include "probe/process.hpp"
#include "probe/thread_log.hpp"

namespace kerntime::probe::guard {
namespace {

using wire::Op;

std::uintptr_t page_below(std::uintptr_t address) { return address & ~(page_size() - 1); }
std::uintptr_t page_above(std::uintptr_t address) { return page_below(address + page_size() - 1); }

struct Extent {
  std::uintptr_t start, end;
  [[nodiscard]] bool holds(std::uintptr_t address) const { return start <= address && address < end; }
  [[nodiscard]] bool meets(Extent other) const { return start < other.end && other.start < end; }
  [[nodiscard]] Extent pages() const { return {page_below(start), page_above(end)}; }
  [[nodiscard]] Extent within(Extent other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
};

struct Region {
  Extent bytes, pages;
  bool open;                      // some page is accessible
  std::uint32_t in_system_calls;  // while there are any, it must stay open
  std::uint32_t next_cut;
  std::array<std::uintptr_t, 64> cuts;  // the ends of its latest copies: a fault opens only the part between two
};

constinit SpinLock lock;
constinit std::array<Region, 4096> table{};
constinit std::atomic<std::size_t> count{0};
constinit std::atomic<bool> any_open{false}, armed_before{false}, stopped{false};
// Bounds on all regions, so that most system calls need no lock.
constinit std::atomic<std::uintptr_t> lowest{UINTPTR_MAX}, highest{0};
constinit thread_local bool owes_rearming = false;
constinit thread_local bool holds_lock = false;  // writing the log makes system calls, which come back here

std::span<Region> regions() { return {table.data(), count.load()}; }

class Holding {
 public:
  Holding() {
    lock.lock();
    holds_lock = true;
  }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() {
    holds_lock = false;
    lock.unlock();
  }
};

// A signal handler that touched guarded memory while its thread held the lock would wait for ever.
struct Locked {
  BlockedSignals signals;
  Holding holding;
};

bool protect(Extent pages, int access) {
  return pages.start >= pages.end ||
         mprotect(reinterpret_cast<void*>(pages.start), pages.end - pages.start, access) == 0;
}

void open(Extent pages, int access) {
  for (Region& region : regions()) {
    if (!region.pages.meets(pages)) continue;
    // Too many separate mappings: opening all of it merges them again.
    if (!protect(pages.within(region.pages), access)) protect(region.pages, PROT_READ | PROT_WRITE);
    region.open = true;
    any_open = true;
  }
}

void log_access(std::uintptr_t address, Extent opened, std::uint16_t flags, ReturnSlot caller) {
  ThreadLog* log = recording() ? ThreadLog::get() : nullptr;
  if (log == nullptr) return;
  const std::int64_t time = now();
  log->begin_slow();
  std::uint32_t stack = 0;
  if ((flags & wire::flag::kUnwatched) == 0)
    stack = caller != nullptr ? log->stack_id(caller) : log->interrupted_stack_id();
  log->add_call({{.op = Op::host_access,
                  .flags = flags,
                  .name = log->literal_id("host access"),
                  .stack = stack,
                  .enter = time,
                  .exit = time},
                 {.handle = address, .other = opened.start, .bytes = opened.end - opened.start}});
}

void arm() {
  owes_rearming = false;
  armed_before = true;
  if (!any_open) return;
  ThreadLog* log = ThreadLog::get();
  if (log != nullptr) log->begin_slow();
  const Locked locked;
  any_open = false;
  for (Region& region : regions()) {
    if (!region.open) continue;
    if (region.in_system_calls == 0 && protect(region.pages, PROT_NONE)) {
      region.open = false;
    } else {
      any_open = true;
      log_access(region.bytes.start, region.pages, wire::flag::kUnwatched, nullptr);
    }
  }
  if (log != nullptr) log->end_slow();
}

bool is_on_own_stack(std::uintptr_t address) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
  void* base = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &base, &bytes);
  pthread_attr_destroy(&attributes);
  return address - as_number(base) < bytes;
}

// The driver's allocations share pages only with each other. The program's own memory may share them with anything.
Extent guardable_pages(const Call& call, Extent bytes) {
  if (stopped) return {};
  if (call.handle_out != nullptr) return bytes.pages();
  if (call.special_memory || is_on_own_stack(bytes.start)) return {};
  return {page_above(bytes.start), page_below(bytes.end)};
}

// These make their system calls without the C library, for buffers that the kernel uses at any later time.
bool has_asynchronous_io_library() {
  return std::ranges::any_of(std::array{"liburing.so.2", "liburing.so.1", "libaio.so.1", "libaio.so.1t64"},
                             [](const char* name) { return loaded_library(name) != nullptr; });
}

void add_region(const Call& call) {
  if (!stopped && has_asynchronous_io_library()) stop_guarding();
  const Extent bytes{call.operands.handle, call.operands.handle + call.operands.bytes};
  const Extent pages = guardable_pages(call, bytes);
  install_fault_handler();
  const Locked locked;
  if (std::ranges::any_of(regions(), [&](const Region& region) { return region.bytes.start == bytes.start; })) return;
  const bool added = pages.start < pages.end && count < table.size();
  if (added) {
    table[count] = {.bytes = bytes, .pages = pages, .open = true};
    ++count;
    any_open = true;
    lowest = std::min({lowest.load(), pages.start, bytes.start});
    highest = std::max(highest.load(), pages.end);
  }
  if (!added || pages.start > bytes.start || pages.end < bytes.end) {
    log_access(bytes.start, bytes, wire::flag::kUnwatched | wire::flag::kForGood, nullptr);
  }
}

// The driver is about to unmap or pin pages, which it cannot do to guarded ones.
void open_for_driver(const Call& call) {
  const bool everything = call.op != Op::free && call.op != Op::allocate;
  const Extent bytes{call.operands.handle, call.operands.handle + std::max<std::uint64_t>(call.operands.bytes, 1)};
  const Locked locked;
  for (const Region& region : regions()) {
    if (everything || region.bytes.pages().meets(bytes)) {
      open(region.pages, PROT_READ | PROT_WRITE);
      owes_rearming = true;
    }
  }
  const std::span all = regions();
  const auto kept_end = std::remove_if(all.begin(), all.end(), [&](const Region& region) {
    return call.op == Op::end_context || (call.op == Op::free && region.bytes.start == bytes.start);
  });
  count = static_cast<std::size_t>(kept_end - all.begin());
}

void add_cuts(std::uintptr_t start, std::size_t bytes) {
  if (start < lowest || start >= highest) return;
  const Locked locked;
  for (Region& region : regions()) {
    for (const std::uintptr_t cut : {start, start + bytes}) {
      if (region.bytes.holds(cut) && std::ranges::count(region.cuts, cut) == 0)
        region.cuts[region.next_cut++ % region.cuts.size()] = cut;
    }
  }
}

// The pages that lie wholly in the same part as the address, and its own.
Extent part_around(const Region& region, std::uintptr_t address) {
  Extent part = region.bytes;
  for (const std::uintptr_t cut : region.cuts) {
    if (cut <= address) part.start = std::max(part.start, cut);
    if (cut > address) part.end = std::min(part.end, cut);
  }
  const Extent own = Extent{address, address + 1}.pages();
  if (!part.holds(address)) return own;
  return Extent{std::min(page_above(part.start), own.start), std::max(page_below(part.end), own.end)}.within(
      region.pages);
}

bool starts_watching(const Call& call) {
  const auto on_host = [](wire::Memory memory) {
    return memory == wire::Memory::pageable || memory == wire::Memory::pinned;
  };
  switch (call.op) {
    case Op::launch:
    case Op::launch_graph:
    case Op::memset: return (call.flags & wire::flag::kCaptured) == 0;
    case Op::copy: return (call.flags & wire::flag::kAsync) != 0 || !on_host(call.operands.memory);
    case Op::wait_device:
    case Op::wait_stream:
    case Op::wait_event: return armed_before;
    default: return false;
  }
}

const Region* region_around(std::uintptr_t address) {
  const auto found = std::ranges::find_if(regions(), [&](const Region& each) { return each.bytes.holds(address); });
  return found != regions().end() ? &*found : nullptr;
}

// Regions that share a page with one that is dropped must go too, or they would guard that page again.
void drop(Extent pages) {
  const auto meets = [&](const Region& region) { return region.pages.meets(pages); };
  for (auto found = regions().begin(); (found = std::ranges::find_if(regions(), meets)) != regions().end();) {
    protect(found->pages, PROT_READ | PROT_WRITE);
    log_access(found->bytes.start, found->bytes, wire::flag::kUnwatched | wire::flag::kForGood, nullptr);
    pages = {std::min(pages.start, found->pages.start), std::max(pages.end, found->pages.end)};
    *found = regions().back();
    --count;
  }
}

}  // namespace

__attribute__((noinline)) void before(const Call& call) {
  if (count == 0) return;
  const bool names_pages = call.op == Op::free || (call.op == Op::allocate && call.handle_out == nullptr);
  if (names_pages || call.op == Op::end_context || call.op == Op::unload_code || call.op == Op::prefetch)
    open_for_driver(call);
  if (call.op == Op::copy && (call.flags & wire::flag::kAsync) != 0) {
    add_cuts(call.operands.handle, call.operands.bytes);
    add_cuts(call.operands.other, call.operands.bytes);
  }
}

__attribute__((noinline)) void after(const Call& call) {
  const wire::Memory memory = call.operands.memory;
  if (call.op == Op::allocate && call.result == CUDA_SUCCESS &&
      (memory == wire::Memory::pinned || memory == wire::Memory::managed)) {
    add_region(call);
  }
  if (count != 0 && recording() && (starts_watching(call) || (owes_rearming && armed_before))) arm();
}

bool handle_fault(std::uintptr_t address, bool writes) {
  const bool by_driver = Inside::already();
  const Inside inside;
  const Holding held;
  auto region = std::ranges::find_if(
      regions(), [&](const Region& each) { return each.bytes.holds(address) && each.pages.holds(address); });
  if (region == regions().end())
    region = std::ranges::find_if(regions(), [&](const Region& each) { return each.pages.holds(address); });
  if (region == regions().end()) return false;

  if (ThreadLog* log = by_driver || !recording() ? nullptr : ThreadLog::get()) log->begin_slow();
  const Extent part = part_around(*region, address);
  open(part, writes || region->in_system_calls != 0 ? PROT_READ | PROT_WRITE : PROT_READ);
  if (by_driver) {
    owes_rearming = true;
  } else {
    log_access(address, part, writes ? wire::flag::kWrites : 0, nullptr);
  }
  return true;
}

bool may_guard(const void* buffer, std::size_t bytes) {
  return bytes != 0 && Extent{as_number(buffer), as_number(buffer) + bytes}.meets({lowest, highest}) && !holds_lock;
}

// Call with the lock held. Returns whether any of it is guarded.
bool OpenForSystem::hold(std::uintptr_t start, std::uintptr_t end) {
  for (Region& region : regions()) {
    if (!region.pages.meets({start, end})) continue;
    ++region.in_system_calls;
    start_ = start;
    end_ = end;
  }
  if (start_ != end_) open(Extent{start, end}.pages(), PROT_READ | PROT_WRITE);
  return start_ != end_;
}

OpenForSystem::OpenForSystem(const void* buffer, std::size_t bytes, bool writes, ReturnSlot caller) {
  if (!may_guard(buffer, bytes)) return;
  const Extent extent{as_number(buffer), as_number(buffer) + bytes};
  const KeepErrno keep;
  const bool by_driver = Inside::already();
  const Inside inside;
  const Locked locked;
  if (!hold(extent.start, extent.end)) return;
  owes_rearming |= by_driver;
  if (by_driver) return;
  log_access(extent.start, extent, wire::flag::kWholeRange | (writes ? wire::flag::kWrites : 0), caller);
  log_access(extent.start, extent.pages(), wire::flag::kUnwatched,
             nullptr);  // it is open for writing, whatever the call did
}

OpenForSystem::OpenForSystem(const void* pointer) {
  if (!may_guard(pointer, 1)) return;
  const KeepErrno keep;
  const bool by_driver = Inside::already();
  const Inside inside;
  const Locked locked;
  const Region* region = region_around(as_number(pointer));
  if (region == nullptr || !hold(region->pages.start, region->pages.end)) return;
  owes_rearming |= by_driver;
  if (!by_driver) log_access(region->bytes.start, region->pages, wire::flag::kUnwatched, nullptr);
}

OpenForSystem::OpenForSystem(Everything /*tag*/) {
  if (count == 0 || holds_lock) return;
  const KeepErrno keep;
  const bool by_driver = Inside::already();
  const Inside inside;
  const Locked locked;
  hold(lowest, highest);
  owes_rearming |= by_driver;
  if (by_driver) return;
  for (const Region& region : regions()) log_access(region.bytes.start, region.pages, wire::flag::kUnwatched, nullptr);
}

OpenForSystem::~OpenForSystem() {
  if (start_ == end_) return;
  const KeepErrno keep;
  const Locked locked;
  for (Region& region : regions()) {
    if (region.pages.meets({start_, end_}) && region.in_system_calls != 0) --region.in_system_calls;
  }
}

void stop_guarding(const void* pointer) {
  if (!may_guard(pointer, 1)) return;
  const KeepErrno keep;
  const Inside inside;
  const Locked locked;
  if (const Region* region = region_around(as_number(pointer))) drop(region->pages);
}

void stop_guarding() {
  stopped = true;
  if (count == 0) return;
  const KeepErrno keep;
  const Inside inside;
  const Locked locked;
  drop({lowest, highest});
}

void open_all_in_child() {
  lock.unlock();
  for (const Region& region : regions()) protect(region.pages, PROT_READ | PROT_WRITE);
  count = 0;
}

}  // namespace kerntime::probe::guard
