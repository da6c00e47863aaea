// probe/processor.hpp for x86-64. Include that instead.
#pragma once

#include <sys/syscall.h>

namespace kerntime::probe::processor {

inline constexpr unsigned kAddressBits = 47;
inline constexpr std::uint64_t kFirstMapped = 1ULL << 44U;

inline constexpr const char* kFirstGlibc = "GLIBC_2.2.5";
inline constexpr std::array kOldGlibcs = {kFirstGlibc, "GLIBC_2.4"};

inline const char* later_version_of(std::string_view function) {
  if (function == "timer_create") return "GLIBC_2.3.3";
  return function.starts_with("lio_listio") ? "GLIBC_2.4" : nullptr;
}

#define KERNTIME_RETURN_SLOT() (static_cast<::kerntime::probe::ReturnSlot>(__builtin_dwarf_cfa()) - 1)

inline std::uintptr_t return_address_in(ReturnSlot slot) { return *slot; }

// The unwinder reports the frame address of the callee, below which the call pushed its return address.
inline ReturnSlot return_slot_of(_Unwind_Context* frame) {
  return reinterpret_cast<ReturnSlot>(_Unwind_GetCFA(frame)) - 1;
}

inline bool may_count_cycles(std::string_view clock_source) { return clock_source == "tsc\n"; }
inline std::uint64_t read_cycles() { return __builtin_ia32_rdtsc(); }

inline Access access_of(const siginfo_t& /*info*/, const ucontext_t& context) {
  constexpr greg_t kWrite = 2, kFetch = 16;  // bits of the processor's error code
  const greg_t error = context.uc_mcontext.gregs[REG_ERR];
  return {(error & kWrite) != 0, (error & kFetch) != 0};
}

inline constexpr long kOpen = SYS_open, kAccess = SYS_access, kReadlink = SYS_readlink, kMknod = SYS_mknod,
                      kUnlink = SYS_unlink, kLink = SYS_link, kSymlink = SYS_symlink;
#define KERNTIME_IF_OLD_CALLS(with, without) with

inline long call_kernel_with(long number, const std::array<long, 6>& words) {
  asm volatile("mov 24(%[words]), %%r10\nmov 32(%[words]), %%r8\nmov 40(%[words]), %%r9\nsyscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), [words] "r"(words.data())
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

struct StackWords {
  std::array<Word, 24> words;  // the most that an entry point takes is 10
};
#define KERNTIME_ANY_PARAMETERS                                                                                     \
  processor::Word a, processor::Word b, processor::Word c, processor::Word d, processor::Word e, processor::Word f, \
      double x, double y, double z, processor::StackWords rest
#define KERNTIME_ANY_ARGUMENTS a, b, c, d, e, f, x, y, z, rest

}  // namespace kerntime::probe::processor

#define KERNTIME_JUMPING_EXPORT(name, chooser)                                             \
  asm(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name           \
      ":\n.cfi_startproc\nendbr64\n"                                                       \
      "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\nmov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n"    \
      "call " #chooser                                                                     \
      "\nmov (%rsp), %rdi\nmov 8(%rsp), %rsi\nadd $24, %rsp\n.cfi_adjust_cfa_offset -24\n" \
      "jmp *%rax\n.cfi_endproc\n.size " #name ", .-" #name "\n.popsection")

#define KERNTIME_EXPORT_THROUGH(symbol, pointer)                                                                \
  asm(".pushsection .text\n.globl " symbol "\n.type " symbol ", @function\n" symbol ":\nendbr64\njmp *" pointer \
      "(%rip)\n.size " symbol ", .-" symbol "\n.popsection")

#define KERNTIME_EXPORT_OPAQUE(symbol, slot)                                                                \
  asm(".pushsection .text\n.globl " symbol "\n.type " symbol ", @function\n" symbol ":\nendbr64\nlea " slot \
      "(%rip), %r11\njmp kerntime_opaque_entry\n.size " symbol ", .-" symbol "\n.popsection")

#define KERNTIME_OPAQUE_STUBS()                                      \
  asm(".pushsection .text\n"                                         \
      ".globl kerntime_opaque_entry, kerntime_stubs\n"               \
      ".hidden kerntime_opaque_entry, kerntime_stubs\n"              \
      "kerntime_opaque_entry:\n"                                     \
      "  movq %r11, %xmm3\n"                                         \
      "  jmp kerntime_opaque_call\n"                                 \
      ".balign 16\n"                                                 \
      "kerntime_stubs:\n"                                            \
      ".set kerntime_stub, 0\n"                                      \
      ".rept 1024\n"                                                 \
      "  endbr64\n"                                                  \
      "  lea kerntime_looked_up + 128 * kerntime_stub(%rip), %r11\n" \
      "  jmp kerntime_opaque_entry\n"                                \
      "  .balign 16\n"                                               \
      "  .set kerntime_stub, kerntime_stub + 1\n"                    \
      ".endr\n"                                                      \
      ".popsection")

#define KERNTIME_CALL_ON_STACK()                  \
  asm(".text\n"                                   \
      ".type kerntime_call_on_stack, @function\n" \
      "kerntime_call_on_stack:\n"                 \
      "  .cfi_startproc\n"                        \
      "  push %rbp\n"                             \
      "  .cfi_def_cfa_offset 16\n"                \
      "  .cfi_offset %rbp, -16\n"                 \
      "  mov %rsp, %rbp\n"                        \
      "  .cfi_def_cfa_register %rbp\n"            \
      "  mov %rdx, %rsp\n"                        \
      "  call *%rsi\n"                            \
      "  leave\n"                                 \
      "  .cfi_def_cfa %rsp, 8\n"                  \
      "  ret\n"                                   \
      "  .cfi_endproc")
