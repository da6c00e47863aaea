// Another process's memory, read while it runs. Whatever comes from it may be torn or stale.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>

namespace kerntime {

class RemoteMemory {
 public:
  explicit RemoteMemory(pid_t pid) : pid_(pid) {}

  // Up to `bytes`, as far as they are mapped. With none, errno says why.
  [[nodiscard]] std::string read(std::uint64_t address, std::size_t bytes) const {
    std::string found(bytes, '\0');
    found.resize(copy(address, found.data(), bytes));
    return found;
  }

  template <class Value = std::uint64_t>
  [[nodiscard]] std::optional<Value> at(std::uint64_t address) const {
    Value value{};
    return copy(address, &value, sizeof value) == sizeof value ? std::optional(value) : std::nullopt;
  }

 private:
  std::size_t copy(std::uint64_t address, void* to, std::size_t bytes) const {
    const iovec ours{to, bytes};
    const iovec theirs{reinterpret_cast<void*>(address), bytes};
    const ssize_t count = process_vm_readv(pid_, &ours, 1, &theirs, 1, 0);
    if (count >= 0) errno = EFAULT;
    return count > 0 ? static_cast<std::size_t>(count) : 0;
  }

  pid_t pid_;
};

}  // namespace kerntime
