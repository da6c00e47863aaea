// A JSON file of any size, as windows that end at seams.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/json/unpacked_file.hpp"

namespace kerntime::json {

struct Window {
  static constexpr std::size_t kPadding = 64;

  std::string buffer;  // one spare byte, the text, and at least kPadding spare bytes
  std::size_t length = 0;
  bool ends_at_seam = false, last = false;

  [[nodiscard]] std::string_view text() const { return std::string_view(buffer).substr(1, length); }
};

class WindowReader {
 public:
  // Throws an Error with the cause alone, as does read().
  WindowReader(const std::filesystem::path& path, std::size_t window_bytes)
      : file_(path), window_bytes_(window_bytes) {}

  // Returns false once the last window has been read.
  bool read(Window& window);

  [[nodiscard]] bool cut_short() const { return file_.cut_short(); }

 private:
  UnpackedFile file_;
  std::size_t window_bytes_;
  std::string left_;  // from the last seam on
  bool ended_ = false;
};

}  // namespace kerntime::json
