#include "resolve/host_places.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "wire/packages.hpp"

namespace kerntime {
namespace {

// What a stack has been so far, from the outside in.
struct Descent {
  SampledStackId users, package;
  bool has_line = false;
};

SourceFrame source_frame(const Trace& trace, const Sites& sites, const Frame& frame) {
  return {std::string(trace.text(frame.file)), sites.function_name(frame),
          std::string(sites.source(frame.file, frame.line)), frame.line,
          std::string(sites.source(frame.file, frame.line - 1))};
}

Place place_with(std::vector<SourceFrame> stack) {
  const SourceFrame& innermost = stack.front();
  CallName name{.form = CallName::Form::where,
                .holder = CallName::Holder::function,
                .function = innermost.function,
                .file = innermost.file,
                .line = innermost.line};
  return {.stack = std::move(stack), .name = std::move(name)};
}

}  // namespace

HostPlaces::HostPlaces(const Trace& trace, const Sites& sites) : of_stack_(trace.sampled_stacks.size()) {
  const Table<SampledStack>& stacks = trace.sampled_stacks;
  Table<SampledStack, Descent> descents;
  for (const SampledStackId id : ids(stacks)) {
    const auto& [frame, caller] = stacks[id];
    Descent descent = caller ? descents[caller] : Descent();
    const auto [traits, is_users] = sites.packages().look_up(trace, frame);
    // What has no lines inside what has them is a library that was linked in.
    if (is_users && (frame.file || (frame.function && !descent.has_line))) {
      descent = {id, {}, static_cast<bool>(frame.file)};
    } else if (frame.language == Language::python && (traits & trait::plumbing) == 0) {
      // A package says more than the standard library's queue, in which it waits.
      const auto is_packaged = [&](TextId file) { return within_packages(trace.text(file)) != trace.text(file); };
      if (!descent.package || is_packaged(frame.file)) descent.package = id;
    }
    descents.add(descent);
  }

  std::map<std::pair<SampledStackId, SampledStackId>, HostPlaceId> known;
  for (const HostSample& sample : trace.samples) {
    if (!sample.stack || !descents[sample.stack].users) continue;
    const auto [users, package, has_line] = descents[sample.stack];
    HostPlaceId& id = known[{users, package}];
    if (!id) {
      std::vector<SourceFrame> frames;
      for (SampledStackId at = users; at; at = stacks[at].caller ? descents[stacks[at].caller].users : SampledStackId())
        frames.push_back(source_frame(trace, sites, stacks[at].frame));
      id = places_.add(
          {place_with(std::move(frames)), package ? source_frame(trace, sites, stacks[package].frame) : SourceFrame()});
    }
    of_stack_[sample.stack] = id;
  }
}

Place outer_part(const Place& sampled, std::size_t depth) {
  return place_with({sampled.stack.end() - static_cast<std::ptrdiff_t>(depth), sampled.stack.end()});
}

std::string function_in_file(const SourceFrame& package) {
  return package.file.empty() ? "" : fmt::format("{} ({})", without_class(package.function), file_name(package.file));
}

}  // namespace kerntime
