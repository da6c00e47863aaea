#include "probe/prefault.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <array>
#include <atomic>

#include "probe/system.hpp"

namespace kerntime::probe::prefault {
namespace {

// Each is 0, or the address of pages, plus kBusy while they are being served.
constinit std::array<std::atomic<std::uintptr_t>, 16> orders{};
constexpr std::uintptr_t kBusy = 1;

bool change(std::atomic<std::uintptr_t>& slot, std::uintptr_t from, std::uintptr_t to) {
  return slot.compare_exchange_strong(from, to);
}

}  // namespace

void at_once(std::byte* pages, std::size_t bytes) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack and older kernels refuse
  madvise(pages, bytes, kPopulateWrite);
}

void order(std::byte* pages) {
  for (auto& slot : orders) {
    if (change(slot, 0, as_number(pages))) return;
  }
}

void withdraw(std::byte* pages) {
  for (auto& slot : orders) {
    change(slot, as_number(pages), 0);
    while (slot == as_number(pages) + kBusy) sched_yield();
  }
}

void serve_orders() {
  for (auto& slot : orders) {
    const std::uintptr_t pages = slot & ~kBusy;
    if (pages == 0 || !change(slot, pages, pages + kBusy)) continue;
    at_once(reinterpret_cast<std::byte*>(pages), kOrderBytes);
    slot = 0;
  }
}

void forget_in_child() {
  for (auto& slot : orders) slot = 0;
}

}  // namespace kerntime::probe::prefault
