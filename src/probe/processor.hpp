// All that the probe must know of the processor. Each file in processor/ defines what is declared here, and these:
//
//   kAddressBits                  How wide a program's addresses are.
//   kFirstMapped                  Linux maps nothing below it but a program that is not position-independent, and its
//                                 heap.
//   kFirstGlibc, kOldGlibcs       The version of the C library's oldest symbols, and those that it may give out a
//                                 withdrawn function by.
//   kOpen, kAccess and so on      Numbers for call_kernel_with(): the old calls on a path, which take no folder.
//   KERNTIME_IF_OLD_CALLS(a, b)   `a` if Linux has those calls itself, and otherwise `b`.
//
//   KERNTIME_RETURN_SLOT()        The ReturnSlot of the function that it is written in.
//
//   KERNTIME_JUMPING_EXPORT(name, chooser)
//     Defines `name` as a function that asks `chooser` (same first two arguments) where to go, and jumps there with the
//     caller's return address still in place. dlsym and dlopen read that address to learn whose search order applies.
//   KERNTIME_EXPORT_THROUGH(symbol, pointer)
//     Defines `symbol` as a jump to the address in the variable `pointer`. Both are strings.
//   KERNTIME_EXPORT_OPAQUE(symbol, slot), KERNTIME_OPAQUE_STUBS()
//     Each stub jumps to kerntime_opaque_call with an address in its fourth floating-point argument. For an export that
//     is the variable `slot`. For the 1024 in kerntime_stubs, of 16 bytes each, it is an element of kerntime_looked_up.
//   KERNTIME_ANY_PARAMETERS, KERNTIME_ANY_ARGUMENTS
//     Every register and stack word in which a driver entry point can have an argument, and their names.
//   KERNTIME_CALL_ON_STACK()
//     Defines kerntime_call_on_stack.
#pragma once

#include <ucontext.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <string_view>

namespace kerntime::probe {

// Where a function's return address lies. A hook's is the innermost slot of the stack that called it.
using ReturnSlot = const std::uintptr_t*;

// Calls function(argument) with the stack pointer at `top`. An unwinder can follow it back to the first stack.
extern "C" void kerntime_call_on_stack(void* argument, void (*function)(void*), void* top);

namespace processor {

using Word = std::uint64_t;

// What a slot holds may also carry a signature.
inline std::uintptr_t return_address_in(ReturnSlot slot);

// Where the unwinder found this frame's address. It may be null if that was not on the stack.
inline ReturnSlot return_slot_of(_Unwind_Context* frame);

// Whether time stamps may count cycles, given the line that names the kernel's clock source. Only then are they read.
inline bool may_count_cycles(std::string_view clock_source);
inline std::uint64_t read_cycles();

// What the instruction that raised a SIGSEGV tried to do.
struct Access {
  bool writes, fetches_code;
};
inline Access access_of(const siginfo_t& info, const ucontext_t& context);

// A system call made directly. A failure gives minus its errno.
inline long call_kernel_with(long number, const std::array<long, 6>& words);

// Before glibc 2.36, RTLD_NEXT gives a function's first version. This names a later one that works otherwise, if any.
inline const char* later_version_of(std::string_view function);

}  // namespace processor
}  // namespace kerntime::probe

#ifdef __aarch64__
#include "probe/processor/aarch64.hpp"
#else
#include "probe/processor/x86_64.hpp"
#endif
