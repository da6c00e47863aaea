// A file or pipe that is plain, gzip or zstd.
#pragma once

#include <zlib.h>
#include <zstd.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace kerntime::json {

class UnpackedFile {
 public:
  // Throws an Error with the cause alone, as does read().
  explicit UnpackedFile(const std::filesystem::path& path);

  // Fills `into`, unless the file ends first.
  std::size_t read(std::span<char> into);

  [[nodiscard]] bool is_compressed() const { return zstd_ || gzdirect(file_.get()) == 0; }
  // Whether the compressed data stopped before its end.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  std::size_t read_stored(std::span<char> into);
  std::size_t read_zstd(std::span<char> into);

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> zstd_{nullptr, ZSTD_freeDCtx};
  std::string packed_;
  ZSTD_inBuffer input_{};
  std::size_t unpacked_ = 0;
  bool cut_short_ = false, is_in_frame_ = false;
};

}  // namespace kerntime::json
