// What is read from aarch64's instructions and faults. The assembler makes the instructions.
#ifdef __aarch64__
#include <gtest/gtest.h>

#include <cstring>

#include "probe/processor.hpp"
#include "runner/processor.hpp"

// The bytes of some instructions, which are never run.
#define ASSEMBLED(text)                                                                       \
  [] {                                                                                        \
    const char* start = nullptr;                                                              \
    const char* end = nullptr;                                                                \
    asm volatile(".arch armv8.5-a+sve+memtag\nadr %0, 1f\nadr %1, 2f\nb 2f\n1:\n" text "\n2:" \
                 : "=r"(start), "=r"(end));                                                   \
    return std::string_view(start, end);                                                      \
  }()

namespace kerntime {
namespace {

std::span<const unsigned char> as_code(std::string_view bytes) {
  return {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()};
}

probe::processor::Access access_by(std::string_view instruction, std::optional<std::uint64_t> syndrome = {}) {
  siginfo_t info{};
  info.si_code = SEGV_ACCERR;
  ucontext_t context{};
  context.uc_mcontext.pc = reinterpret_cast<std::uintptr_t>(instruction.data());
  const _aarch64_ctx first{FPSIMD_MAGIC, sizeof(fpsimd_context)};
  const esr_context second{{ESR_MAGIC, sizeof second}, syndrome.value_or(0)};
  std::memcpy(&context.uc_mcontext.__reserved[0], &first, sizeof first);
  if (syndrome) std::memcpy(&context.uc_mcontext.__reserved[first.size], &second, sizeof second);
  return probe::processor::access_of(info, context);
}

TEST(Aarch64, TheSyndromeTellsAWriteFromAReadAndAFetch) {
  const std::string_view load = ASSEMBLED("ldr x0, [x1]");
  const std::string_view store = ASSEMBLED("str x0, [x1]");
  EXPECT_TRUE(access_by(load, 0x9200004F).writes);
  EXPECT_FALSE(access_by(store, 0x9200000F).writes);
  EXPECT_FALSE(access_by(store, 0x9200014F).writes) << "it cleans a cache";
  EXPECT_FALSE(access_by(store, 0x9200004F).fetches_code);
  EXPECT_TRUE(access_by(load, 0x8200000F).fetches_code);
}

TEST(Aarch64, WithoutASyndromeTheInstructionTellsAWrite) {
  const std::string_view loads = ASSEMBLED(
      "ldr x0, [x1]\nldrb w0, [x1, x2]\nldrsw x0, [x1], 4\nldrsb x0, [x1]\nldur q0, [x1, -1]\nldp q0, q1, [x1]\n"
      "ldp x0, x2, [x1]\nldar x0, [x1]\nldapr x0, [x1]\nldaxr x0, [x1]\nld1 {v0.16b}, [x1]\nld1b z0.b, p0/z, [x1]");
  const std::string_view stores = ASSEMBLED(
      "str x0, [x1]\nstrb w0, [x1, x2]\nstr q0, [x1]\nstp q0, q1, [x1]\nstp x0, x2, [x1]\nstlr x0, [x1]\n"
      "stxr w2, x0, [x1]\nldaddal x0, x2, [x1]\nswpa x0, x2, [x1]\ncasa x0, x2, [x1]\ncaspa x2, x3, x4, x5, [x1]\n"
      "st1 {v0.16b}, [x1]\nst1b z0.b, p0, [x1]\ndc zva, x1\nstzg x0, [x1]");
  ASSERT_EQ(loads.size() + stores.size(), 27U * 4);
  for (std::size_t at = 0; at < loads.size(); at += 4) EXPECT_FALSE(access_by(loads.substr(at)).writes) << at / 4;
  for (std::size_t at = 0; at < stores.size(); at += 4) EXPECT_TRUE(access_by(stores.substr(at)).writes) << at / 4;
}

TEST(Aarch64, ABranchLeadsBackAsWellAsForward) {
  EXPECT_EQ(processor::branch_at(as_code(ASSEMBLED("bl . - 8")), 0x1000).value().target, 0xFF8U);
  EXPECT_EQ(processor::branch_at(as_code(ASSEMBLED("b.ne . + 8")), 0x1000).value().target, 0x1008U);
  EXPECT_FALSE(processor::branch_at(as_code(ASSEMBLED("bl . - 8")), 0x1001));
}

TEST(Aarch64, ACallThroughASlotMustUseTheRegisterThatWasLoaded) {
  // The first word is `adrp x3` of the page before.
  const Branch call =
      processor::branch_at(as_code(ASSEMBLED(".inst 0xF0FFFFE3\nmov x0, 1\nldr x4, [x3, 24]\nblr x4")), 0x5010).value();
  EXPECT_TRUE(call.through_slot && call.kind == Branch::Kind::call);
  EXPECT_EQ(call.target, 0x4018U);
  EXPECT_EQ(call.next, 0x5020U);
  EXPECT_FALSE(processor::branch_at(as_code(ASSEMBLED(".inst 0xF0FFFFE3\nldr x4, [x3, 24]\nblr x5")), 0x5010));
}

TEST(Aarch64, OnlyACounterIsACycleRead) {
  EXPECT_TRUE(processor::has_cycle_read(as_code(ASSEMBLED("isb\nmrs x7, cntpct_el0"))));
  EXPECT_TRUE(processor::has_cycle_read(as_code(ASSEMBLED("mrs x0, pmccntr_el0"))));
  EXPECT_FALSE(processor::has_cycle_read(as_code(ASSEMBLED("mrs x0, cntfrq_el0\nmrs x0, tpidr_el0"))));
}

TEST(Aarch64, AFramesSizeIsAllThatItsPrologueTakes) {
  EXPECT_EQ(processor::size_of_frame(ASSEMBLED("str d8, [sp, -32]!\nstp x29, x30, [sp, -48]!\nstp x19, x20, [sp, 16]\n"
                                               "mov x29, sp\nsub sp, sp, 4096\nsub sp, sp, 16\nsub x0, sp, 64"),
                                     0),
            32 + 48 + 4096 + 16);
}

}  // namespace
}  // namespace kerntime
#endif
