// Writes the files of wire/profile.hpp.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "wire/binary_file.hpp"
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
    put(file, header);
    put(file, rows);
    file << name << cubin;
  }
};

}  // namespace kerntime::replay
