#include "report/repository.hpp"

#include <algorithm>
#include <fstream>

namespace kerntime {

namespace fs = std::filesystem;

namespace {

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = weakly_canonical(path, error);
  return error ? path.lexically_normal() : real;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored);
}

// Empty if there is none. In a worktree or a submodule, .git is a file.
fs::path checkout_of(fs::path path) {
  std::error_code ignored;
  while (!exists(path / ".git", ignored)) {
    if (!path.has_relative_path()) return {};
    path = path.parent_path();
  }
  return path;
}

// Empty if `path` is not under `root`.
fs::path under(const fs::path& root, const fs::path& path) {
  const fs::path relative = path.lexically_relative(root);
  return relative.empty() || *relative.begin() == ".." ? fs::path() : relative;
}

// Whether the file has the line that the finding quotes, which may have been cut short.
bool has_quoted_line(const fs::path& path, const SourceFrame& frame) {
  if (frame.text.empty()) return true;
  constexpr std::size_t kEnough = 40;
  std::ifstream file(path);
  std::string line;
  for (std::uint32_t number = 0; number < frame.line; ++number) {
    if (!std::getline(file, line)) return false;
  }
  return line.find(frame.text.substr(0, kEnough)) != std::string::npos;
}

}  // namespace

Repository::Repository(const fs::path& folder) : folder_(resolved(folder)), root_(checkout_of(folder_)) {
  is_checkout_ = !root_.empty();
  if (!is_checkout_) root_ = folder_;
}

// The program may have been built on another machine or in a container. Then the longest tail of its path is the file.
fs::path Repository::find_moved(const SourceFrame& frame) const {
  const fs::path path = fs::path(frame.file).lexically_normal().relative_path();
  for (auto first = path.begin(); first != path.end(); ++first) {
    fs::path tail;
    std::for_each(first, path.end(), [&](const fs::path& part) { tail /= part; });
    if (*first != ".." && is_file(root_ / tail) && has_quoted_line(root_ / tail, frame)) return tail;
  }
  return {};
}

fs::path Repository::file_for(const SourceFrame& frame) const {
  const fs::path there = resolved(folder_ / frame.file);
  fs::path path = is_file(there) ? under(root_, there) : fs::path();
  if (path.empty()) path = find_moved(frame);
  if (path.empty() && !is_file(there)) path = find_moved({.file = frame.file});
  return path.empty() ? path : under(root_, resolved(root_ / path));
}

fs::path Repository::path_of(const SourceFrame& frame) const {
  fs::path given = fs::path(frame.file).lexically_normal();
  const fs::path file = resolved(folder_ / frame.file);
  const bool exists = is_file(file);
  fs::path inside = under(root_, file);
  if (exists && is_checkout_ && !inside.empty()) return inside;
  if (const fs::path own = exists ? checkout_of(file) : fs::path(); !own.empty()) return under(own, file);
  if (exists && !inside.empty()) return inside;
  // A file that is still there is another file, unless the quoted line shows the one in the repository to be its copy.
  if (fs::path moved = exists && frame.text.empty() ? fs::path() : find_moved(frame); !moved.empty()) return moved;
  if (given.is_relative() && *given.begin() != "..") return given;
  return inside.empty() ? file : inside;
}

}  // namespace kerntime
