// The text of Python code that has no file. A notebook keeps each cell's in the linecache module.
#pragma once

#include <cstddef>

namespace kerntime::probe::python {

// Looks up what Linecache needs of the interpreter. Call it once, as the probe loads.
void find_linecache_readers();

// Reading it runs no Python code, allocates nothing and changes no count of references.
class Linecache {
 public:
  Linecache();

  // It can be read only while this thread holds the GIL, and otherwise seems empty.
  [[nodiscard]] bool is_readable() const { return is_readable_; }

  // Moves to the next entry that has its lines, or returns false.
  bool next();

  // These are str objects. A line past the last is null.
  [[nodiscard]] const void* file() const { return file_; }
  [[nodiscard]] const void* line(std::ptrdiff_t index) const;

 private:
  const void *cache_ = nullptr, *file_ = nullptr, *lines_ = nullptr;
  std::ptrdiff_t position_ = 0;
  bool is_readable_ = false;
};

}  // namespace kerntime::probe::python
