#include "resolve/visibility.hpp"

#include <algorithm>

namespace kerntime {

Visibility::Visibility(const Trace& trace)
    : recorded_by_(!trace.imported                                 ? RecordedBy::kerntime
                   : trace.imported->profiler == Profiler::pytorch ? RecordedBy::pytorch_profiler
                                                                   : RecordedBy::nsight_systems),
      flaw_(trace.imported ? trace.imported->flaw : Flaw::none) {
  const auto set = [&](Sight sight, bool seen) { seen_ |= (seen ? 1U : 0U) << static_cast<unsigned>(sight); };
  const auto lacks = [&](NoticeKind kind) { return trace.notice(kind) == nullptr; };
  const bool by_probe = recorded_by_ == RecordedBy::kerntime;

  set(Sight::program_start, by_probe && !trace.starts_late());
  set(Sight::work_of_calls, flaw_ == Flaw::none);
  set(Sight::work_without_records, by_probe);
  set(Sight::gpu_times, trace.covers(Aspect::gpu_work));
  set(Sight::all_gpu_work,
      sees(Sight::gpu_times) && lacks(NoticeKind::gpu_records_dropped) && lacks(NoticeKind::launches_from_gpu));

  set(Sight::known_entries, lacks(NoticeKind::unwrapped_entry) && lacks(NoticeKind::missed_entry));
  set(Sight::every_wait, by_probe);
  set(Sight::stream_kinds, std::ranges::count(trace.streams, StreamKind::unknown, &Stream::kind) == 0);
  set(Sight::whole_order, sees(Sight::known_entries) && sees(Sight::every_wait) && sees(Sight::stream_kinds) &&
                              trace.window() == nullptr &&
                              std::ranges::count(trace.calls, CallKind::external_order, &Call::kind) == 0);

  set(Sight::call_results, recorded_by_ != RecordedBy::pytorch_profiler);
  for (const Sight sight : {Sight::event_reads, Sight::addresses, Sight::lines, Sight::device_code})
    set(sight, by_probe);
  const auto has_frames = [&](Language language) {
    return std::ranges::count(trace.frames, language, &Frame::language) != 0;
  };
  set(Sight::native_frames, has_frames(Language::native));
  set(Sight::script, by_probe && has_frames(Language::python));

  for (const Module& module : trace.modules) cycle_reader_ = cycle_reader_ ? cycle_reader_ : module.cycle_reader;
  set(Sight::clock_reads, trace.covers(Aspect::clock_reads));
  set(Sight::clock_values, by_probe && sees(Sight::clock_reads));
  set(Sight::host_accesses, trace.covers(Aspect::host_accesses));
}

}  // namespace kerntime
