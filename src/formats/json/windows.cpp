#include "formats/json/windows.hpp"

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "formats/json/text.hpp"

namespace kerntime::json {
namespace {

// A pipe has no offset.
bool is_bomb(gzFile file) {
  const auto unpacked = static_cast<std::size_t>(gztell(file));
  if (unpacked <= limits::kExpansionAbove || gzdirect(file) != 0) return false;
  const z_off_t packed = gzoffset(file);
  return packed > 0 && unpacked / limits::kExpansion > static_cast<std::size_t>(packed);
}

}  // namespace

WindowReader::WindowReader(const std::filesystem::path& path, std::size_t window_bytes)
    : file_(gzopen(path.c_str(), "rbe"), gzclose), window_bytes_(window_bytes) {
  if (!file_) throw Error(std::strerror(errno));
  gzbuffer(file_.get(), 1U << 16U);
}

bool WindowReader::read(Window& window) {
  if (ended_) return false;
  const std::size_t needed = 1 + left_.size() + window_bytes_ + Window::kPadding;
  if (window.buffer.size() < needed) window.buffer.resize(needed + window_bytes_ / 16);
  left_.copy(&window.buffer[1], left_.size());
  const int count = gzread(file_.get(), &window.buffer[1 + left_.size()], static_cast<unsigned>(window_bytes_));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw Error(std::strerror(errno));
  if (count < 0) throw Error("its gzip data is damaged");
  if (is_bomb(file_.get())) throw Error("it grows more than 250-fold when unpacked. If you trust it, gunzip it first");
  cut_short_ = status == Z_BUF_ERROR;
  window.last = ended_ = static_cast<std::size_t>(count) < window_bytes_;
  window.length = left_.size() + static_cast<std::size_t>(count);

  const std::size_t seam = ended_ ? std::string_view::npos : last_seam(window.text());
  window.ends_at_seam = seam != std::string_view::npos;
  left_ = window.ends_at_seam ? window.text().substr(seam) : "";
  window.length -= left_.size();
  return true;
}

}  // namespace kerntime::json
