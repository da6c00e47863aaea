#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

// A file that the user asked for. It replaces only kerntime's own earlier output, and only once it is complete.
class OutputFile {
 public:
  enum class Holds : std::uint8_t { recording, results };

  // Throws an Error now, before any long work, if the file could not be written, or plainly is something else.
  OutputFile(std::filesystem::path path, Holds holds);

  // `fill` writes the file whose path it is given, which then takes the target's place. If something else has been put
  // there meanwhile, it gets a number after its name, and an Error says so.
  void replace(const std::function<void(const std::filesystem::path&)>& fill) const;
  void write(std::string_view text) const;

  // Whether it goes to the same file, pipe or terminal as this descriptor.
  [[nodiscard]] bool shares_file_with(int descriptor) const;

  // For a folder that many processes, on many hosts, may write to at once. If `path` is taken, the file gets a number
  // after its name, so nothing is ever replaced. Gives the name that it took.
  static void check_folder(const std::filesystem::path& folder);
  static std::filesystem::path add_to_folder(const std::filesystem::path& path,
                                             const std::function<void(const std::filesystem::path&)>& fill);

 private:
  OutputFile(std::filesystem::path name, std::filesystem::path target)
      : name_(std::move(name)), target_(std::move(target)) {}

  [[noreturn]] void fail(std::string_view why) const;
  [[nodiscard]] std::filesystem::path make_temporary() const;
  void fill_and_move(const std::function<void(const std::filesystem::path&)>& fill) const;
  void append(const std::filesystem::path& from) const;

  std::filesystem::path name_, target_;
  bool appends_ = false;
  std::optional<int> descriptor_;            // of ours, if the name stands for one
  std::filesystem::file_time_type checked_;  // the target's time, when it was found fit to replace
};

bool is_open_as(const std::filesystem::path& path, int descriptor);

// Whether an output of this name is added to what is there: a pipe, a device, a descriptor such as /dev/stdout, or the
// summary of a step in GitHub Actions.
bool is_appended_to(const std::filesystem::path& name);

// From here on, a closed pipe or a file size limit ends in an error, with nothing half written. A program started
// afterwards would inherit that.
void survive_failed_writes();

// Throws an Error if one output would replace another, or a file that `inputs` name. An input may be any argument of a
// program, such as --config=FILE, or a whole command. Empty names and "-" are no files.
void refuse_to_overwrite(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace kerntime
