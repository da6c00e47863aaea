#include "queue.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <thread>

using stand_in::queue::Clock;

struct CUevent_st {
  Clock::time_point reached;
};

namespace {

std::mutex lock;
std::array<Clock::time_point, 16> ends;  // of the latest kernels, oldest first

}  // namespace

Clock::time_point stand_in::queue::idle_from() {
  const std::lock_guard guard(lock);
  return std::max(ends.back(), Clock::now());
}

Clock::time_point stand_in::queue::add(Clock::duration length) {
  const std::lock_guard guard(lock);
  std::this_thread::sleep_until(ends.front());
  const Clock::time_point start = std::max(ends.back(), Clock::now());
  std::shift_left(ends.begin(), ends.end(), 1);
  ends.back() = start + length;
  return start;
}

void stand_in::queue::drain() {
  static const bool spins = std::getenv("STAND_IN_SPINS") != nullptr;
  // In naps, so that they outnumber the times that a busy host takes the thread off its core.
  constexpr std::chrono::milliseconds kNap(2);
  for (const Clock::time_point end = idle_from(); Clock::now() < end;) {
    if (!spins) std::this_thread::sleep_until(std::min(end, Clock::now() + kNap));
  }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h names them in another style

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  event->reached = stand_in::queue::idle_from();
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  std::this_thread::sleep_until(event->reached);
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) { return event->reached > Clock::now() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }

CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent second) {
  if (second->reached > Clock::now()) return CUDA_ERROR_NOT_READY;
  *milliseconds = std::chrono::duration<float, std::milli>(second->reached - first->reached).count();
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
