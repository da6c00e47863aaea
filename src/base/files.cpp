#include "base/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace kerntime {

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw Error(std::strerror(errno));
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get());
    if (std::ferror(file.get()) != 0) throw Error(std::strerror(errno));
    if (text.size() + count > limit)
      throw Error("it is too long: the limit is " + std::to_string(limit / limits::kMebibyte) + " MiB");
    text.append(piece.data(), count);
  }
  return text;
}

std::uint32_t digest_of(std::string_view text) {
  std::uint32_t digest = 2166136261U;  // FNV-1a
  for (const char byte : text) digest = (digest ^ static_cast<unsigned char>(byte)) * 16777619U;
  return digest;
}

std::uint32_t digest_of_lines(std::string_view text) {
  std::string rest(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::erase(rest, '\r');
  return digest_of(rest);
}

}  // namespace kerntime
