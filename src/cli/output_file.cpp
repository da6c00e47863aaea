#include "cli/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <set>

#include "base/command_line.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "cli/precious_files.hpp"
#include "trace/job.hpp"
#include "wire/environment.hpp"

namespace kerntime {

namespace fs = std::filesystem;

namespace {

// /proc/PID/fd/N is a link to an open file, which has an offset and other writers, and perhaps no name.
bool is_descriptor_link(const fs::path& path) {
  return path.native().starts_with("/proc/") && path.parent_path().filename() == "fd";
}

// Where a name leads, even through a link to a file that is yet to be made. Empty after an error.
fs::path destination_of(const fs::path& name, std::error_code& error) {
  constexpr int kMostLinks = 40;  // as in Linux
  fs::path path = absolute(name, error);
  for (int links = 0; !error && links <= kMostLinks; ++links) {
    path = weakly_canonical(path.parent_path(), error) / path.filename();
    if (error) return {};
    if (std::error_code missing; is_descriptor_link(path) || !is_symlink(path, missing)) return path;
    path = path.parent_path() / read_symlink(path, error);
  }
  if (!error) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  return {};
}

std::optional<int> number_of(const fs::path& descriptor) { return count_in(descriptor.filename().native()); }

std::optional<int> own_descriptor(const fs::path& destination) {
  std::error_code ignored;
  const std::string own = fs::canonical("/proc/self", ignored) / "";
  return is_descriptor_link(destination) && destination.native().starts_with(own) ? number_of(destination)
                                                                                  : std::nullopt;
}

// Whether the shell has given it to us, and so to the program, as with < FILE or >> FILE.
bool is_redirected(const fs::path& path) {
  std::error_code ignored;
  const fs::directory_iterator all("/proc/self/fd", ignored);
  return std::any_of(begin(all), end(all),
                     [&](const fs::directory_entry& each) { return is_open_as(path, number_of(each).value_or(-1)); });
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  if (equivalent(one, other, ignored)) return true;
  const fs::path destination = destination_of(one, ignored);
  return !destination.empty() && destination == destination_of(other, ignored);
}

// Whatever in an argument may be a file's name: FILE, --config=FILE, -cFILE, @FILE, A,B, or a word of a command.
std::set<std::string> names_in(const std::string& argument) {
  std::set<std::string> names = {argument};
  if (std::error_code ignored; fs::exists(argument, ignored)) return names;
  const std::vector<std::string> words = command_words(argument);
  names.insert(words.begin(), words.end());
  for (const std::string_view signs : {"=", "'\"", " \t\n'\"=,:;<>|&()[]{}@"}) {
    for (std::size_t at = 0, end = 0; at < argument.size(); at = end + 1) {
      end = std::min(argument.find_first_of(signs, at), argument.size());
      names.insert(argument.substr(at, end - at));
    }
  }
  names.insert(argument.substr(argument.find('=') + 1));
  for (const std::string& word : words) {
    if (word.size() > 2 && word[0] == '-' && word[1] != '-') names.insert(word.substr(2));
  }
  return names;
}

}  // namespace

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

bool is_appended_to(const fs::path& name) {
  std::error_code ignored;
  return is_other(name, ignored) || is_descriptor_link(destination_of(name, ignored)) ||
         equivalent(name, fs::path(wire::variable("GITHUB_STEP_SUMMARY")), ignored);
}

OutputFile::OutputFile(fs::path path, Holds holds) : name_(std::move(path)), appends_(is_appended_to(name_)) {
  std::error_code error;
  const fs::file_status status = fs::status(name_, error);
  if (is_directory(status)) fail("it is a folder");
  if (is_block_file(status)) fail("it is a disk");
  target_ = destination_of(name_, error);  // a link stays a link
  if (target_.empty()) fail(error.message());
  descriptor_ = own_descriptor(target_);
  if (descriptor_) {
    const int flags = fcntl(*descriptor_, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail("it is not open for writing");
    return;
  }
  if ((appends_ || exists(status)) && access(name_.c_str(), W_OK) != 0) fail(std::strerror(errno));
  if (appends_) return;
  if (exists(status)) {
    if (const std::string_view kind = precious_kind(target_, holds == Holds::recording); !kind.empty())
      fail(fmt::format("it is {}, which would be lost. Give another name, or remove it first", kind));
    if (is_redirected(target_)) fail("the same command also redirects its input or output there");
    checked_ = last_write_time(target_, error);
  }
  remove(make_temporary());
}

bool OutputFile::shares_file_with(int descriptor) const { return appends_ && is_open_as(target_, descriptor); }

void OutputFile::fail(std::string_view why) const {
  throw Error(fmt::format("cannot write {}: {}", name_.string(), why));
}

fs::path OutputFile::make_temporary() const {
  std::string path = (appends_ ? fs::temp_directory_path() : target_.parent_path()) / ".kerntime-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) fail(std::strerror(errno));
  const mode_t mask = umask(0);
  umask(mask);
  struct stat old {};
  fchmod(file, stat(target_.c_str(), &old) == 0 && !appends_ ? old.st_mode : 0666 & ~mask);
  close(file);
  return path;
}

// Our own descriptor is used as it is. Opened anew, it would not move the offset that it shares with other writers.
void OutputFile::append(const fs::path& from) const {
  std::ifstream source(from, std::ios::binary);
  remove(from);  // now, since a pipe may block until kerntime is killed
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      descriptor_ ? nullptr : std::fopen(target_.c_str(), "ae"), std::fclose);
  if (!descriptor_ && !opened) throw Error(std::strerror(errno));
  const int to = descriptor_ ? *descriptor_ : fileno(opened.get());
  lseek(to, 0, SEEK_END);
  for (std::string block(1U << 16U, '\0'); source.read(block.data(), std::ssize(block)).gcount() > 0;) {
    for (std::string_view rest(block.data(), static_cast<std::size_t>(source.gcount())); !rest.empty();) {
      const ssize_t written = ::write(to, rest.data(), rest.size());
      if (written < 0 && errno != EINTR && errno != EAGAIN) throw Error(std::strerror(errno));
      if (pollfd room{to, POLLOUT}; written < 0) poll(&room, 1, -1);  // the program may have made it non-blocking
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    }
  }
}

void OutputFile::fill_and_move(const std::function<void(const fs::path&)>& fill) const {
  const fs::path temporary = make_temporary();
  try {
    fill(temporary);
    if (appends_) {
      append(temporary);
    } else if (std::rename(temporary.c_str(), target_.c_str()) != 0) {
      throw Error(std::strerror(errno));
    }
  } catch (const std::exception& error) {
    unlink(temporary.c_str());
    fail(error.what());
  }
}

void OutputFile::replace(const std::function<void(const fs::path&)>& fill) const {
  std::error_code missing;
  const fs::file_time_type now = last_write_time(target_, missing);
  if (appends_ || missing || now == checked_ || is_own_or_empty(target_)) return fill_and_move(fill);
  fail(fmt::format("something else wrote it meanwhile, so the output is in {}", add_to_folder(name_, fill).string()));
}

void OutputFile::write(std::string_view text) const {
  replace([&](const fs::path& path) {
    std::ofstream file(path, std::ios::binary);
    (file << text).flush();
    file.close();
    if (!file) throw Error(std::strerror(errno));
  });
}

void OutputFile::check_folder(const fs::path& folder) { remove(OutputFile(folder, folder / "any").make_temporary()); }

// A hidden file reserves the name. Not every shared file system has links, or a rename that refuses to replace.
fs::path OutputFile::add_to_folder(const fs::path& path, const std::function<void(const fs::path&)>& fill) {
  for (std::size_t number = 1;; ++number) {
    const std::string name = number == 1
                                 ? path.filename().string()
                                 : fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
    const OutputFile file(path.parent_path() / name, path.parent_path() / name);
    const fs::path claim = path.parent_path() / (".kerntime-" + name);
    const int descriptor = open(claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) file.fail(std::strerror(errno));
    close(descriptor);
    const std::unique_ptr<const char, int (*)(const char*)> release(claim.c_str(), unlink);
    if (struct stat taken{}; lstat(file.target_.c_str(), &taken) == 0) continue;
    file.fill_and_move(fill);
    return file.name_;
  }
}

void survive_failed_writes() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void refuse_to_overwrite(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  std::vector<std::string> files = outputs;
  std::erase_if(files, [&](const std::string& name) {
    return name.empty() || name == "-" || name.ends_with('/') || fs::is_directory(name, ignored) ||
           is_appended_to(name);
  });
  if (files.empty()) return;
  std::set<std::string> names;
  for (const std::string& input : inputs) names.merge(names_in(input));
  names.erase("");
  for (auto output = files.begin(); output != files.end(); ++output) {
    const auto is_it = [&](const std::string& name) { return is_same_file(*output, name); };
    // A bare word, such as "train", may be an argument by chance. If the program does make that file, it is kept too.
    const bool is_plainly_a_file = fs::exists(*output, ignored) || contains_any(*output, {".", "/"});
    if (std::any_of(files.begin(), output, is_it) || (is_plainly_a_file && std::ranges::any_of(names, is_it)))
      throw Error(fmt::format("cannot write {}: the same command also uses it for something else", *output));
  }
}

}  // namespace kerntime
