// The names of a job's files, and what they tell `report`.
#pragma once

#include <filesystem>
#include <string>

#include "analysis/jobs/ranks.hpp"

namespace kerntime {

// "node7-rank3of8-4711", with this host and process. Only a kerntime inside the job knows the size.
std::string recording_stem(const Member& member);

// "out.json" gives "out.rank3.json". A file name whose last number is the rank is that rank's own already, and stays.
std::string name_for_rank(const std::string& name, std::int32_t rank);

// From a recording's name, and what its processes were told.
Member member_of(const std::filesystem::path& file, const Recording& recording);

}  // namespace kerntime
