// What each kind of call on a file means for the journal. Each of these makes the call, and gives its result.
#pragma once

#include <cstddef>

#include "probe/extended/libc_call.hpp"

namespace kerntime::probe::files {

// Which argument is a path, and whether the one before it is the folder that it starts from.
struct Where {
  std::size_t index;
  bool has_folder;
};
constexpr Where path(std::size_t index) { return {index, false}; }
constexpr Where at(std::size_t folder_index) { return {folder_index + 1, true}; }

long open(LibcCall& call, Where where, int flags);
long open_stream(LibcCall& call);
long open_shared_memory(LibcCall& call);
long read(LibcCall& call);

// `flags` may hold AT_SYMLINK_NOFOLLOW.
long inspect(LibcCall& call, Where where, int flags = 0);
long alter(LibcCall& call, Where where, int flags = 0);

long create(LibcCall& call, Where where);
long create_temporary(LibcCall& call);
long create_temporary_folder(LibcCall& call);
long link(LibcCall& call, Where where);
long bind(LibcCall& call);

long move(LibcCall& call, Where from, Where to, int flags = 0);
long remove(LibcCall& call, Where where);
long remove_shared_memory(LibcCall& call);

}  // namespace kerntime::probe::files
