// Keeps the Python source that ran, since the user may edit it while the program goes on.
#pragma once

#include "wire/path.hpp"

namespace kerntime::probe::sources {

// The first call in a process logs when its program started.
void log_program_start();

// Copies the file into the process log, if it is the user's and is not there yet.
void keep(const Path& file);

// Copies the files that keep() found no trace of on disk from Python's linecache, if this thread holds the GIL.
void keep_cells();

void forget_in_child();

}  // namespace kerntime::probe::sources
