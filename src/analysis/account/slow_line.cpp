// Unless one line has half the time, it goes from the outermost frame inward, each time to the line with the most
// samples. A function whose time is spread over its lines is thus named by the line that calls it.
#include "analysis/account/slow_line.hpp"

#include <algorithm>
#include <map>

namespace kerntime {
namespace {

constexpr std::size_t kFewestSamples = 8;
constexpr int kLeastPartOfLoss = 4;

auto line_key(const SourceFrame& frame) { return std::tie(frame.file, frame.line, frame.function); }

// From the outside. Null beyond the innermost.
const SourceFrame* frame_at(const Place& place, std::size_t depth) {
  return depth < place.stack.size() ? &place.stack[place.stack.size() - 1 - depth] : nullptr;
}

template <class Key>
std::pair<Key, Time> heaviest(const std::map<Key, Time>& times) {
  const auto most = std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
  return *most;
}

using Times = std::map<HostPlaceId, Time>;

// Keeps the places that end in one line, by whatever callers, if that line has at least this time.
bool narrow_to_one_line(const HostPlaces& places, Times& times, Time least) {
  const auto line_of = [&](HostPlaceId id) { return line_key(places[id].place.stack.front()); };
  std::map<decltype(line_key(SourceFrame())), Time> lines;
  for (const auto& [id, time] : times) lines[line_of(id)] += time;
  const auto most = heaviest(lines);
  if (most.second < least) return false;
  std::erase_if(times, [&](const auto& each) { return line_of(each.first) != most.first; });
  return true;
}

// Keeps the places beneath one path, and gives its depth.
std::size_t narrow_to_one_path(const HostPlaces& places, Times& beneath, Time least, const Place& call) {
  bool holds_loop = true;  // a caller of the loop holds all its time, and that says nothing
  std::size_t depth = 0;
  for (Time held{};; ++depth) {
    std::map<decltype(line_key(SourceFrame())), Time> lines;
    for (const auto& [id, time] : beneath) {
      if (const SourceFrame* frame = frame_at(places[id].place, depth)) lines[line_key(*frame)] += time;
    }
    if (lines.empty()) break;
    const auto most = heaviest(lines);
    if (most.second < least || (!holds_loop && most.second < held / 2)) break;
    const auto is_it = [&](const SourceFrame* frame) { return frame != nullptr && line_key(*frame) == most.first; };
    std::erase_if(beneath, [&](const auto& each) { return !is_it(frame_at(places[each.first].place, depth)); });
    holds_loop &= is_it(frame_at(call, depth));
    held = most.second;
  }
  if (holds_loop)
    std::erase_if(beneath, [&](const auto& each) { return places[each.first].place.stack.size() > depth; });
  return depth;
}

}  // namespace

std::optional<SlowLine> slow_line(const Program& program, std::span<const HostSample> samples, Time lost, CallId next) {
  const HostPlaces& places = program.host_places;
  Times beneath;
  Time all{};
  for (const HostSample& sample : samples) {
    all += sample.stands_for;
    if (const HostPlaceId place = places.of(sample)) beneath[place] += sample.stands_for;
  }
  if (samples.size() < kFewestSamples || beneath.empty()) return std::nullopt;
  all = std::max({all, lost, Time(1)});

  const Place call = program.sites.place(next);
  const std::size_t depth = narrow_to_one_line(places, beneath, all / 2)
                                ? SIZE_MAX
                                : narrow_to_one_path(places, beneath, all / kLeastPartOfLoss, call);
  Time time{};
  std::map<std::string, Time> packages;
  for (const auto& [id, part] : beneath) {
    time += part;
    packages[places[id].place.stack.size() > depth ? "" : function_in_file(places[id].package)] += part;
  }
  if (time < all / kLeastPartOfLoss || beneath.empty()) return std::nullopt;
  const auto [package, in_package] = heaviest(packages);
  const Place& most = places[heaviest(beneath).first].place;
  SlowLine line{outer_part(most, std::min(depth, most.stack.size())), in_package > time / 2 ? package : "",
                share_of(time, all)};
  line.place.example = next;
  line.place.helpers = call.stack;
  return line;
}

}  // namespace kerntime
