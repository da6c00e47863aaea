// Answers a program that asks, while it runs, for the report on a block of its own. See wire/blocks.hpp.
#pragma once

#include <functional>
#include <string>

#include "runner/descriptor.hpp"
#include "runner/logs/stack_resolver.hpp"

namespace kerntime {

// Gets a function that reads the block's recording or throws, and gives the answer.
using BlockAnswerer = std::function<std::string(const std::function<Recording()>& read)>;

class BlockServer {
 public:
  // `run` has what all blocks share, and `start` is the run's start. Where TMPDIR takes no socket, it serves nothing.
  BlockServer(std::filesystem::path logs, Recording run, Time start, BlockAnswerer answer);

  // Answers one who is waiting, if any is. Each newcomer raises SIGCHLD, which wakes whoever waits for the program.
  void serve();

 private:
  Recording read_block(const std::string& request);

  std::filesystem::path logs_;
  Recording run_;
  Time start_;
  BlockAnswerer answer_;
  Descriptor socket_;
  ElfFiles files_;  // kept, since a framework's symbols take long to read
};

}  // namespace kerntime
