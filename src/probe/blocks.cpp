// What kerntime's own libraries ask of the probe. See wire/blocks.hpp.
#include "probe/blocks.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "probe/describe.hpp"
#include "probe/driver.hpp"
#include "probe/fault_handler.hpp"
#include "probe/gpu_records.hpp"
#include "probe/process.hpp"
#include "probe/sources.hpp"
#include "probe/thread_log.hpp"
#include "probe/window.hpp"
#include "wire/blocks.hpp"

namespace kerntime::probe {
namespace {

constinit std::int64_t paused_at = 0;

CUresult wait_for_context() {
  const Asking asking;
  return driver().synchronize();
}

// Waits for the thread's context and for every primary one, unrecorded, so that no verdict rests on this wait.
// Gives the first error.
CUresult wait_for_all_gpus() {
  if (!uses_cuda() || describe::is_any_capture_open()) return CUDA_SUCCESS;  // a wait would invalidate the capture
  CUcontext own = nullptr;
  CUresult result = ask(driver().current_context, &own) && own != nullptr ? wait_for_context() : CUDA_SUCCESS;
  int devices = 0;
  ask(driver().device_count, &devices);
  for (CUdevice device = 0; device < devices; ++device) {
    unsigned flags = 0;
    int is_active = 0;
    CUcontext primary = nullptr;
    ask(driver().primary_state, device, &flags, &is_active);
    if (is_active == 0 || !ask(driver().retain_primary, &primary, device)) continue;
    if (primary != own && ask(driver().set_context, primary)) {
      if (const CUresult other = wait_for_context(); result == CUDA_SUCCESS) result = other;
      ask(driver().set_context, own);
    }
    ask(driver().release_primary, device);
  }
  return result;
}

ThreadLog* own_log() { return recording() ? ThreadLog::get() : nullptr; }

void log_own_time_since(std::int64_t start) {
  if (ThreadLog* log = own_log()) log->file().append(wire::ProbeCost{.start = start, .end = now()});
}

// A socket's path is limited to 107 bytes, which TMPDIR alone may exceed.
bool connect_to_runner(int socket) {
  const int folder = open((process_folder() << "/..").c_str(), O_PATH | O_CLOEXEC);
  if (folder < 0) return false;
  sockaddr_un address = wire::block_socket_in(folder);
  const bool connects = connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  close(folder);
  return connects;
}

// Gives text from malloc, or null. Python could ask by itself, but a test may have mocked its sockets and files.
char* ask_runner(const wire::Block& block) {
  const BlockedSignals blocked;  // one would cut the answer short
  const int runner = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (runner < 0) return nullptr;
  Path request;
  request << file_name(process_folder().view()) << " " << block.from << " " << block.until;
  const bool is_sent = connect_to_runner(runner) &&
                       send(runner, request.c_str(), request.view().size(), MSG_NOSIGNAL) > 0 &&
                       shutdown(runner, SHUT_WR) == 0;
  std::FILE* stream = is_sent ? fdopen(runner, "r") : nullptr;
  if (stream == nullptr) {
    close(runner);
    return nullptr;
  }
  char* answer = nullptr;
  std::size_t room = 0;
  if (getdelim(&answer, &room, '\0', stream) <= 0) std::free(std::exchange(answer, nullptr));
  std::fclose(stream);
  return answer;
}

// 0 if it is not known.
pid_t parent_of(pid_t process) {
  Path path;
  std::array<char, 128> start{};  // "PID (NAME) STATE PARENT", where a name may have any character
  const int file = open((path << "/proc/" << process << "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_read = read(file, start.data(), start.size() - 1) > 0;
  close(file);
  const std::string_view text = is_read ? start.data() : "";
  const std::size_t name_end = text.rfind(") ");
  pid_t parent = 0;
  if (name_end != text.npos && name_end + 4 < text.size()) std::from_chars(&text[name_end + 4], text.end(), parent);
  return parent;
}

}  // namespace

void log_ancestors() {
  const NoCancel no_cancel;
  wire::Ancestors record{};
  pid_t process = getpid();
  for (std::int32_t& parent : record.pids) parent = process = process > 1 ? parent_of(process) : 0;
  ProcessLog()->append(record);
}

KERNTIME_EXPORT wire::BlockState kerntime_open_block(wire::Block* block) {
  if (in_rerun()) return wire::BlockState::in_rerun;
  if (window::is_set()) return wire::BlockState::in_window;
  const Inside inside;
  ThreadLog* log = own_log();
  if (log == nullptr) return wire::BlockState::stopped;
  log->flush_trailing_reads();
  log->prepare();
  window::open_block();
  block->from = now();
  return wire::BlockState::open;
}

// The caller holds the GIL.
KERNTIME_EXPORT void kerntime_close_block(wire::Block* block) {
  block->until = now();
  const Inside inside;
  if (ThreadLog* log = own_log()) {
    log->flush_trailing_reads();
    sources::keep_cells();
  }
}

// The caller does not hold the GIL, which a host function may need.
KERNTIME_EXPORT void kerntime_report_block(wire::Block* block) {
  const Inside inside;
  ThreadLog* log = own_log();
  // Only a wait tells of a kernel that crashed.
  if (const CUresult result = log != nullptr ? wait_for_all_gpus() : CUDA_SUCCESS; result != CUDA_SUCCESS) {
    log->add_call({{.op = wire::Op::wait_device,
                    .name = log->literal_id("cuCtxSynchronize"),
                    .result = result,
                    .enter = block->until,
                    .exit = block->until}});
  }
  if (log != nullptr) flush_gpu_records();
  block->answer = ask_runner(*block);
}

KERNTIME_EXPORT void kerntime_leave_block(wire::Block* block) {
  const Inside inside;
  std::free(std::exchange(block->answer, nullptr));
  window::close_block();
  log_own_time_since(block->until);
}

KERNTIME_EXPORT wire::Loan kerntime_pause_recording() {
  if (!recording() || in_rerun()) return wire::Loan::none;
  const Inside inside;
  paused_at = now();
  window::pause();
  wait_for_all_gpus();
  return lend_cupti();
}

KERNTIME_EXPORT void kerntime_resume_recording() {
  if (paused_at == 0) return;
  const Inside inside;
  wait_for_all_gpus();  // the work of a function that threw must not pass for later work
  take_cupti_back();
  window::resume();
  log_own_time_since(std::exchange(paused_at, 0));
}

}  // namespace kerntime::probe
