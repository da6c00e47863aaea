// probe/processor.hpp for aarch64. Include that instead.
//
// Two instructions are written as hints, which older assemblers take and older processors ignore: `hint 7` takes the
// signature off the address in x30, and `hint 34` marks where an indirect call may land.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include <cstring>
#include <optional>

namespace kerntime::probe::processor {

inline constexpr unsigned kAddressBits = 48;
inline constexpr std::uint64_t kFirstMapped = 1ULL << 37U;  // some Jetson kernels give a program only 39 bits

inline constexpr const char* kFirstGlibc = "GLIBC_2.17";
inline constexpr std::array kOldGlibcs = {kFirstGlibc};

inline const char* later_version_of(std::string_view /*function*/) { return nullptr; }

// A function that asks for its frame's address has a frame record there: its caller's x29, and then x30.
#define KERNTIME_RETURN_SLOT() (static_cast<::kerntime::probe::ReturnSlot>(__builtin_frame_address(0)) + 1)

inline std::uintptr_t return_address_in(ReturnSlot slot) {
  register std::uintptr_t address asm("x30") = *slot;
  asm("hint 7" : "+r"(address));
  return address;
}

// A function saves x30 anywhere in its frame, and a search could find a stale copy. No call of libgcc's says where,
// but its context starts with each register's place. unwind() checks the answer against the address.
inline ReturnSlot return_slot_of(_Unwind_Context* frame) {
  constexpr std::size_t kLinkRegister = 30;
  const ReturnSlot slot = reinterpret_cast<const ReturnSlot*>(frame)[kLinkRegister];
  return reinterpret_cast<std::uintptr_t>(slot) < _Unwind_GetCFA(frame) ? slot : nullptr;
}

// The generic timer ticks at anything from 19 MHz to 1 GHz. The stopwatch's limits are for a counter of some GHz, and
// the model of the recorder's cost that its short spans feed was fitted on x86-64. So every reading is a real one.
inline bool may_count_cycles(std::string_view /*clock_source*/) { return false; }
inline std::uint64_t read_cycles() { return 0; }

// The exception's syndrome, which Linux puts among the records that follow the registers.
inline std::optional<std::uint64_t> syndrome_in(const mcontext_t& registers) {
  for (std::size_t at = 0; at + sizeof(esr_context) <= sizeof registers.__reserved;) {
    esr_context record{};
    std::memcpy(&record, &registers.__reserved[at], sizeof record);
    if (record.head.magic == ESR_MAGIC) return record.esr;
    if (record.head.size == 0) break;
    at += record.head.size;
  }
  return std::nullopt;
}

// Whatever is not known to be a load counts as a store, which would otherwise fault again for ever.
constexpr bool only_loads(std::uint32_t instruction) {
  const auto is = [&](std::uint32_t mask, std::uint32_t bits) { return (instruction & mask) == bits; };
  if (is(0x9E000000, 0x84000000)) return !is(0xE0000000, 0xE0000000);           // SVE
  if (!is(0x0A000000, 0x08000000) || is(0x3B200C00, 0x19000400)) return false;  // DC ZVA, or a whole copy or fill
  if (is(0xFF200000, 0xD9200000)) return false;                                 // memory tags
  if (is(0x3B000000, 0x18000000)) return true;                                  // a literal
  if (is(0x3F200C00, 0x38200000)) return is(0x0000FC00, 0x0000C000);            // of the atomics, only LDAPR
  if (is(0x3FA00000, 0x08A00000) || is(0xBFA00000, 0x08200000)) return false;   // compare and swap
  if (is(0x14000000, 0x10000000)) return !is(0x00C00000, 0);  // one general register, perhaps extended by its sign
  return is(0x00400000, 0x00400000);
}

// An emulator may give no syndrome. The instruction then tells.
inline Access access_of(const siginfo_t& info, const ucontext_t& context) {
  constexpr std::uint64_t kDataAbort = 0x24, kWrite = 1U << 6U, kCacheMaintenance = 1U << 8U;
  if (info.si_code != SEGV_ACCERR) return {};
  if (const std::optional<std::uint64_t> syndrome = syndrome_in(context.uc_mcontext))
    return {(*syndrome & (kWrite | kCacheMaintenance)) == kWrite, (*syndrome >> 26U & 0x3FU) != kDataAbort};
  const auto* instruction = reinterpret_cast<const std::uint32_t*>(context.uc_mcontext.pc);
  if (instruction == info.si_addr) return {.fetches_code = true};
  return {.writes = !only_loads(*instruction)};
}

// Linux has only the forms that take a folder. The sign marks a call whose folders are yet to be put in.
inline constexpr long kOpen = -SYS_openat, kAccess = -SYS_faccessat, kReadlink = -SYS_readlinkat, kMknod = -SYS_mknodat,
                      kUnlink = -SYS_unlinkat, kLink = -SYS_linkat, kSymlink = -SYS_symlinkat;
#define KERNTIME_IF_OLD_CALLS(with, without) without

inline long call_kernel_with(long number, const std::array<long, 6>& words) {
  switch (number) {
    case kOpen:
    case kAccess:
    case kReadlink:
    case kMknod: return call_kernel_with(-number, {AT_FDCWD, words[0], words[1], words[2]});
    case kUnlink: return call_kernel_with(-number, {AT_FDCWD, words[0]});
    case kLink: return call_kernel_with(-number, {AT_FDCWD, words[0], AT_FDCWD, words[1]});
    case kSymlink: return call_kernel_with(-number, {words[0], AT_FDCWD, words[1]});
    default: break;
  }
  long result = 0;
  asm volatile(
      "ldp x0, x1, [%[words]]\nldp x2, x3, [%[words], 16]\nldp x4, x5, [%[words], 32]\n"
      "mov x8, %[number]\nsvc 0\nmov %[result], x0"
      : [result] "=r"(result)
      : [number] "r"(number), [words] "r"(words.data())
      : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "memory");
  return result;
}

// A larger struct would be passed by its address. Four of these fill the registers, and the others lie on the stack.
struct Pair {
  Word first, second;
};
#define KERNTIME_ANY_PARAMETERS                                                                             \
  processor::Pair a, processor::Pair b, processor::Pair c, processor::Pair d, double x, double y, double z, \
      processor::Pair e, processor::Pair f, processor::Pair g, processor::Pair h, processor::Pair i,        \
      processor::Pair j, processor::Pair k, processor::Pair l, processor::Pair m, processor::Pair n, processor::Pair o
#define KERNTIME_ANY_ARGUMENTS a, b, c, d, x, y, z, e, f, g, h, i, j, k, l, m, n, o

}  // namespace kerntime::probe::processor

