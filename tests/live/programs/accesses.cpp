// Host accesses to memory that GPU work uses: too early, after a wait, or not at all.
#include <unistd.h>

#include <array>
#include <thread>

#include "host_memory.hpp"

namespace {

void read_during_download(int* data) {
  start_download(data);
  std::printf("%d\n", data[kCount / 2]);  // @early_read
  finish();
}

void write_during_upload() {
  int* data = pinned();
  for (int round = 0; round < 3; ++round) {
    start_upload(data);
    data[0] = round;  // @early_write
    check(cuCtxSynchronize());
  }
}

void read_during_upload() {
  int* data = pinned();
  start_upload(data);
  std::printf("%d\n", data[0]);
  finish();
}

void read_then_write_during_upload() {
  int* data = pinned();
  start_upload(data);
  const int first = data[0];
  data[0] = first + 1;  // @write_after_read
  finish();
}

void read_during_kernel(int* data, const char* kernel_name = "_Z4fillPi") {
  launch_on(data, kernel_name);
  std::printf("%d\n", data[0]);  // @read_during_kernel
  finish();
}

void read_of_other_half() {
  int* data = pinned();
  start_download(data, kBytes / 2);
  std::printf("%d\n", data[kCount / 2]);
  std::printf("%d\n", data[0]);  // @busy_half
  finish();
}

void system_call_during_download() {
  int* data = pinned();
  start_download(data);
  require(write(STDOUT_FILENO, data, sizeof(int)) == sizeof(int), "write");  // @early_system_call
  finish();
}

void thread_during_download() {
  int* data = pinned();
  start_download(data);
  std::thread([data] {
    std::printf("%d\n", data[0]);  // @early_thread
  }).join();
  finish();
}

void two_waits(int* data) {
  launch_on(data);
  check(cuCtxSynchronize());  // @before_no_access
  launch_on(data);
  check(cuCtxSynchronize());  // @before_access
  std::printf("%d\n", data[0]);
  finish();
}

void two_downloads() {
  int* wanted = pinned();
  int* other = pinned();
  start_download(wanted);
  check(cuCtxSynchronize());  // @before_other_buffer
  std::printf("%d\n", other[0]);
  start_download(wanted);
  check(cuCtxSynchronize());  // @before_own_buffer
  std::printf("%d\n", wanted[0]);
  finish();
}

void wait_then_output() {
  int* data = pinned();
  start_download(data);
  check(cuCtxSynchronize());  // @before_write
  require(write(STDOUT_FILENO, data, sizeof(int)) == sizeof(int), "write");
  start_download(data);
  check(cuCtxSynchronize());  // @before_fwrite
  require(std::fwrite(data, sizeof(int), 1, stdout) == 1, "fwrite");
  finish();
}

void neighbours() {
  constexpr std::size_t kSmall = 64;
  int* busy = pinned(kSmall);
  int* idle = pinned(kSmall);
  require(reinterpret_cast<CUdeviceptr>(busy) / kPage == reinterpret_cast<CUdeviceptr>(idle) / kPage, "one page");
  start_download(busy, kSmall);
  idle[0] = 1;
  check(cuCtxSynchronize());  // @before_neighbour
  idle[0] += 1;               // this opens the page, so the next line is not seen
  std::printf("%d %d\n", busy[0], idle[0]);
  finish();
}

void on_stack() {
  constexpr std::size_t kLargestPage = 64 << 10;
  alignas(kLargestPage) std::array<int, 4 * kLargestPage / sizeof(int)> data{};
  two_waits(registered(data.data()));
}

void after_unregistering() {
  int* data = registered(pages() + 1, kBytes / 2);
  check(cuMemHostUnregister(data));
  two_waits(pinned());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  use_device();
  return play(arguments,
              {{"download_to_pinned", [] { read_during_download(pinned()); }},
               {"download_to_registered", [] { read_during_download(registered()); }},
               {"write_during_upload", write_during_upload},
               {"read_during_upload", read_during_upload},
               {"read_then_write_during_upload", read_then_write_during_upload},
               {"kernel_on_pinned", [] { read_during_kernel(pinned()); }},
               {"kernel_on_managed", [] { read_during_kernel(managed()); }},
               {"kernel_on_const", [] { read_during_kernel(managed(), "_Z3sumPKi"); }},
               {"read_of_other_half", read_of_other_half},
               {"system_call_during_download", system_call_during_download},
               {"thread_during_download", thread_during_download},
               {"pinned", [] { two_waits(pinned()); }},
               {"managed", [] { two_waits(managed()); }},
               {"registered", [] { two_waits(registered()); }},
               {"two_downloads", two_downloads},
               {"wait_then_output", wait_then_output},
               {"neighbours", neighbours},
               {"part_of_a_page", [] { two_waits(registered(pages() + 1, kBytes / 2)); }},
               {"read_only", [] { two_waits(registered(pages(PROT_READ), kBytes, CU_MEMHOSTREGISTER_READ_ONLY)); }},
               {"on_stack", on_stack},
               {"after_unregistering", after_unregistering}});
}
