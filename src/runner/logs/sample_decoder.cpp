#include "runner/logs/sample_decoder.hpp"

#include "base/limits.hpp"
#include "wire/samples.hpp"

namespace kerntime {
namespace {

class SampleDecoder {
 public:
  explicit SampleDecoder(Decoding& in) : in_(in), trace_(in.trace) {}

  void decode(LogReader& log) {
    for (wire::Tag tag = log.next(); tag != wire::Tag::end; tag = log.next()) {
      if (tag == wire::Tag::name) names_[log.as<wire::Name>().id] = log.text<wire::Name>();
      if (tag == wire::SampledFrame::kTag) frames_[log.as<wire::SampledFrame>().id] = log.as<wire::SampledFrame>();
      if (tag == wire::Sample::kTag) add(log.as<wire::Sample>());
      if (tag == wire::SamplingRefused::kTag)
        trace_.notices.add(
            {.kind = NoticeKind::sampling_refused, .text = in_.intern(log.text<wire::SamplingRefused>())});
    }
  }

 private:
  // These two are asked in order of time.
  bool is_between_work(Time time) {
    const Table<Activity>& all = trace_.activities;
    for (; next_work_ < all.end_id() && (all[next_work_].start <= time || !all[next_work_].on_gpu());
         next_work_ = next_work_.next()) {
      if (all[next_work_].on_gpu()) busy_until_ = std::max(busy_until_, std::optional(all[next_work_].end));
    }
    return busy_until_ && *busy_until_ < time && next_work_ < all.end_id();
  }

  // A thread's number may be used again, so it means the last that had it.
  ThreadId thread_at(std::int32_t tid, Time time) {
    for (; next_call_ < trace_.calls.end_id() && trace_.calls[next_call_].enter <= time; next_call_ = next_call_.next())
      threads_[trace_.threads[trace_.calls[next_call_].thread].tid] = trace_.calls[next_call_].thread;
    return threads_[tid];
  }

  void add(const wire::Sample& record) {
    const Time time = in_.time(record.time);
    const bool is_sound = (trace_.samples.empty() || trace_.samples.back().time <= time) && record.stands_for >= 0 &&
                          Time(record.stands_for) <= time;
    const ThreadId thread = is_sound && is_between_work(time) ? thread_at(record.tid, time) : ThreadId();
    if (thread) trace_.samples.add({thread, stack_of(record.frame, 0), time, Time(record.stands_for)});
  }

  // Only the frames of samples that are kept get names. Addresses on one line become one frame.
  SampledStackId stack_of(std::uint32_t id, std::size_t depth) {
    if (const auto known = resolved_.find(id); known != resolved_.end()) return known->second;
    if (!frames_.contains(id) || depth >= limits::kStackDepth) return {};
    const wire::SampledFrame seen = frames_[id];
    SampledStackId stack = stack_of(seen.caller, depth + 1);
    const std::vector<Frame> frames = seen.function == 0
                                          ? in_.stacks.sampled_frames(names_[seen.file], seen.place)
                                          : std::vector<Frame>{{.language = Language::python,
                                                                .function = in_.intern(names_[seen.function]),
                                                                .file = in_.intern(names_[seen.file]),
                                                                .line = static_cast<std::uint32_t>(seen.place)}};
    std::for_each(frames.rbegin(), frames.rend(), [&](const Frame& frame) {
      const std::size_t deeper = stack ? depths_[stack] + 1 : 1;
      if (deeper > limits::kStackDepth) return;
      const auto [entry, added] = stacks_.try_emplace({stack, frame.module, frame.function, frame.file, frame.line});
      if (added) entry->second = trace_.sampled_stacks.add({frame, stack}), depths_.add(deeper);
      stack = entry->second;
    });
    return resolved_[id] = stack;
  }

  Decoding& in_;
  Trace& trace_;
  std::unordered_map<std::uint32_t, std::string> names_;
  std::unordered_map<std::uint32_t, wire::SampledFrame> frames_;
  std::unordered_map<std::uint32_t, SampledStackId> resolved_;
  std::map<std::tuple<SampledStackId, ModuleId, TextId, TextId, std::uint32_t>, SampledStackId> stacks_;
  Table<SampledStack, std::size_t> depths_;
  std::unordered_map<std::int32_t, ThreadId> threads_;
  ActivityId next_work_{0};
  CallId next_call_{0};
  std::optional<Time> busy_until_;
};

}  // namespace

void decode_samples(Decoding& in, LogReader&& log) { SampleDecoder(in).decode(log); }

}  // namespace kerntime
