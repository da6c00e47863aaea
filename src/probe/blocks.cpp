// What kerntime's own libraries ask of the probe. See wire/blocks.hpp.
#include "wire/blocks.hpp"

#include <utility>

#include "probe/describe.hpp"
#include "probe/driver.hpp"
#include "probe/gpu_records.hpp"
#include "probe/process.hpp"
#include "probe/sources.hpp"
#include "probe/thread_log.hpp"
#include "probe/window.hpp"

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

}  // namespace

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
  process_folder().view().copy(block->folder.data(), block->folder.size() - 1);
}

// The caller does not hold the GIL, which a host function may need. Afterwards the logs have all of the block.
KERNTIME_EXPORT void kerntime_settle_block(const wire::Block* block) {
  const Inside inside;
  ThreadLog* log = own_log();
  if (log == nullptr) return;
  // Only a wait tells of a kernel that crashed.
  if (const CUresult result = wait_for_all_gpus(); result != CUDA_SUCCESS) {
    log->add_call({{.op = wire::Op::wait_device,
                    .name = log->literal_id("cuCtxSynchronize"),
                    .result = result,
                    .enter = block->until,
                    .exit = block->until}});
  }
  flush_gpu_records();
}

KERNTIME_EXPORT void kerntime_leave_block(const wire::Block* block) {
  const Inside inside;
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
