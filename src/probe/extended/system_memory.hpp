// The kernel does not fault on a guarded page: it fails the call. These open what a call gives it, and make the call.
#pragma once

#include "probe/extended/libc_call.hpp"

namespace kerntime::probe {

// What the kernel does with a buffer.
inline constexpr bool kFills = true, kReads = false;

// `letters` says what each argument is:
//   -    no memory
//   r w  a buffer that the kernel reads, or writes, whose size comes next
//   R W  an array of iovecs for such buffers, whose length comes next
//   p    a pointer to anything else. All of its allocation goes unwatched during the call
//   P    an array of iovecs for such pointers, whose length comes next
//   k    a pointer that is kept. Its allocation goes unwatched for good
long with_memory(LibcCall& call, const char* letters, LibcHandler handler);

// For fread and its kin, whose first argument is the buffer. The size of an item is followed by their number.
long with_items(LibcCall& call, std::size_t size_index, bool fills);

// The second argument is one msghdr, or an array of mmsghdrs.
long with_messages(LibcCall& call, std::size_t count, bool fills);

// POSIX asynchronous input and output: one aiocb, and lio_listio's list of them.
long with_request(LibcCall& call, bool fills);
long with_requests(LibcCall& call);

long with_timer(LibcCall& call);

// Makes the call, and once more with all memory open if it fails with EFAULT.
long retrying_unguarded(LibcCall& call);

}  // namespace kerntime::probe
