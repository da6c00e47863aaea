#include "probe/beacons.hpp"

#include <unistd.h>

#include <algorithm>

#include "probe/process.hpp"
#include "probe/python.hpp"

namespace kerntime::probe {
namespace {

// A child that is forked after the first submission records nothing, so neither needs to be reset.
constinit SpinLock beacons_lock;
constinit wire::Beacons beacons{};

}  // namespace

void show_beacon(wire::Beacon& beacon) {
  const std::lock_guard lock(beacons_lock);
  auto* place = std::ranges::find_if(beacons.threads, [&](auto* each) { return each == nullptr || each == &beacon; });
  if (place != beacons.threads.end()) *place = &beacon;
  if (beacons.process_start != 0) return;
  beacons.process_start = process_start();
  beacons.python_minor = python::minor_version();
  beacons.python_code_type = as_number(python::code_type());
  Path name;
  name << wire::kBeaconFolder << "/" << process_start() << "." << getpid() << "."
       << static_cast<std::int64_t>(as_number(&beacons));
  leave_marker(name.view());
}

}  // namespace kerntime::probe
