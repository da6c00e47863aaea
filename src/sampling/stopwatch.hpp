// The measuring core: it times work on the GPU of the current context, by a clock that leaves the work alone, and
// checks that against events with no records on.
#pragma once

#include <map>

#include "sampling/rig.hpp"

namespace kerntime::sampling {

// What the first measurement of a subject finds out, and later ones go by.
struct Method {
  std::optional<Clock> clock;
  Setting setting;
  measure::Check check = measure::Check::unchecked;
  double witness = 0;
  measure::Sample usual;  // for one kernel in a known stream, the caller gives its threads and rough length

  // In order, and throttled or not: those of the latest result, and all but the witness's.
  std::vector<measure::Sample> latest, all;
};

// The subject launched a graph while records were on, and they say nothing useful of one.
struct GraphLaunched {};

class Stopwatch {
 public:
  Stopwatch();

  // With no records it uses events. Those add 2 to 3 µs, which is taken off if it has ever had records.
  measure::Timing time(const Subject& subject, const measure::Goal& goal, const GpuRecords* records, Method& method);

  // Learns what an empty kernel takes, which is the same figure in every clock's results.
  void calibrate(const GpuRecords& records);

  // That figure moves by 0.1 µs each time that CUPTI is started.
  void forget_records();

  [[nodiscard]] Rig& rig() { return rig_; }

 private:
  bool look_at(const Subject& subject, const GpuRecords& records, Method& method);
  Clock choose_clock(const Subject& subject, const GpuRecords* records, Method& method);
  measure::Timing sample(const Subject& subject, const measure::Goal& goal, Clock clock, Setting& setting,
                         const GpuRecords* records, std::vector<measure::Sample>& taken);
  void cross_check(const Subject& subject, const measure::Goal& goal, Method& method, measure::Timing& timing);
  double empty_kernel_by(Clock clock, const Subject& like, const Setting& setting, const GpuRecords* records);
  void rest(double deadline);
  void look_for_neighbours(measure::Timing& timing);
  [[nodiscard]] bool may_reach_power_limit(const measure::Timing& timing, const Method& method) const;

  Rig rig_;
  double threads_in_a_wave_, rated_megahertz_, full_speed_, megahertz_ = 0, tick_ = 0;
  double empty_kernel_ = 0;                                                // 0 until it has had records
  std::map<std::tuple<Clock, bool, bool, bool>, measure::Timing> floors_;  // for each way of sampling
};

}  // namespace kerntime::sampling
