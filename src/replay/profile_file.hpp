// Writes the files of wire/profile.hpp.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "wire/environment.hpp"
#include "wire/profile.hpp"
#include "wire/replay.hpp"

namespace kerntime::replay {

template <class Row>
struct Profile {
  wire::ProfileHeader header;
  std::vector<Row> rows;
  std::string name, cubin;

  void write(std::size_t target) {
    header.rows = rows.size();
    header.name_bytes = name.size();
    std::ofstream file(std::string(wire::variable(wire::kReplayPlanVariable)) + "." + std::to_string(target),
                       std::ios::binary);
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    file.write(reinterpret_cast<const char*>(rows.data()), static_cast<std::streamsize>(rows.size() * sizeof(Row)));
    file << name << cubin;
  }
};

}  // namespace kerntime::replay
