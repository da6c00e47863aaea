#pragma once

#include <filesystem>
#include <string>

#include "analysis/cases/timing_results.hpp"

namespace kerntime {

std::string to_json(const BenchResults& results);
std::string to_google_benchmark(const BenchResults& results);
std::string to_json(const TuneResults& results);
std::string to_json(const CompareResults& results);

// What bench, or the library, wrote. Throws an Error that names the file and the cause.
BenchResults read_saved_results(const std::filesystem::path& path);

}  // namespace kerntime
