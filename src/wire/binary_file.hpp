// Plain structs, to and from the files that reruns are planned and answered in.
#pragma once

#include <fstream>
#include <vector>

namespace kerntime {

template <class Row>
void put(std::ofstream& file, const Row& row) {
  file.write(reinterpret_cast<const char*>(&row), sizeof row);
}

template <class Row>
void put(std::ofstream& file, const std::vector<Row>& rows) {
  file.write(reinterpret_cast<const char*>(rows.data()), static_cast<std::streamsize>(rows.size() * sizeof(Row)));
}

template <class Row>
bool get(std::ifstream& file, Row& row) {
  return static_cast<bool>(file.read(reinterpret_cast<char*>(&row), sizeof row));
}

// The program could have overwritten the count, so one that no answer has fails the stream.
template <class Rows>
bool get(std::ifstream& file, Rows& rows, std::size_t count) {
  constexpr std::size_t kMostRows = 1 << 22;
  if (count > kMostRows) file.setstate(std::ios::failbit);
  rows.resize(file ? count : 0);
  return static_cast<bool>(
      file.read(reinterpret_cast<char*>(rows.data()), static_cast<std::streamsize>(rows.size() * sizeof rows[0])));
}

}  // namespace kerntime
