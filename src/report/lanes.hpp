// What a timeline shows of one process: bars in lanes, in terms that need no trace to read.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/results.hpp"

namespace kerntime {

struct Facts;

// A thread has the first five, where it has anything to put in them.
enum class LaneKind : std::uint8_t { ranges, timers, missed, calls, samples, stream, overhead };

const char* name_of(LaneKind kind);

struct Lane {
  LaneKind kind = LaneKind::calls;
  std::string owner, name;  // "Thread 4711" and "calls"; "GPU 0" and "default stream"
};
using LaneId = Id<Lane>;

enum class BarKind : std::uint8_t {
  call,
  submission,
  wait,
  failed_call,
  kernel,
  copy,
  memset,
  range,
  timer,
  wrong_timer,
  missed,  // from a timer's stop to the end of the work that it missed
  overhead,
  sample,
};

const char* name_of(BarKind kind);

// What many bars have in common. Any text but the name may be none.
struct Label {
  BarKind kind = BarKind::call;
  TextId name, signature, detail, place;
  Dimensions grid{}, block{};  // 0 unless it is a kernel of known shape
};
using LabelId = Id<Label>;

struct Bar {
  Time start{}, end{};
  LaneId lane;
  LabelId label;
  // For GPU work, its call. For a wait, the last work that it waited for. For a timer, its `missed` bar, or else the
  // earlier work that it includes. For a `missed` bar, that work. Work with no GPU record is known by its call.
  Id<Bar> link;
};
using BarId = Id<Bar>;

struct Lanes {
  std::string process;  // "rank 1, train (pid 4711 on node7)"
  Time origin{};        // the trace's own time when the earliest bar starts, which is the bars' 0
  Table<Text> texts;
  Table<Label> labels;
  Table<Lane> lanes;  // from the top down; some may be empty
  // Those of one lane are in order of start, and so are those of all streams together. They may overlap.
  Table<Bar> bars;

  Table<Call, BarId> of_call;
  std::map<std::pair<std::string_view, CallId>, BarId> of_timer;  // by a rule, and the call that its finding names

  [[nodiscard]] std::string_view text(TextId id) const { return id ? std::string_view(texts[id].value) : ""; }

  // The timer or the call that shows a finding of this process, or none.
  [[nodiscard]] BarId bar_of(const Finding& finding) const;
};

Lanes lay_out(const Facts& facts);

}  // namespace kerntime
