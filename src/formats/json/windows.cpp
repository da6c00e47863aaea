#include "formats/json/windows.hpp"

#include "formats/json/text.hpp"

namespace kerntime::json {

bool WindowReader::read(Window& window) {
  if (ended_) return false;
  const std::size_t needed = 1 + left_.size() + window_bytes_ + Window::kPadding;
  if (window.buffer.size() < needed) window.buffer.resize(needed + window_bytes_ / 16);
  left_.copy(&window.buffer[1], left_.size());
  const std::size_t count = file_.read({&window.buffer[1 + left_.size()], window_bytes_});
  window.last = ended_ = count < window_bytes_;
  window.length = left_.size() + count;

  const std::size_t seam = ended_ ? std::string_view::npos : last_seam(window.text());
  window.ends_at_seam = seam != std::string_view::npos;
  left_ = window.ends_at_seam ? window.text().substr(seam) : "";
  window.length -= left_.size();
  return true;
}

}  // namespace kerntime::json
