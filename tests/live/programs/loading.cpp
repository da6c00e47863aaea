// Opens and closes libraries in the ways that depend on who calls dlopen.
#include <unistd.h>

#include "gpu.hpp"

namespace {

void launch_from(void* plugin) {
  symbol<void(CUfunction)>(plugin, "plugin_launch")(start_with("scale"));
  check(cuCtxSynchronize());
}

// The loader tends to put each where the last one was.
void plugins_in_turn() {
  for (const char* variable : {"OWN_PLUGIN", "INSTALLED_PLUGIN", "OWN_PLUGIN"}) {
    void* plugin = open_library(std::getenv(variable));
    launch_from(plugin);
    require(dlclose(plugin) == 0, "dlclose");
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the test chooses the path
    require(dlopen(std::getenv(variable), RTLD_NOW | RTLD_NOLOAD) == nullptr, "the library is gone");
  }
}

void origin_of_library() {
  void* opener = open_library(std::getenv("INSTALLED_PLUGIN"));
  launch_from(symbol<void*(const char*)>(opener, "plugin_open")("$ORIGIN/../plugins/libown.so"));
}

// The test puts a link to the plugin in the working folder.
void relative_path_then_chdir() {
  void* plugin = open_library("./libown.so");
  require(chdir("/") == 0, "chdir");
  launch_from(plugin);
}

void keep_dlerror() {
  require(dlopen("libnothing.so", RTLD_NOW) == nullptr && dlerror() != nullptr, "a failed dlopen says why");
  run_kernel("scale");
  require(dlerror() == nullptr, "no error of another's appears");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const int status =
      play(arguments, {{"plugins_in_turn", plugins_in_turn},
                       {"origin_of_program", [] { launch_from(open_library("$ORIGIN/plugins/libown.so")); }},
                       {"origin_of_library", origin_of_library},
                       {"run_path", [] { launch_from(open_library("libown.so")); }},
                       {"relative_path_then_chdir", relative_path_then_chdir},
                       {"keep_dlerror", keep_dlerror}});
  std::puts("done");
  return status;
}
