// A test program is a list of scenarios, of which its first argument picks one.
//
// A comment of the form `// @name` marks a line for the tests.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

struct Scenario {
  const char* name;
  void (*play)();
};

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s\n", what);
  std::exit(1);
}

inline int play(char** arguments, std::initializer_list<Scenario> scenarios) {
  for (const Scenario& scenario : scenarios) {
    if (arguments[1] == nullptr || std::strcmp(arguments[1], scenario.name) != 0) continue;
    scenario.play();
    return 0;
  }
  std::puts("failed: no such scenario");
  return 1;
}

inline void* open_library(const char* path, int scope = RTLD_LOCAL) {
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the test chooses the path
  void* library = dlopen(path, RTLD_NOW | scope);
  require(library != nullptr, path);
  return library;
}

template <class Function>
Function* symbol(void* library, const char* name) {
  void* found = dlsym(library, name);
  require(found != nullptr, name);
  return reinterpret_cast<Function*>(found);
}
