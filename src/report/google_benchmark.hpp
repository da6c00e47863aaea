// Google Benchmark's JSON, which trackers of performance read.
#pragma once

#include <map>

#include "report/json_parts.hpp"

namespace kerntime {

struct TrackedTime {
  std::string name;
  unsigned samples = 0;
  double gpu_ns = 0, wall_ns = 0;
  std::optional<double> bytes_per_second, items_per_second;
};

// A tracker tells rows apart by name alone, so one that repeats gets a number.
inline std::string google_benchmark_json(const std::vector<TrackedTime>& times) {
  std::map<std::string, int> uses;
  Json rows = Json::array();
  for (const TrackedTime& time : times) {
    const int use = ++uses[time.name];
    const std::string name = use == 1 ? time.name : time.name + "#" + std::to_string(use);
    Json& row = rows.emplace_back(Json{{"name", name},
                                       {"run_name", name},
                                       {"run_type", "iteration"},
                                       {"repetitions", 1},
                                       {"repetition_index", 0},
                                       {"threads", 1},
                                       {"iterations", time.samples},
                                       {"real_time", time.gpu_ns},
                                       {"cpu_time", time.wall_ns},
                                       {"time_unit", "ns"}});
    if (time.bytes_per_second) row["bytes_per_second"] = *time.bytes_per_second;
    if (time.items_per_second) row["items_per_second"] = *time.items_per_second;
  }
  return as_text({{"context", {{"executable", "kerntime"}, {"json_schema_version", 1}}}, {"benchmarks", rows}});
}

}  // namespace kerntime
