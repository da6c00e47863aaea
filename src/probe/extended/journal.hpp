// The probe's side of wire/journal.hpp: the folder, the events, and the copies that keep a rerun from the user's files.
// Nothing here allocates, takes a lock or holds a descriptor, so it serves signal handlers and children of vfork.
#pragma once

#include <cstdint>
#include <string_view>

#include "wire/journal.hpp"
#include "wire/path.hpp"

namespace kerntime::probe::journal {

enum class Mode : std::uint8_t { unknown, off, first_run, rerun };
Mode mode();

wire::FileState state_of(int folder, const char* path, bool follows_link);

// A file or a name that a call is about.
struct File {
  // `path` stays empty if the name leads nowhere, or to something with no name, such as a pipe.
  File(int folder, const char* name, bool follows_link);

  // Whether it could be one of the user's, and not the system's, the driver's or kerntime's.
  [[nodiscard]] bool matters() const;

  wire::FileState state;
  Path path;
};

// Whether the path, as it is spelt, is in one of kerntime's folders.
bool is_kerntimes(std::string_view path);

// Ends a rerun that cannot note it.
void note(wire::FileAct act, const File& file, std::string_view other = {}, int open_flags = 0);
void note_terminal_read();

// The rest is for reruns.

[[noreturn]] void refuse(const File& file);

// What the rerun has made is its own to change.
void mark_as_own(const char* path);
bool is_own(const wire::FileState& state);

// Gives the path of a file's private copy, and says whether there is one yet.
bool find_copy(const wire::FileState& state, Path& copy);
void make_copy(const File& file, const Path& copy, bool with_contents);

// Notes that a name of the user's is about to go, and keeps its file.
void keep(const File& file, bool is_replaced);

// Keeps the user's file, and puts a copy that is the rerun's own in its place.
void replace_by_copy(const File& file);

}  // namespace kerntime::probe::journal
