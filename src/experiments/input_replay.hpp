#pragma once

#include <atomic>
#include <thread>

#include "runner/descriptor.hpp"
#include "runner/logs/log_folder.hpp"

namespace kerntime {

// Gives every run of a program the standard input that the first one got, and takes no more of it than that one did.
// A file is read again from the same place. What waits in a pipe or a socket is shown to the first run through a pipe
// of ours, and is taken and copied only once the program has read it. A terminal goes to the first run alone.
class InputReplay {
 public:
  InputReplay();

  // Serves a first run for as long as it lives. That of a second command starts from the beginning again.
  class Feed {
   public:
    explicit Feed(InputReplay& input);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    // For ChildOptions::input.
    [[nodiscard]] int descriptor() const { return program_end_.number(); }

   private:
    void pump(const Descriptor& to_program);
    [[nodiscard]] bool wait_for_input() const;
    [[nodiscard]] std::size_t wait_until_read(std::size_t offered) const;

    InputReplay& input_;
    Descriptor program_end_;
    std::atomic<bool> over_{false};
    std::thread pump_;
  };

  [[nodiscard]] bool is_kept() const { return !lost_; }
  [[nodiscard]] Descriptor for_rerun() const;

 private:
  LogFolder folder_;
  std::filesystem::path kept_ = "/dev/null";
  off_t start_ = 0;
  bool is_file_ = false, is_stream_ = false, has_fed_ = false, lost_ = false;
};

}  // namespace kerntime
