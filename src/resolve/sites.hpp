// Where in the user's program each call was made.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "resolve/origin.hpp"
#include "resolve/place.hpp"
#include "resolve/source_lines.hpp"

namespace kerntime {

// One spot in a function: a line, or an instruction where there are no lines.
using PositionId = Id<struct Position>;
// A position with the function that it calls. Optimised copies of one line are one site.
using SiteId = Id<struct Site>;
// A site with the positions of all its callers.
using PathId = Id<struct Path>;
// A path with the line of the package beneath it, and the nn.Modules on the way.
using TrailId = Id<struct Trail>;

class Sites {
 public:
  explicit Sites(const Trace& trace);

  [[nodiscard]] const Packages& packages() const { return packages_; }
  [[nodiscard]] const Origin& origin(CallId call) const { return entry(call).origin; }
  [[nodiscard]] SiteId site(CallId call) const { return entry(call).site; }
  [[nodiscard]] PathId path(CallId call) const { return entry(call).path; }
  [[nodiscard]] TrailId trail(CallId call) const { return entry(call).trail; }
  [[nodiscard]] PositionId position(FrameId frame) const { return positions_[frame]; }

  // Whether any of the user's code is on its stack. A finding needs that.
  [[nodiscard]] bool is_placed(CallId call) const { return !origin(call).frames.empty(); }

  // In whose terms to advise a change at `place`, about the call `work`.
  [[nodiscard]] Framework framework(CallId place, CallId work) const;

  // Empty if the recording does not have that line.
  [[nodiscard]] std::string_view source(TextId file, std::uint32_t line) const { return source_.at(file, line); }

  // `end` says which of a timer's two clock reads it is, for a trace that gives only their function.
  enum class End : std::uint8_t { neither, start, stop };
  [[nodiscard]] Place place(CallId call, std::size_t key_frame = 0, End end = End::neither) const;

  // As a report shows it.
  [[nodiscard]] std::string function_name(const Frame& frame) const;

  // One that is not the user's, and so has no text.
  [[nodiscard]] SourceFrame installed_frame(FrameId id) const;

  // Where a trace gives only the Python function: its lines that can have made the call. None without its source.
  [[nodiscard]] std::vector<std::uint32_t> possible_lines(CallId call) const;

  // For a sentence about the call `from`: "at line 40", "at util.h:7" or "in main".
  [[nodiscard]] CallName where(CallId call, CallId from, std::size_t key_frame = 0) const;

  // "cudaMemcpy at line 52", or "the second cudaMemcpy in main". For a launch, "add_one (launched at line 9)".
  [[nodiscard]] CallName name(CallId call, CallId from) const;

  // A kernel's name, or the function that submitted other work.
  [[nodiscard]] CallName what(CallId call) const;

 private:
  struct Entry {
    Origin origin;
    SiteId site;
    PathId path;
    TrailId trail;
    CallId previous_launch;  // on its thread, when it first ran
  };

  [[nodiscard]] const Entry& entry(CallId call) const;
  void add_entry(CallId call, Origin origin, CallId previous_launch);
  [[nodiscard]] std::string label_of(CallId call, const Origin& origin) const;
  [[nodiscard]] bool has_own_line(const Frame& frame) const { return frame.file && !trace_.imported; }
  void find_line(CallId call, End end, SourceFrame& found) const;
  [[nodiscard]] Called work_of(CallId call) const;
  [[nodiscard]] Called callee(CallId call, std::size_t frame) const;
  [[nodiscard]] CallName counted(CallId call, std::size_t frame) const;

  const Trace& trace_;
  SourceLines source_;
  Packages packages_;
  Table<Frame, PositionId> positions_;
  Table<Stack, Id<Entry>> entry_of_;
  Table<Entry> entries_;
  std::map<std::pair<PositionId, std::string>, SiteId> sites_;
  std::map<std::pair<SiteId, std::vector<PositionId>>, PathId> paths_;
  std::map<std::tuple<PathId, PositionId, std::vector<std::string>>, TrailId> trails_;
  // For each function and callee, the positions of the calls, in the order in which they first ran.
  std::map<std::pair<TextId, Called>, std::vector<PositionId>> siblings_;
};

}  // namespace kerntime
