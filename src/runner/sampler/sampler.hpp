// Samples the stacks of threads that submit GPU work, while they are away from CUDA. See wire/samples.hpp.
#pragma once

#include <atomic>
#include <filesystem>
#include <thread>

namespace kerntime {

// It works, on a thread of its own, for as long as it lives. Whatever goes wrong only ends the sampling.
class HostSampler {
 public:
  explicit HostSampler(const std::filesystem::path& logs);
  HostSampler(const HostSampler&) = delete;
  HostSampler& operator=(const HostSampler&) = delete;
  ~HostSampler();

 private:
  std::atomic<bool> ends_ = false;
  std::thread thread_;
};

}  // namespace kerntime
