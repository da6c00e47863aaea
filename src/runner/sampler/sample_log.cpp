#include "runner/sampler/sample_log.hpp"

#include <algorithm>
#include <utility>

#include "runner/descriptor.hpp"

namespace kerntime {

SampleLog::SampleLog(const std::filesystem::path& path) {
  const Descriptor made_private(path, O_CREAT | O_WRONLY);
  file_.open(path, std::ios::binary);
}

template <class Record>
void SampleLog::write(Record record, std::string_view text) {
  std::string tail(text.substr(0, wire::kLongestText));
  if (!tail.empty()) tail.resize((tail.size() / wire::kWord + 1) * wire::kWord);
  record.header = {Record::kTag, static_cast<std::uint16_t>((sizeof record + tail.size()) / wire::kWord)};
  file_.write(reinterpret_cast<const char*>(&record), sizeof record) << tail;
}

std::uint32_t SampleLog::name(const std::string& text) {
  const auto [entry, added] = names_.try_emplace(text, names_.size() + 1);
  if (added) write(wire::Name{.id = entry->second}, text);
  return entry->second;
}

void SampleLog::add(wire::Sample sample, std::span<const SeenFrame> innermost_first) {
  std::for_each(innermost_first.rbegin(), innermost_first.rend(), [&](const SeenFrame& frame) {
    const auto [entry, added] =
        frames_.try_emplace({sample.frame, frame.file, frame.function, frame.place}, frames_.size() + 1);
    if (added) write(wire::SampledFrame{{}, entry->second, sample.frame, frame.file, frame.function, frame.place});
    sample.frame = entry->second;
  });
  write(sample);
  file_.flush();  // a window is reported on, and a killed run recovered, from what is in the file
}

void SampleLog::refused(const std::string& what) {
  if (std::exchange(is_refused_, true)) return;
  write(wire::SamplingRefused{}, what);
  file_.flush();
}

}  // namespace kerntime
