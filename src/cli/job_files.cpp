#include "cli/job_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "runner/logs/collect.hpp"
#include "trace/job.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789", kRank = "-rank", kOf = "of";

// Takes it off the start of `text`.
std::optional<std::int32_t> take_count(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return count_in(digits);
}

bool take_past(std::string_view& text, std::string_view word) {
  const std::size_t at = text.find(word);
  if (at != std::string_view::npos) text.remove_prefix(at + word.size());
  return at != std::string_view::npos;
}

Member member_in_name(std::string_view name) {
  while (take_past(name, kRank)) {
    const std::optional<std::int32_t> rank = take_count(name);
    if (!rank || !name.starts_with(kOf)) continue;
    name.remove_prefix(kOf.size());
    if (const std::optional<std::int32_t> size = take_count(name); size > rank) return {rank, size};
  }
  return {};
}

}  // namespace

std::string recording_stem(const Member& member) {
  std::string stem = host_name();
  if (member.rank) stem += fmt::format("{}{}", kRank, *member.rank);
  if (member.rank && member.size) stem += fmt::format("{}{}", kOf, *member.size);
  return fmt::format("{}-{}", stem, getpid());
}

std::string name_for_rank(const std::string& name, std::int32_t rank) {
  std::error_code ignored;
  if (name.empty() || name == "-" || name.starts_with("/dev/") || fs::is_other(name, ignored) ||
      fs::is_directory(name, ignored)) {
    return name;
  }
  fs::path path = name;
  const std::string stem = path.stem();
  const std::string_view to_last_digit = std::string_view(stem).substr(0, stem.find_last_of(kDigits) + 1);
  if (count_in(to_last_digit.substr(to_last_digit.find_last_not_of(kDigits) + 1)) == rank) return name;
  return path.replace_extension(fmt::format(".rank{}{}", rank, path.extension().string()));
}

Member member_of(const fs::path& file, const Recording& recording) {
  Member member = recording.source ? Member() : member_in_name(file.filename().native());
  for (const Trace& trace : recording.processes) member.size = std::max(member.size, trace.job_size);
  return member;
}

}  // namespace kerntime
