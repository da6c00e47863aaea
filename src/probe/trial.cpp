#include "probe/trial.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <span>
#include <utility>

#include "probe/describe.hpp"
#include "probe/driver.hpp"
#include "probe/modules.hpp"
#include "probe/python.hpp"
#include "probe/remedies.hpp"
#include "probe/system.hpp"
#include "wire/environment.hpp"
#include "wire/open_quietly.hpp"
#include "wire/plan.hpp"

namespace kerntime::probe::trial {
namespace {

using wire::Op;

constinit wire::Plan* plan = nullptr;
constinit std::span<wire::Site> sites;
constinit std::span<const wire::Step> steps;

constinit Path remedies_path;
constinit remedies::Before* remedies_before = nullptr;
constinit remedies::After* remedies_after = nullptr;
constinit std::atomic<remedies::Release*> remedies_release{nullptr};

struct Stacks {
  StackCache native;
  FixedMap<std::uint32_t, 1 << 16> with_python;
};

struct Thread {
  Stacks* stacks;
  std::uint32_t generation, stack;
  wire::Fingerprint situation;
  bool planned;          // the call is one that a trial may skip, so no run may rely on it
  wire::Site* remedied;  // the site whose remedy is for this call
  bool ends_step;
};
constinit thread_local Thread thread{};

struct PendingDownload {
  std::uint32_t stack;
  std::uint64_t stream, address, bytes;
  bool operator==(const PendingDownload&) const = default;
};
constinit SpinLock downloads_lock;
constinit std::array<PendingDownload, 1024> pending{};
constinit std::atomic<std::size_t> pending_count{0};

wire::Fingerprint fingerprint_of(const UnwoundStack& stack) {
  wire::Fingerprint print;
  for (const std::uintptr_t address : std::span(stack.addresses.data(), stack.depth)) {
    print.add(locate(address) % (1ULL << wire::kModuleShift));
  }
  return print;
}

std::uint32_t fingerprint(ReturnSlot caller) {
  if (thread.stacks == nullptr) thread.stacks = static_cast<Stacks*>(map_pages(sizeof(Stacks)));
  if (thread.stacks == nullptr) return 0;
  if (std::exchange(thread.generation, code_generation()) != code_generation()) thread.stacks->native.clear();
  std::uint32_t native = thread.stacks->native.find(caller);
  if (native == 0) {
    const UnwoundStack stack = unwind(caller);
    thread.stacks->native.remember(stack, native = fingerprint_of(stack).value());
  }

  const std::uint64_t key = python::is_known() ? python::stack_key(native) : 0;
  if (key == 0) return native;
  if (const std::uint32_t* known = thread.stacks->with_python.find(key)) return *known;
  wire::Fingerprint print = fingerprint_of(unwind(caller));
  python::walk([&](const python::Frame& frame) { print.add(frame.position().mark); });
  return thread.stacks->with_python.insert(key) = print.value();
}

wire::Site* site_of(std::uint32_t stack, wire::Action action) {
  const auto site = std::ranges::lower_bound(sites, stack, {}, &wire::Site::stack);
  return site != sites.end() && site->stack == stack && site->action == action ? &*site : nullptr;
}

// Counts the run, and gives the step that it is in, if any.
const wire::Step* next_run(wire::Site& site, std::uint64_t& run) {
  run = std::atomic_ref(site.runs).fetch_add(1, std::memory_order_relaxed);
  const auto own = steps.subspan(site.first_step, site.steps);
  const auto step = std::ranges::lower_bound(own, run, {}, &wire::Step::last);
  return step != own.end() && step->first <= run ? &*step : nullptr;
}

bool is_planned(wire::Site& site, std::uint32_t situation) {
  std::uint64_t run = 0;
  const wire::Step* step = next_run(site, run);
  return step != nullptr && step->situation == situation;
}

void load_remedies() {
  void* library = open_library(remedies_path.c_str());
  if (library == nullptr) return;
  remedies_before = reinterpret_cast<remedies::Before*>(real_dlsym()(library, "kerntime_replay_remedy_before"));
  remedies_after = reinterpret_cast<remedies::After*>(real_dlsym()(library, "kerntime_replay_remedy_after"));
  remedies_release = reinterpret_cast<remedies::Release*>(real_dlsym()(library, "kerntime_replay_remedy_release"));
}

// Returns whether a remedy has made the call in its own way.
bool apply_remedies(Call& call, bool has_stack) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  if (remedies_path.empty()) return false;
  pthread_once(&once, load_remedies);
  const auto site = has_stack ? std::ranges::lower_bound(sites, thread.stack, {}, &wire::Site::stack) : sites.end();
  std::uint64_t run = 0;
  const bool is_its_site = site != sites.end() && site->stack == thread.stack && is_remedy(site->action);
  const wire::Step* step = is_its_site ? next_run(*site, run) : nullptr;
  thread.remedied = step != nullptr && site->enabled ? &*site : nullptr;
  thread.ends_step = thread.remedied != nullptr && run == step->last && step->situation == wire::kEndsRow;
  return remedies_before != nullptr && remedies_before(call, thread.remedied);
}

void release_remedies() {
  if (remedies::Release* release = remedies_release) release();
}

// Call with the lock held.
void digest(const PendingDownload& download) {
  const std::int64_t start = monotonic_now();
  const std::size_t bytes =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(download.address), download.bytes});
  for (std::size_t step = 0; step < plan->downloads.size(); ++step) {
    wire::Download& slot = plan->downloads[(download.stack + step) % plan->downloads.size()];
    if (slot.stack != 0 && slot.stack != download.stack) continue;
    slot.stack = download.stack;
    slot.digest = slot.digest * 31 + bytes;
    const std::size_t words = download.bytes / sizeof(float);
    for (std::size_t i = 0; i < slot.sample.size() && words != 0; ++i)
      std::memcpy(&slot.sample[i], reinterpret_cast<const float*>(download.address) + i * words / slot.sample.size(),
                  sizeof(float));
    break;
  }
  plan->digesting += monotonic_now() - start;
}