#define KERNTIME_FUNCTION_IN_ASSEMBLY(symbol, body)                                            \
  asm(".pushsection .text\n.balign 4\n.globl " symbol "\n.type " symbol ", %function\n" symbol \
      ":\n.cfi_startproc\nhint 34\n" body "\n.cfi_endproc\n.size " symbol ", .-" symbol "\n.popsection")

// A jump may land where a call may only if it goes through x16 or x17.
#define KERNTIME_JUMPING_EXPORT(name, chooser)                                                         \
  KERNTIME_FUNCTION_IN_ASSEMBLY(#name,                                                                 \
                                "stp x29, x30, [sp, -32]!\n"                                           \
                                ".cfi_def_cfa_offset 32\n.cfi_offset x29, -32\n.cfi_offset x30, -24\n" \
                                "mov x29, sp\n"                                                        \
                                "stp x0, x1, [sp, 16]\n"                                               \
                                "bl " #chooser                                                         \
                                "\n"                                                                   \
                                "mov x16, x0\n"                                                        \
                                "ldp x0, x1, [sp, 16]\n"                                               \
                                "ldp x29, x30, [sp], 32\n"                                             \
                                ".cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\n"          \
                                "br x16")

#define KERNTIME_EXPORT_THROUGH(symbol, pointer) \
  KERNTIME_FUNCTION_IN_ASSEMBLY(symbol, "adrp x16, " pointer "\nldr x16, [x16, :lo12:" pointer "]\nbr x16")

#define KERNTIME_EXPORT_OPAQUE(symbol, slot) \
  KERNTIME_FUNCTION_IN_ASSEMBLY(symbol, "adrp x9, " slot "\nadd x9, x9, :lo12:" slot "\nb kerntime_opaque_entry")

#define KERNTIME_OPAQUE_STUBS()                                        \
  asm(".pushsection .text\n"                                           \
      ".globl kerntime_opaque_entry, kerntime_stubs\n"                 \
      ".hidden kerntime_opaque_entry, kerntime_stubs\n"                \
      ".balign 16\n"                                                   \
      "kerntime_stubs:\n"                                              \
      ".set kerntime_stub, 0\n"                                        \
      ".rept 1024\n"                                                   \
      "  hint 34\n"                                                    \
      "  adrp x9, kerntime_looked_up + 128 * kerntime_stub\n"          \
      "  add x9, x9, :lo12:kerntime_looked_up + 128 * kerntime_stub\n" \
      "  b kerntime_opaque_entry\n"                                    \
      "  .set kerntime_stub, kerntime_stub + 1\n"                      \
      ".endr\n"                                                        \
      "kerntime_opaque_entry:\n"                                       \
      "  fmov d3, x9\n"                                                \
      "  b kerntime_opaque_call\n"                                     \
      ".popsection")

#define KERNTIME_CALL_ON_STACK()                                                                      \
  KERNTIME_FUNCTION_IN_ASSEMBLY("kerntime_call_on_stack",                                             \
                                ".hidden kerntime_call_on_stack\n"                                    \
                                "stp x29, x30, [sp, -16]!\n"                                          \
                                ".cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n" \
                                "mov x29, sp\n"                                                       \
                                ".cfi_def_cfa_register x29\n"                                         \
                                "mov sp, x2\n"                                                        \
                                "blr x1\n"                                                            \
                                "mov sp, x29\n"                                                       \
                                "ldp x29, x30, [sp], 16\n"                                            \
                                ".cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\n"            \
                                "ret")
