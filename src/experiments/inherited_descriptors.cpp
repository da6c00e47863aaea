#include "experiments/inherited_descriptors.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "wire/environment.hpp"

namespace kerntime {
namespace {

wire::FileState state_behind(int number) {
  struct stat status {};
  return fstat(number, &status) == 0 ? wire::FileState::of(status) : wire::FileState();
}

bool refers_to(int number, const wire::FileState& file) {
  const wire::FileState state = state_behind(number);
  return state.exists() && state.device == file.device && state.inode == file.inode;
}

// kerntime opens all its own with O_CLOEXEC.
std::vector<int> inherited_numbers() {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const auto number = static_cast<int>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (fcntl(number, F_GETFD) == 0) numbers.push_back(number);
  }
  return numbers;
}

// make hands out tokens through a pipe, and gets them all back.
bool is_jobserver(int number) {
  const std::string flags = std::string(wire::variable("MAKEFLAGS")) + " ";
  return contains(flags, "--jobserver") &&
         contains_any(flags, {fmt::format("={},", number), fmt::format(",{} ", number)});
}

bool is_stream(const wire::FileState& state) { return S_ISFIFO(state.mode) || S_ISSOCK(state.mode); }

}  // namespace

bool is_standard_stream(const wire::FileState& file) {
  return refers_to(STDIN_FILENO, file) || refers_to(STDOUT_FILENO, file) || refers_to(STDERR_FILENO, file);
}

bool is_inherited(const wire::FileState& file) {
  return std::ranges::any_of(inherited_numbers(), [&](int number) { return refers_to(number, file); });
}

InheritedDescriptors::Supply InheritedDescriptors::supply_of(int number) {
  pollfd asked{number, POLLIN | POLLRDHUP, 0};
  Supply supply{.has_ended = poll(&asked, 1, 0) > 0 && (asked.revents & (POLLHUP | POLLRDHUP)) != 0};
  ioctl(number, FIONREAD, &supply.waiting_bytes);
  return supply;
}

InheritedDescriptors::InheritedDescriptors() {
  for (const int number : inherited_numbers()) {
    const wire::FileState state = state_behind(number);
    const bool is_input_file = number == STDIN_FILENO && S_ISREG(state.mode);
    if ((number <= STDERR_FILENO && !is_input_file) || S_ISDIR(state.mode) || is_jobserver(number)) continue;
    const bool reads = (fcntl(number, F_GETFL) & O_ACCMODE) != O_WRONLY && !refers_to(STDOUT_FILENO, state) &&
                       !refers_to(STDERR_FILENO, state);
    given_.push_back(
        {number, reads, state, lseek(number, 0, SEEK_CUR), is_stream(state) ? supply_of(number) : Supply()});
  }
}

// Terminals and CI runners leak idle pipes, which must not stop a rerun.
std::optional<RerunObstacle> InheritedDescriptors::obstacle(const std::vector<std::string>& command) const {
  for (const Given& given : given_) {
    if (!given.reads) continue;
    if (S_ISREG(given.state.mode) && state_behind(given.number) != given.state) {
      return RerunObstacle{fmt::format("the file that it was given on descriptor {} has changed", given.number)};
    }
    const std::string name = fmt::format("/dev/fd/{}", given.number);
    const bool is_named = std::ranges::any_of(command, [&](const std::string& word) { return word.ends_with(name); });
    const bool may_refill = given.supply.waiting_bytes != 0 && !given.supply.has_ended;
    if (is_stream(given.state) && (is_named || may_refill || supply_of(given.number) != given.supply)) {
      return RerunObstacle{fmt::format("its input {} is a pipe, which cannot be read again", name), name};
    }
  }
  return std::nullopt;
}

std::map<int, Descriptor> InheritedDescriptors::for_rerun() const {
  std::map<int, Descriptor> replacements;
  for (const Given& given : given_) {
    if (given.number == STDIN_FILENO) continue;
    const bool is_read_again = given.reads && S_ISREG(given.state.mode);
    Descriptor& file = replacements[given.number] =
        is_read_again ? Descriptor(fmt::format("/proc/self/fd/{}", given.number), O_RDONLY)
                      : Descriptor("/dev/null", O_RDWR);
    if (is_read_again) lseek(file.number(), given.position, SEEK_SET);
  }
  return replacements;
}

}  // namespace kerntime
