#include "runner/logs/program_signs.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <vector>

#include "wire/children.hpp"
#include "wire/installed.hpp"

namespace kerntime {
namespace {

bool holds_any(std::string_view bytes, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) {
    return memmem(bytes.data(), bytes.size(), sign.data(), sign.size()) != nullptr;
  });
}

}  // namespace

bool is_installed_program(const std::filesystem::path& program) {
  return wire::is_system_program(program.native()) || is_installed_module(program.native()) ||
         is_in_a_managed_prefix((program.parent_path().parent_path() / "lib/").native());
}

bool only_monitors_gpus(const std::filesystem::path& program) {
  return program.filename().native().starts_with("nvidia-");
}

const ProgramSigns::Signs& ProgramSigns::signs_in(const std::filesystem::path& program) {
  using namespace std::string_view_literals;
  constexpr std::size_t kPiece = 1 << 20, kOverlap = 64;
  const auto [entry, added] = read_.try_emplace(program);
  Signs& signs = entry->second;
  if (!added) return signs;
  std::error_code ignored;
  std::ifstream file;
  if (is_regular_file(program, ignored)) file.open(program, std::ios::binary);
  if (!file.is_open()) return signs = {.cuda = !is_installed_program(program), .exec = true};

  std::vector<char> bytes(kOverlap + kPiece);
  while (file.read(&bytes[kOverlap], kPiece).gcount() > 0) {
    const std::string_view piece(bytes.data(), kOverlap + static_cast<std::size_t>(file.gcount()));
    signs.cuda |= holds_any(piece, {"libcuda.so", "libcudart"});
    // An import from the C library, its own execve system call, or Go's.
    signs.exec |=
        holds_any(piece, {"\0execv"sv, "\0execl"sv, "\0posix_spawn"sv, "\xb8\x3b\0\0\0\x0f\x05"sv, "forkExec"});
    std::copy(bytes.end() - kOverlap, bytes.end(), bytes.begin());
  }
  return signs;
}

bool ProgramSigns::may_use_gpu(const std::filesystem::path& program) {
  return !only_monitors_gpus(program) && (wire::is_interpreter(program.native()) || signs_in(program).cuda);
}

bool ProgramSigns::may_start_others(const std::filesystem::path& program) { return signs_in(program).exec; }

bool ProgramSigns::names_gpu_program(std::span<const std::string> arguments,
                                     const std::filesystem::path& working_folder) {
  return std::ranges::any_of(arguments, [&](const std::string& word) {
    std::error_code ignored;
    const std::filesystem::path file = working_folder / word;
    if (!contains(word, "/")) return word.starts_with("python") && wire::is_interpreter(word);
    if (!is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return false;
    return word.ends_with(".py") || file.filename().native().starts_with("python") ||
           (!only_monitors_gpus(file) && signs_in(file).cuda);
  });
}

}  // namespace kerntime
