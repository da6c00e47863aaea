#include "formats/json/unpacked_file.hpp"

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "formats/magic.hpp"

namespace kerntime::json {

UnpackedFile::UnpackedFile(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) throw Error(std::strerror(errno));
  gzbuffer(file_.get(), 1U << 16U);
  std::string start(magic::kZstd.size(), '\0');
  start.resize(read_stored(start));
  for (std::size_t at = start.size(); at != 0; --at) gzungetc(static_cast<unsigned char>(start[at - 1]), file_.get());
  if (start == magic::kZstd) zstd_.reset(ZSTD_createDCtx());
}

std::size_t UnpackedFile::read(std::span<char> into) {
  const std::size_t count = zstd_ ? read_zstd(into) : read_stored(into);
  unpacked_ += count;
  const z_off_t packed = unpacked_ > limits::kExpansionAbove ? gzoffset(file_.get()) : 0;  // a pipe has no offset
  if (packed > 0 && unpacked_ / limits::kExpansion > static_cast<std::size_t>(packed))
    throw Error("it grows more than 250-fold when unpacked. If you trust it, unpack it first");
  return count;
}

std::size_t UnpackedFile::read_stored(std::span<char> into) {
  const int count = gzread(file_.get(), into.data(), static_cast<unsigned>(into.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw Error(std::strerror(errno));
  if (count < 0) throw Error("its gzip data is damaged");
  cut_short_ |= status == Z_BUF_ERROR;
  return static_cast<std::size_t>(count);
}

std::size_t UnpackedFile::read_zstd(std::span<char> into) {
  packed_.resize(ZSTD_DStreamInSize());
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos < output.size) {
    if (input_.pos == input_.size) input_ = {packed_.data(), read_stored(packed_), 0};
    const std::size_t before = output.pos;
    const std::size_t left = ZSTD_decompressStream(zstd_.get(), &output, &input_);
    if (ZSTD_isError(left) != 0)
      throw Error(std::string("its zstd data cannot be unpacked: ") + ZSTD_getErrorName(left));
    if (input_.size == 0 && output.pos == before) {
      cut_short_ |= is_in_frame_;
      break;
    }
    is_in_frame_ = left != 0;
  }
  return output.pos;
}

}  // namespace kerntime::json
