// Samples of the host's stacks. The runner takes them from outside, so the program runs no code for them: the probe
// only says, in its own memory, which threads are worth a look.
#pragma once

#include <array>
#include <cstdint>

#include "wire/log.hpp"

namespace kerntime::wire {

// It exists in the log folder if the runner samples. A process that has submitted work leaves an empty file there,
// named after its own folder, a dot, and the address of its Beacons.
inline constexpr const char* kBeaconFolder = "beacons";

// One thread that submits GPU work.
struct Beacon {
  std::int64_t left_cuda;  // when its last call returned. 0 during a call, and once the thread has ended
  std::uint64_t pthread, python_thread;
  std::int32_t tid;
};

struct Beacons {
  std::int64_t process_start;  // as in its folder's name. After an exec, the address holds something else
  std::uint64_t python_code_type;
  std::int64_t python_minor;  // 0 without an interpreter whose frames can be read
  std::array<Beacon*, 32> threads;
};

// The runner's own log, in the process's folder. It has Name records, and those below.
inline constexpr const char* kSampleLog = "samples.log";

// A frame inside the frames `caller`, or 0. `file` and `function` are ids of names.
struct alignas(kWord) SampledFrame {
  static constexpr Tag kTag{0x200};
  Header header;
  std::uint32_t id, caller;
  std::uint32_t file, function;  // native code has its module as its file, and no function
  std::uint64_t place;           // the line, or a return address in the module's own addresses
};

struct alignas(kWord) Sample {
  static constexpr Tag kTag{0x201};
  Header header;
  std::int32_t tid;
  std::uint32_t frame;  // 0 if the stack could not be read
  std::int64_t time, stands_for;
};

// Followed by what the system would not permit.
struct alignas(kWord) SamplingRefused {
  static constexpr Tag kTag{0x202};
  Header header;
};

}  // namespace kerntime::wire
