#include "report/perfetto.hpp"

#include <fmt/format.h>

#include <queue>

#include "analysis/rules/rule.hpp"
#include "base/words.hpp"
#include "report/ascii_json.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

// Written from integers, since a double would lose nanoseconds in a long run.
std::string microseconds(Time time) { return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000); }

// The slices of one track must nest, or Perfetto drops them. So a lane takes as many tracks as its overlaps need.
class Tracks {
 public:
  std::size_t place(const Bar& bar, bool may_nest) {
    for (std::size_t track = 0; track < kMostSearched; ++track) {
      std::vector<Time>& ends = track < open_.size() ? open_[track] : open_.emplace_back();
      while (!ends.empty() && ends.back() <= bar.start) ends.pop_back();
      if (!ends.empty() && (!may_nest || bar.end > ends.back())) continue;
      ends.push_back(bar.end);
      return track;
    }
    std::size_t track = count();
    if (!others_.empty() && others_.top().first <= bar.start) {
      track = others_.top().second;
      others_.pop();
    }
    others_.emplace(bar.end, track);
    return track;
  }

  [[nodiscard]] std::size_t count() const { return open_.size() + others_.size(); }

 private:
  static constexpr std::size_t kMostSearched = 32;  // on further tracks nothing nests, so that none needs a search
  using FreeFrom = std::pair<Time, std::size_t>;

  std::vector<std::vector<Time>> open_;
  std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> others_;
};

// A label as the fields of an event. A signature can run to thousands of characters, so only one event carries it.
std::string fields_of(const Lanes& lanes, const Label& label, bool with_signature) {
  Json arguments = Json::object();
  if (label.place) arguments["place"] = lanes.text(label.place);
  if (label.detail) arguments["detail"] = lanes.text(label.detail);
  if (product(label.grid) > 0) arguments.update({{"grid", in_words(label.grid)}, {"block", in_words(label.block)}});
  if (label.signature && with_signature) arguments["signature"] = lanes.text(label.signature);
  const std::string object =
      as_ascii({{"name", lanes.text(label.name)}, {"cat", name_of(label.kind)}, {"args", arguments}});
  return object.substr(1, object.size() - 2);
}

class Writer {
 public:
  explicit Writer(Time origin) : origin_(origin) {}

  void add_process(const Lanes& lanes, const std::vector<const Finding*>& findings) {
    // The real ids may repeat between hosts, and a stream has none.
    pid_ = next_id_++;
    offset_ = lanes.origin - origin_;
    add({{"ph", "M"}, {"pid", pid_}, {"name", "process_name"}, {"args", {{"name", lanes.process}}}});
    add_findings(lanes, findings);
    add_bars(lanes, add_tracks(lanes));
    first_flow_ += lanes.bars.size();
  }

  std::string finish() { return std::move(text_ += "\n]}\n"); }

 private:
  std::string& next_event() { return text_ += text_.back() == '[' ? "\n" : ",\n"; }
  void add(const Json& event) { next_event() += as_ascii(event); }

  std::size_t add_track(const std::string& name) {
    add({{"ph", "M"}, {"pid", pid_}, {"tid", next_id_}, {"name", "thread_name"}, {"args", {{"name", name}}}});
    return next_id_++;
  }

  void add_findings(const Lanes& lanes, const std::vector<const Finding*>& findings) {
    if (findings.empty()) return;
    const std::size_t track = add_track("Findings");
    for (const Finding* finding : findings) {
      const BarId bar = lanes.bar_of(*finding);
      const Wording words = wording_of(*finding);
      const Json arguments = {{"severity", name_of(finding->severity)},
                              {"place", short_place(finding->place, 0)},
                              {"message", words.message},
                              {"detail", words.detail},
                              {"fix", words.fix}};
      fmt::format_to(std::back_inserter(next_event()),
                     R"({{"ph":"i","s":"t","pid":{},"tid":{},"ts":{},"name":"{}","cat":"finding","args":{}}})", pid_,
                     track, microseconds(offset_ + (bar ? lanes.bars[bar].start : Time(0))), finding->rule->name,
                     as_ascii(arguments));
    }
  }

  // Gives each bar's track.
  Table<Bar, std::size_t> add_tracks(const Lanes& lanes) {
    Table<Lane, Tracks> tracks(lanes.lanes.size());
    Table<Bar, std::size_t> track_of;
    for (const Bar& bar : lanes.bars)
      track_of.add(tracks[bar.lane].place(bar, lanes.lanes[bar.lane].kind != LaneKind::stream));
    Table<Lane, std::size_t> first;
    for (const LaneId id : ids(lanes.lanes)) {
      first.add(next_id_);
      const std::string name = fmt::format("{}: {}", lanes.lanes[id].owner, lanes.lanes[id].name);
      for (std::size_t i = 0; i < tracks[id].count(); ++i) add_track(i == 0 ? name : name + ", overlapping");
    }
    for (const BarId id : ids(lanes.bars)) track_of[id] += first[lanes.bars[id].lane];
    return track_of;
  }

  // The call from which an arrow leads to GPU work, or to a timer's miss of that work. None may point back in time.
  static BarId launch_of(const Lanes& lanes, const Bar& bar) {
    const auto lane_kind = [&](const Bar& of) { return lanes.lanes[of.lane].kind; };
    if (!bar.link || (lane_kind(bar) != LaneKind::stream && lane_kind(bar) != LaneKind::missed)) return {};
    const BarId call = lane_kind(lanes.bars[bar.link]) == LaneKind::stream ? lanes.bars[bar.link].link : bar.link;
    return call && lanes.bars[call].start < bar.start ? call : BarId();
  }

  void add_bars(const Lanes& lanes, const Table<Bar, std::size_t>& track_of) {
    std::vector<bool> launches(lanes.bars.size());
    for (const Bar& bar : lanes.bars) {
      if (const BarId call = launch_of(lanes, bar)) launches[call.index()] = true;
    }
    Table<Label, std::string> fields(lanes.labels.size());
    for (const BarId id : ids(lanes.bars)) {
      const Bar& bar = lanes.bars[id];
      const auto out = std::back_inserter(next_event());
      fmt::format_to(out, R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},)", pid_, track_of[id],
                     microseconds(offset_ + bar.start), microseconds(bar.end - bar.start));
      if (launches[id.index()]) fmt::format_to(out, R"("bind_id":{},"flow_out":true,)", first_flow_ + id.index());
      if (const BarId call = launch_of(lanes, bar))
        fmt::format_to(out, R"("bind_id":{},"flow_in":true,)", first_flow_ + call.index());
      std::string& known = fields[bar.label];
      text_ += known.empty() ? fields_of(lanes, lanes.labels[bar.label], true) : known;
      text_ += '}';
      if (known.empty()) known = fields_of(lanes, lanes.labels[bar.label], false);
    }
  }

  std::string text_ = R"({"displayTimeUnit":"ns","schema":1,"traceEvents":[)";
  Time origin_, offset_{};  // the earliest event of all, and how much later this process's first one is
  std::size_t pid_ = 0, next_id_ = 1, first_flow_ = 1;
};

}  // namespace

std::string to_perfetto(const Results& results, std::span<const Lanes> processes) {
  std::vector<std::vector<const Finding*>> findings(processes.size());
  for (const Finding& finding : results.findings) findings.at(finding.process).push_back(&finding);
  Time origin = Time::max();
  for (const Lanes& lanes : processes) origin = std::min(origin, lanes.origin);
  Writer writer(origin);
  for (std::size_t process = 0; process < processes.size(); ++process)
    writer.add_process(processes[process], findings[process]);
  return writer.finish();
}

}  // namespace kerntime
