// Keeps the probe in the programs that this one starts, even if it gives them an environment of its own making.
//
// The variables that were missing are added, with a list of their names. The child's probe takes them out of the
// environment again before main, so the child sees just what its parent gave it.
// Nothing here allocates or takes a lock, since it runs between vfork and exec.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace kerntime::probe {

using Words = char* const*;  // as exec takes them. A null pointer is an empty list

// Empty if the probe was not started by kerntime.
std::string_view log_folder();

// The environment that a child is about to be given.
class ChildEnvironment {
 public:
  explicit ChildEnvironment(Words given);

  // The probe would load and record.
  [[nodiscard]] bool is_whole() const { return has_probe_ && has_folder_ && allows_any_link_order_; }
  [[nodiscard]] bool preloads_probe() const { return has_probe_ && has_folder_; }

  // It does not belong to another kerntime, and the child could reach the probe and the logs.
  [[nodiscard]] bool can_be_restored() const;

  // These build a new list in `room`, which must have that many bytes.
  [[nodiscard]] std::size_t room_needed() const;
  struct Changed {
    Words all;
    std::span<char* const> added;
  };
  Changed restored(void* room) const;
  Changed with_unseen_id(void* room, std::int64_t id) const;

 private:
  std::span<char* const> given_;
  const char *preload_, *sanitizer_options_;  // null if they are not set
  bool has_probe_, has_folder_, has_other_folder_, allows_any_link_order_;
};

}  // namespace kerntime::probe
