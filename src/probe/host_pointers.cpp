#include "probe/host_pointers.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "probe/driver.hpp"
#include "probe/python.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {
namespace {

using processor::kFirstMapped;

// Where a program that is not position-independent starts.
constexpr std::uint64_t kFirstFixed = 0x400000, kEndOfAddresses = 1ULL << processor::kAddressBits;

// CUDA takes addresses for device memory in blocks of 2 MiB. The host's pages are multiples of 4 KiB, whatever their
// size.
constexpr unsigned kHostPageBits = 12, kDeviceBlockBits = 21;
constexpr unsigned kAgeBits = 63 - processor::kAddressBits;  // what an entry has left beside an address and the answer

// What is known of blocks and pages. Each entry is one word, so threads need no lock.
constinit std::array<std::atomic<std::uint64_t>, 4096> known_pieces{};
constinit std::atomic<std::uint16_t> age{0};

class Piece {
 public:
  Piece(std::uint64_t address, unsigned bits)
      : entry_(known_pieces[(address >> bits) % known_pieces.size()]),
        key_((address >> bits << bits | bits) << kAgeBits | age.load(std::memory_order_relaxed) % (1U << kAgeBits)) {}

  [[nodiscard]] std::optional<bool> is_hosts() const {
    const std::uint64_t entry = entry_.load(std::memory_order_relaxed);
    return entry >> 1U == key_ ? std::optional((entry & 1U) != 0) : std::nullopt;
  }
  void remember(bool is_hosts) const { entry_.store(key_ << 1U | (is_hosts ? 1U : 0U), std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t>& entry_;
  std::uint64_t key_;
};

// The kernel reads the set before it rejects the operation, and nothing else happens.
bool is_readable(std::uint64_t address) {
  constexpr int kNoOperation = -1;
  syscall(SYS_rt_sigprocmask, kNoOperation, address / sizeof address * sizeof address, nullptr, sizeof address);
  return errno != EFAULT;
}

__attribute__((noinline)) bool is_hosts(std::uint64_t address) {
  const Piece block(address, kDeviceBlockBits);
  const Piece page(address, kHostPageBits);
  if (const std::optional<bool> known = block.is_hosts()) return *known;
  if (const std::optional<bool> known = page.is_hosts()) return *known;
  const wire::Memory memory = memory_at(address);  // first, since reading managed memory would move it
  const bool found = memory <= wire::Memory::pageable && is_readable(address);
  (memory == wire::Memory::device ? block : page).remember(found);
  return found;
}

// An interpreter's low heap spans the sizes of ordinary arrays, and holds no array of any size.
bool is_in_low_heap(std::uint64_t word) {
  return word < as_number(sbrk(0)) && as_number(sbrk(0)) < kFirstMapped && !python::is_known();
}

}  // namespace

bool holds_host_pointer(std::span<const std::byte> bytes) {
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if (word < kFirstFixed || word >= kEndOfAddresses) continue;
    if ((word >= kFirstMapped || is_in_low_heap(word)) && is_hosts(word)) return true;
  }
  return false;
}

void forget_addresses() { ++age; }

std::uint16_t age_of_addresses() { return age.load(std::memory_order_relaxed); }

}  // namespace kerntime::probe
