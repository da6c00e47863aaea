// A file to which every run of a program adds, reruns too.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>

// What a rerun writes is thrown away, except in the driver's cache. So the name is made a link into that.
inline const char* run_log(const char* name) {
  mkdir(".nv", 0700);
  [[maybe_unused]] const int fails_after_the_first = symlink((std::string(".nv/") + name).c_str(), name);
  return name;
}
