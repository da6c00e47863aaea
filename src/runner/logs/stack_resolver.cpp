#include "runner/logs/stack_resolver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/limits.hpp"
#include "base/names.hpp"

namespace kerntime {

void StackResolver::add_module(const wire::Module& record, std::string_view path) {
  const auto id =
      std::span(record.build_id).first(std::min<std::size_t>(record.build_id_bytes, record.build_id.size()));
  const Module module{intern_(path), intern_(fmt::format("{:02x}", fmt::join(id, ""))),
                      record.owner == wire::Owner::program};
  // The probe logs its modules again after any has been unloaded.
  const auto known = std::ranges::find_if(trace_.modules, [&](const Module& other) {
    return other.path == module.path && other.build_id == module.build_id;
  });
  modules_[record.id] = known != trace_.modules.end()
                            ? ModuleId(static_cast<std::size_t>(known - trace_.modules.begin()))
                            : trace_.modules.add(module);
}

ElfFile* StackResolver::unchanged_file(ModuleId module) {
  const std::string path(trace_.text(trace_.modules[module].path));
  ElfFile& file = files_.try_emplace(path, path).first->second;
  return file.build_id() == trace_.text(trace_.modules[module].build_id) ? &file : nullptr;
}

ElfFile* StackResolver::file_of(ModuleId module) {
  const auto [entry, added] = opened_.try_emplace(module);
  if (added) entry->second = unchanged_file(module);
  if (added && entry->second == nullptr && trace_.modules[module].own)
    trace_.notices.add({.kind = NoticeKind::module_changed, .text = trace_.modules[module].path});
  return entry->second;
}

std::vector<Frame> StackResolver::symbolize(ModuleId module, ElfFile* file, std::uint64_t offset) {
  const auto found = file != nullptr ? file->frames_at(offset, trace_.modules[module].own) : std::vector<Symbolized>(1);
  std::vector<Frame> frames;
  frames.reserve(found.size());
  for (const Symbolized& frame : found) {
    frames.push_back({.module = module,
                      .offset = offset,
                      .function = intern_(frame.function),
                      .file = frame.line != 0 ? intern_(frame.file) : TextId(),
                      .line = frame.line,
                      .inlined = &frame != &found.back()});
  }
  return frames;
}

const std::vector<FrameId>& StackResolver::frames_at(std::uint64_t address) {
  const auto [entry, added] = frames_.try_emplace(address);
  if (!added) return entry->second;
  const ModuleId module = modules_[address >> wire::kModuleShift];
  for (const Frame& frame :
       symbolize(module, module ? file_of(module) : nullptr, address % (1ULL << wire::kModuleShift)))
    entry->second.push_back(trace_.frames.add(frame));
  return entry->second;
}

std::vector<Frame> StackResolver::sampled_frames(const std::string& path, std::uint64_t address) {
  if (by_real_path_.empty()) {
    std::error_code ignored;
    for (const ModuleId id : ids(trace_.modules))
      by_real_path_[std::filesystem::canonical(trace_.text(trace_.modules[id].path), ignored)] = id;
  }
  const ModuleId module = path.empty() ? ModuleId() : by_real_path_[path];
  return symbolize(module, module ? unchanged_file(module) : nullptr, address);
}

StackId StackResolver::stack_of(std::span<const FrameId> frames) {
  StackId stack;
  std::for_each(frames.rbegin(), frames.rend(), [&](FrameId frame) {
    const auto [entry, added] = stacks_.try_emplace({frame, stack});
    if (added) entry->second = trace_.stacks.add({frame, stack});
    stack = entry->second;
  });
  return stack;
}

std::vector<FrameId> StackResolver::frames_of(StackId stack) const {
  std::vector<FrameId> frames;
  for (; stack; stack = trace_.stacks[stack].caller) frames.push_back(trace_.stacks[stack].frame);
  return frames;
}

StackId StackResolver::resolve(std::span<const std::uint64_t> addresses) {
  std::vector<FrameId> all;
  for (const std::uint64_t address : addresses) std::ranges::copy(frames_at(address), std::back_inserter(all));
  all.resize(std::min(all.size(), limits::kStackDepth / 2));  // a reader refuses deeper ones, and Python adds its own
  return stack_of(all);
}

FrameId StackResolver::python_frame(TextId file, TextId function, std::uint32_t line, std::uint64_t mark) {
  const auto [entry, added] = python_frames_.try_emplace({file, function, mark});
  if (added) {
    entry->second = trace_.frames.add(
        {.language = Language::python, .offset = mark, .function = function, .file = file, .line = line});
  }
  return entry->second;
}

StackId StackResolver::within_python(StackId native, std::span<const FrameId> frames) {
  std::vector<FrameId> all = frames_of(native);
  all.insert(all.end(), frames.begin(), frames.end());
  return stack_of(all);
}

void StackResolver::add_next_calls() {
  std::set<FrameId> readers;
  for (const Call& call : trace_.calls) {
    if (call.kind == CallKind::clock_read && call.stack) readers.insert(trace_.stacks[call.stack].frame);
  }
  for (const FrameId id : readers) {
    Frame& frame = trace_.frames[id];
    ElfFile* file = frame.module && trace_.modules[frame.module].own && !frame.file ? file_of(frame.module) : nullptr;
    if (file == nullptr) continue;
    std::vector<std::string> names = file->calls_after(frame.offset);
    std::ranges::transform(names, names.begin(), bare_name);
    frame.next_calls = intern_(fmt::format("{}", fmt::join(names, "\n")));
  }
}

}  // namespace kerntime
