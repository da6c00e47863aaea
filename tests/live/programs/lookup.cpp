// Finds the driver at run time, as the CUDA runtime does. It prints which of the driver's functions it reached.
#include <cuda.h>

#include "../stand_ins/driver.hpp"
#include "scenario.hpp"

namespace {

using GetProcAddress = decltype(cuGetProcAddress);
using FirstGetProcAddress = CUresult(const char*, void**, int, cuuint64_t);

void* driver(int scope = RTLD_LOCAL) {
  static void* library = dlopen("libcuda.so.1", RTLD_NOW | scope);
  if (library == nullptr) std::exit(0);  // like a program that checks no errors
  return library;
}

void print_last_entry() { std::puts(symbol<decltype(stand_in_last_entry)>(driver(), "stand_in_last_entry")()); }

#define CALL(find, name, ...) reinterpret_cast<decltype(&(name))>(find(#name))(__VA_ARGS__)

template <class Find>
void start_and_launch(Find find) {
  CUcontext context = nullptr;
  CUfunction function = nullptr;
  if (CALL(find, cuInit, 0) != CUDA_SUCCESS) std::exit(0);
  CALL(find, cuDevicePrimaryCtxRetain, &context, 0);
  CALL(find, cuCtxSetCurrent, context);
  CALL(find, cuModuleGetFunction, &function, nullptr, "scale");
  CALL(find, cuLaunchKernel, function, 64, 2, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr);
  print_last_entry();
}

template <class Find>
void launch_and_wait(Find find) {
  start_and_launch(find);
  CALL(find, cuStreamSynchronize, nullptr);
  print_last_entry();
}

void* exported(const char* name) { return symbol<void>(driver(), name); }

template <int kVersion, cuuint64_t kFlags = CU_GET_PROC_ADDRESS_DEFAULT>
void* by_version(const char* name) {
  void* function = nullptr;
  symbol<GetProcAddress>(driver(), "cuGetProcAddress_v2")(name, &function, kVersion, kFlags, nullptr);
  require(function != nullptr, name);
  return function;
}

void through_dlsym() { launch_and_wait(exported); }

void through_dlsym_per_thread() {
  launch_and_wait([](const char* name) {
    if (std::strcmp(name, "cuLaunchKernel") == 0) return exported("cuLaunchKernel_ptsz");
    return exported(std::strcmp(name, "cuStreamSynchronize") == 0 ? "cuStreamSynchronize_ptsz" : name);
  });
}

void through_global_scope() {
  driver(RTLD_GLOBAL);
  launch_and_wait([](const char* name) { return symbol<void>(RTLD_DEFAULT, name); });
}

void through_proc_address() { launch_and_wait(by_version<12000>); }

void through_proc_address_per_thread() {
  launch_and_wait(by_version<12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM>);
}

void through_first_proc_address() {
  launch_and_wait([](const char* name) {
    void* function = nullptr;
    symbol<FirstGetProcAddress>(driver(), "cuGetProcAddress")(name, &function, 11030, 0);
    return function;
  });
}

void through_proc_address_of_itself() {
  launch_and_wait([](const char* name) {
    void* function = nullptr;
    reinterpret_cast<GetProcAddress*>(by_version<12000>("cuGetProcAddress"))(name, &function, 12000, 0, nullptr);
    return function;
  });
}

void newer_version_unchanged() { launch_and_wait(by_version<stand_in::kFutureVersion - 1>); }

void newer_version_changed() {
  constexpr auto kFind = by_version<stand_in::kFutureVersion>;
  start_and_launch(kFind);
  int version = 0;
  reinterpret_cast<CUresult (*)(CUstream, int*)>(kFind("cuStreamSynchronize"))(nullptr, &version);
  require(version == stand_in::kFutureVersion, "the new parameter arrives");
  print_last_entry();
}

void host_function_with_mode() {
  constexpr auto kFind = by_version<13010>;
  start_and_launch(kFind);
  const CUhostFn print = [](void* text) { std::puts(static_cast<const char*>(text)); };
  const auto queue =
      reinterpret_cast<CUresult (*)(CUstream, CUhostFn, const void*, unsigned)>(kFind("cuLaunchHostFunc"));
  require(queue(nullptr, print, "ran", stand_in::kHostFunctionMode) == CUDA_SUCCESS, "the mode arrives");
}

template <bool kIsPrivate>
void unheard_of_launch() {
  launch_and_wait(exported);
  CUfunction function = nullptr;
  CALL(exported, cuModuleGetFunction, &function, nullptr, "unseen");
  symbol<CUresult(CUfunction)>(driver(),
                               kIsPrivate ? "stand_in_launch_by_a_private_route" : "cuLaunchUnheardOf")(function);
}

void ask_without_driver() { std::puts(dlsym(RTLD_DEFAULT, "cuInit") != nullptr ? "found" : "absent"); }

void ask_for_what_is_missing() {
  const bool absent = dlsym(driver(), "cuMemAllocPitch_v2") == nullptr;
  std::puts(absent && dlerror() != nullptr ? "absent, with an error" : "found, or no error");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"dlsym", through_dlsym},
                          {"dlsym_per_thread", through_dlsym_per_thread},
                          {"global_scope", through_global_scope},
                          {"proc_address", through_proc_address},
                          {"proc_address_per_thread", through_proc_address_per_thread},
                          {"first_proc_address", through_first_proc_address},
                          {"proc_address_of_itself", through_proc_address_of_itself},
                          {"newer_version_unchanged", newer_version_unchanged},
                          {"newer_version_changed", newer_version_changed},
                          {"host_function_with_mode", host_function_with_mode},
                          {"unwrapped_launch", unheard_of_launch<true>},
                          {"unheard_of_launch", unheard_of_launch<false>},
                          {"ask_without_driver", ask_without_driver},
                          {"ask_for_what_is_missing", ask_for_what_is_missing}});
}
