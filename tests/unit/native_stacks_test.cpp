// The sampler's unwinder, on snapshots of the test's own thread. It needs none of the system calls that take them.
#include "runner/sampler/native_stacks.hpp"

#include <alloca.h>
#include <gmock/gmock.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>

// A snapshot reads whole frames, which under ASan hold bytes that must not be read.
#define PLAIN_FRAME __attribute__((no_sanitize("address")))

namespace kerntime {
namespace {

struct OwnSnapshot {
  ThreadSnapshot snapshot;
  std::vector<std::uint64_t> returns;  // to the callers, innermost first, as the module counts addresses
  const char* stack_end = nullptr;

  void note(void* return_address) {
    returns.insert(returns.begin(), reinterpret_cast<std::uintptr_t>(return_address) - _r_debug.r_map->l_addr);
  }
};

PLAIN_FRAME void take_own_snapshot(OwnSnapshot& own) {
  own.note(__builtin_return_address(0));
  ucontext_t context{};
  getcontext(&context);
  const mcontext_t& state = context.uc_mcontext;
#ifdef __aarch64__
  const std::array words = {state.regs[29], state.regs[30], state.sp, state.regs[30]};
#else
  const std::array words = {state.gregs[REG_RBP], state.gregs[REG_RSP], state.gregs[REG_RIP]};
#endif
  const Registers registers = processor::sampled_registers({reinterpret_cast<const char*>(&words), sizeof words});
  own.snapshot = {registers, std::string(reinterpret_cast<const char*>(registers.stack_pointer), own.stack_end)};
}

PLAIN_FRAME void through_a_large_frame(OwnSnapshot& own) {
  own.note(__builtin_return_address(0));
  std::array<volatile char, 5000> room{};
  take_own_snapshot(own);
  room[0] = 1;
}

PLAIN_FRAME void through_a_frame_of_any_size(OwnSnapshot& own) {
  own.note(__builtin_return_address(0));
  static_cast<volatile char*>(alloca(100 + own.returns.size()))[0] = 1;
  through_a_large_frame(own);
}

PLAIN_FRAME OwnSnapshot own_snapshot() {
  OwnSnapshot own{.stack_end = static_cast<const char*>(__builtin_dwarf_cfa())};
  through_a_frame_of_any_size(own);
  return own;
}

std::vector<std::uint64_t> callers_in(const ThreadSnapshot& snapshot, std::size_t most) {
  SampleLog log("/dev/null");
  std::vector<std::uint64_t> places;
  for (const SeenFrame& frame : NativeStacks(getpid(), log).of(snapshot)) places.push_back(frame.place);
  if (!places.empty()) places.erase(places.begin());
  places.resize(std::min(places.size(), most));
  return places;
}

TEST(NativeStacks, ARunningThreadsCallersAreFound) {
  const OwnSnapshot own = own_snapshot();
  ASSERT_EQ(own.returns.size(), 3U);
  EXPECT_EQ(callers_in(own.snapshot, 3), own.returns);
}

TEST(NativeStacks, ASleepingThreadsCallersAreFoundWithoutItsFramePointer) {
  OwnSnapshot own = own_snapshot();
  own.snapshot.frame_pointer = own.snapshot.link = std::nullopt;
  EXPECT_EQ(callers_in(own.snapshot, 3), own.returns);
}

#ifdef __aarch64__
TEST(NativeStacks, AFunctionThatHasSavedNothingReturnsByTheLinkRegisterIfThatIsKnown) {
  OwnSnapshot own = own_snapshot();
  own.snapshot.link = own.snapshot.instruction;
  own.returns.insert(own.returns.begin(), own.snapshot.instruction - _r_debug.r_map->l_addr);
  own.snapshot.instruction = reinterpret_cast<std::uintptr_t>(&through_a_large_frame);
  EXPECT_EQ(callers_in(own.snapshot, 4), own.returns);
  own.snapshot.link = std::nullopt;
  EXPECT_THAT(callers_in(own.snapshot, 4), testing::IsEmpty());
}
#endif

}  // namespace
}  // namespace kerntime