// A download into pinned memory is read at the next wait for its stream that no trial skips.
void follow_downloads(const Call& call) {
  const wire::Operands& operands = call.operands;
  const bool download = call.op == Op::copy && (call.flags & (wire::flag::kStrided | wire::flag::kCaptured)) == 0 &&
                        (operands.memory == wire::Memory::pageable || operands.memory == wire::Memory::pinned);
  if (!download && (pending_count == 0 || thread.planned)) return;
  const std::lock_guard lock(downloads_lock);
  const std::span waiting(pending.data(), pending_count.load());
  if (download) {
    const PendingDownload next{thread.stack, call.stream, operands.handle, operands.bytes};
    if (operands.memory == wire::Memory::pageable || (call.flags & wire::flag::kAsync) == 0) return digest(next);
    if (waiting.size() < pending.size() && std::ranges::count(waiting, next) == 0) pending[pending_count++] = next;
  } else if (call.op == Op::free || call.op == Op::end_context) {
    pending_count = 0;
  } else if (call.op == Op::wait_device || call.op == Op::wait_stream) {
    const auto kept_end = std::remove_if(waiting.begin(), waiting.end(), [&](const PendingDownload& each) {
      const bool arrived = call.op == Op::wait_device || each.stream == call.stream;
      if (arrived) digest(each);
      return arrived;
    });
    pending_count = static_cast<std::size_t>(kept_end - waiting.begin());
  }
}

}  // namespace

bool start(const char* path) {
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  const auto bytes = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return false;
  plan = static_cast<wire::Plan*>(mapped);
  remedies_path << wire::variable(wire::kRemediesVariable);
  sites = {reinterpret_cast<wire::Site*>(plan + 1), plan->sites};
  steps = {reinterpret_cast<const wire::Step*>(sites.data() + sites.size()), plan->steps};
  return true;
}

__attribute__((noinline)) bool before(Call& call) {
  thread.planned = false;
  const bool has_stack = wire::shapes_situation(call.op) || is_explicit_wait(call.op) || call.op == Op::allocate;
  if (has_stack) thread.stack = fingerprint(call.caller);
  if (wire::shapes_situation(call.op)) {
    if (plan->first_submission == 0 && call.op != Op::free) plan->first_submission = monotonic_now();
    thread.situation.add(thread.stack);
  }
  const bool is_replaced = apply_remedies(call, has_stack);
  if (!is_explicit_wait(call.op)) return is_replaced;
  const std::uint32_t situation = std::exchange(thread.situation, {}).value();
  wire::Site* site = site_of(thread.stack, wire::Action::skip_wait);
  thread.planned = site != nullptr && is_planned(*site, situation);
  if (!thread.planned || !site->enabled) return false;
  std::atomic_ref(site->applied).fetch_add(1, std::memory_order_relaxed);
  return true;
}

__attribute__((noinline)) void after(const Call& call) {
  if (remedies_after != nullptr) remedies_after(call, thread.remedied);
  if (thread.ends_step) release_remedies();
  if (call.result != CUDA_SUCCESS) return;
  follow_downloads(call);
  if (!thread.planned && (is_explicit_wait(call.op) || call.op == Op::copy)) plan->last_wait = monotonic_now();
}

void before_clock_read(ReturnSlot caller) {
  release_remedies();
  wire::Site* site = site_of(fingerprint(caller), wire::Action::wait_before_read);
  // A device-wide wait would invalidate a capture.
  if (site == nullptr || !site->enabled || plan->first_submission == 0 || describe::is_any_capture_open()) return;
  if (ask(driver().synchronize)) std::atomic_ref(site->applied).fetch_add(1, std::memory_order_relaxed);
}

}  // namespace kerntime::probe::trial
