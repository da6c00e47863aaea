#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "runner/descriptor.hpp"

namespace kerntime {

using Variables = std::map<std::string, std::string>;

// One of kerntime's own files that need the CUDA toolkit to build. Throws an Error if it is missing.
std::filesystem::path find_installed(const char* name);

// A private folder for what the probe writes, removed with it.
class LogFolder {
 public:
  static constexpr const char* kDescription = "run";  // only the folder of a recorded run has this file

  LogFolder();
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  LogFolder(LogFolder&& other) noexcept;
  LogFolder& operator=(LogFolder&&) = delete;
  ~LogFolder();

  // Where they are made.
  static std::filesystem::path parent();

  // Those of this user and host whose kerntime was killed, oldest first. Each stays, unless it is taken over.
  static std::vector<LogFolder> abandoned();
  void take_over() { is_ours_ = true; }

  // From now on it stays, however we end, until it is removed.
  void keep() { is_ours_ = false; }
  void remove();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // The bytes of the disk that logs must never take.
  [[nodiscard]] std::uintmax_t space_to_leave() const;

  // What a program's environment needs for the probe to enter it and write here. Throws an Error if there is no probe.
  [[nodiscard]] Variables probe_variables(bool extended) const;
  [[nodiscard]] Variables replay_variables() const;

 private:
  LogFolder(std::filesystem::path path, Descriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Descriptor lock_;  // the system lets go of it however we end
  bool is_ours_ = false;
};

}  // namespace kerntime
