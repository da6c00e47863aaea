// What kerntime's own kernels do.
#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "driver.hpp"
#include "sampling/kernels.hpp"
#include "simulator.hpp"

namespace simulator {
namespace {

using kerntime::sampling::ClockReading;
using kerntime::sampling::Job;

bool cold = false, persisting = false;

std::span<Job> jobs_of(const Launch& launch) { return {launch.get<Job*>(0), launch.grid[0]}; }

// STAND_IN_NEIGHBOURS is the percentage of a long watch that other processes take.
ClockReading reading_of(std::uint64_t length) {
  const std::uint64_t lost = length > 1'000'000 ? length * stand_in::setting("STAND_IN_NEIGHBOURS", 0) / 100 : 0;
  return {(length - lost) * 3 / 2, length - lost, 32, lost};
}

}  // namespace

void flush_cache() { cold = !persisting; }
void persist_in_cache(bool persists) { persisting = persists; }
std::uint64_t cache_penalty() { return std::exchange(cold, false) ? kColdCache : 0; }

CUfunction own_kernel(const std::string& name) {
  return define(name, {}, [name](const Launch& launch) -> std::uint64_t {
    if (name == "kerntime_open" && launch.get<std::uint64_t>(1) != 0) flush_cache();
    if (name == "kerntime_hold") hold_gpu(launch.get<kerntime::sampling::Hold*>(0));
    if (name == "kerntime_close") *launch.get<ClockReading*>(0) = reading_of(launch.get<std::uint64_t>(1));
    if (name == "kerntime_close") cache_penalty();
    for (Job& job : name == "kerntime_digest" ? jobs_of(launch) : std::span<Job>()) {
      job.value = std::hash<std::string_view>{}({reinterpret_cast<const char*>(job.from), job.bytes});
    }
    for (const Job& job : name == "kerntime_copy" ? jobs_of(launch) : std::span<Job>()) {
      auto* to = reinterpret_cast<void*>(job.to);
      job.from != 0 ? std::memcpy(to, reinterpret_cast<void*>(job.from), job.bytes)
                    : std::memset(to, static_cast<int>(job.value), job.bytes);
    }
    return name == "kerntime_hold" && launch.get<void*>(0) == nullptr ? launch.get<std::uint64_t>(1) : 0;
  });
}

}  // namespace simulator
