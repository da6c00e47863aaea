// MPI's clock, which counts from its first use as Open MPI's does, and a binding for scripts like mpi4py's.
#include <ctime>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" double MPI_Wtime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  static const std::time_t origin = time.tv_sec;
  return static_cast<double>(time.tv_sec - origin) + static_cast<double>(time.tv_nsec) / 1e9;
}

extern "C" double wtime_for_scripts() {
  const volatile double seconds = MPI_Wtime();  // a call, and no jump
  return seconds;
}
