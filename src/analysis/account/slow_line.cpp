// It goes from the outermost frame inward, each time to the line with the most samples. A function whose time is spread
// over its lines is thus named by the line that calls it.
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

}  // namespace

std::optional<SlowLine> slow_line(const Program& program, std::span<const HostSample> samples, Time lost, CallId next) {
  if (samples.size() < kFewestSamples) return std::nullopt;
  const HostPlaces& places = program.host_places;
  std::map<HostPlaceId, Time> beneath;
  Time all{};
  for (const HostSample& sample : samples) {
    all += sample.stands_for;
    if (const HostPlaceId place = places.of(sample)) beneath[place] += sample.stands_for;
  }
  all = std::max({all, lost, Time(1)});

  // A caller of the loop holds all its time, and that says nothing.
  const Place call = program.sites.place(next);
  bool holds_loop = true;
  std::size_t depth = 0;
  for (Time held{};; ++depth) {
    std::map<decltype(line_key(SourceFrame())), Time> lines;
    for (const auto& [id, time] : beneath) {
      if (const SourceFrame* frame = frame_at(places[id].place, depth)) lines[line_key(*frame)] += time;
    }
    if (lines.empty()) break;
    const auto most = heaviest(lines);
    if (most.second < all / kLeastPartOfLoss || (!holds_loop && most.second < held / 2)) break;
    const auto is_it = [&](const SourceFrame* frame) { return frame != nullptr && line_key(*frame) == most.first; };
    std::erase_if(beneath, [&](const auto& each) { return !is_it(frame_at(places[each.first].place, depth)); });
    holds_loop &= is_it(frame_at(call, depth));
    held = most.second;
  }
  const auto is_deeper = [&](HostPlaceId id) { return places[id].place.stack.size() > depth; };
  if (holds_loop) std::erase_if(beneath, [&](const auto& each) { return is_deeper(each.first); });

  Time time{};
  std::map<std::string, Time> packages;
  for (const auto& [id, part] : beneath) {
    time += part;
    packages[is_deeper(id) ? "" : function_in_file(places[id].package)] += part;
  }
  if (time < all / kLeastPartOfLoss || beneath.empty()) return std::nullopt;
  const auto [package, in_package] = heaviest(packages);
  SlowLine line{outer_part(places[beneath.begin()->first].place, depth), in_package > time / 2 ? package : "",
                static_cast<double>(time.count()) / static_cast<double>(all.count())};
  line.place.example = next;
  line.place.helpers = call.stack;
  return line;
}

}  // namespace kerntime
