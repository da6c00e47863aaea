// What the probe keeps for the whole process: whether it records, where, and the log that all threads share.
#pragma once

#include <atomic>
#include <mutex>
#include <string_view>

#include "probe/log_file.hpp"
#include "probe/system.hpp"
#include "wire/path.hpp"

namespace kerntime::probe {

namespace detail {
extern constinit std::atomic<bool> recording;
extern constinit std::atomic<bool> polled_in_era;  // ThreadLog's. Every call reads both, so they share a cache line
extern constinit bool watching_memory, in_trial, in_replay, watching_kernels;
}  // namespace detail

inline bool watching_memory() { return detail::watching_memory; }

// These two kinds of rerun observe calls as a recording does, but log nothing. The library that replays also watches
// kernels, and that run is recorded.
inline bool in_trial() { return detail::in_trial; }
inline bool in_replay() { return detail::in_replay; }
inline bool in_rerun() { return in_trial() || (in_replay() && !detail::watching_kernels); }

// A thread that sees it begin also sees the settings that start_process() has read.
inline bool recording() { return detail::recording.load(std::memory_order_acquire); }

// Whether a hook should look at the call that it has caught.
inline bool observing() { return recording() && !Inside::already(); }

// Reads the environment. Called as the library loads, or by a CUDA call that another library makes before that.
void start_process();

// Stops for good, and leaves the errno for the report. The program goes on.
void stop_recording(int error);

// Stops for good, because all that was asked for has been recorded.
void finish_recording();

// Whether this process has logged anything yet.
bool has_logs();

// CUDA cannot be used in a child forked after this, so such a child records nothing until it calls exec.
void note_cuda_in_use();
bool uses_cuda();

void leave_marker(std::string_view name);

// Where its logs are, once it has any.
Path process_folder();

// The path of a thread's log, or of the process log for thread 0. Makes the process's folder if it is the first.
bool log_path(std::uint32_t thread, Path& path);

std::string_view executable_path();

// With the pid, it names the process's folder.
std::int64_t process_start();

// The installed code that counts as the user's, as in wire/installed.hpp.
std::string_view mine();

// The process log, locked for as long as this lives.
class ProcessLog {
 public:
  ProcessLog();
  LogFile* operator->() const;

 private:
  std::lock_guard<SpinLock> lock_;
};

void notice(wire::NoticeKind kind, std::string_view text = {}, std::uint64_t count = 0);

}  // namespace kerntime::probe
