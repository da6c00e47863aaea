#pragma once

#include <functional>
#include <map>
#include <span>
#include <unordered_map>

#include "runner/logs/elf_file.hpp"
#include "trace/trace.hpp"
#include "wire/log.hpp"

namespace kerntime {

// Opened files by path. The processes of one run share most of theirs.
using ElfFiles = std::map<std::string, ElfFile>;

// Turns the probe's return addresses into a trace's modules, frames and stacks.
class StackResolver {
 public:
  StackResolver(Trace& trace, Interner& intern, ElfFiles& files) : trace_(trace), intern_(intern), files_(files) {}

  void add_module(const wire::Module& record, std::string_view path);
  StackId resolve(std::span<const std::uint64_t> addresses);

  // For a sample, which names a module by its real path. They are innermost first, and do not join the trace's frames.
  std::vector<Frame> sampled_frames(const std::string& path, std::uint64_t address);

  FrameId python_frame(TextId file, TextId function, std::uint32_t line, std::uint64_t mark);

  // The stack `native`, or none, called from Python's `frames`, which are innermost first.
  StackId within_python(StackId native, std::span<const FrameId> frames);

  // The stack of a call to the driver, with the functions that ended in a jump put back.
  StackId with_tail_calls(StackId stack, TextId entry_point);

  // Once the calls are in. With no source to read, these show what the program does with a clock's value.
  void add_next_calls();

  // Once the calls are in. It notes the first function that it finds in its module.
  void find_cycle_reads();

 private:
  struct Jump {
    ModuleId module;
    std::uint64_t after;
  };
  using Arrives = std::function<bool(std::string_view function)>;

  void find_jumps(ModuleId module, const Callee& callee, const Arrives& arrives, std::vector<Jump>& path,
                  std::vector<std::vector<Jump>>& found);
  std::vector<Frame> frames_between(std::string_view inner, const Frame& outer);
  const std::vector<FrameId>& frames_at(std::uint64_t address);
  // Frames are innermost first.
  StackId stack_of(std::span<const FrameId> frames);
  [[nodiscard]] std::vector<FrameId> frames_of(StackId stack) const;
  ElfFile* file_of(ModuleId module);
  ElfFile* unchanged_file(ModuleId module);
  std::vector<Frame> symbolize(ModuleId module, ElfFile* file, std::uint64_t offset);

  Trace& trace_;
  Interner& intern_;
  ElfFiles& files_;
  std::unordered_map<std::uint64_t, ModuleId> modules_;  // by the probe's id
  std::unordered_map<ModuleId, ElfFile*> opened_;
  std::map<std::string, ModuleId> by_real_path_;
  std::unordered_map<std::uint64_t, std::vector<FrameId>> frames_;
  std::map<std::tuple<TextId, TextId, std::uint64_t>, FrameId> python_frames_;
  std::map<std::pair<FrameId, StackId>, StackId> stacks_;
  std::unordered_map<std::uint64_t, StackId> mended_;  // by stack and entry point
  std::map<std::pair<TextId, FrameId>, std::vector<FrameId>> between_;
};

}  // namespace kerntime
