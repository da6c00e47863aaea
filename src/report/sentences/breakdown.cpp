#include "report/sentences/breakdown.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/words.hpp"
#include "report/sentences/places.hpp"

namespace kerntime {
namespace {

std::string cause_of(const StepSummary& steps) {
  std::string place = steps.place ? short_place(*steps.place, 0) : "";
  if (steps.is_sampled) {
    const SourceFrame& frame = steps.place->stack.front();
    place = frame.line == 0                ? frame.function
            : frame.function == "<module>" ? place
                                           : fmt::format("{}, {}", frame.function, place);
  }
  if (steps.place && !steps.within.empty()) place += ", in " + steps.within;
  const auto at = [&](const char* link) { return place.empty() ? "" : fmt::format("{} {}", link, place); };
  switch (steps.bound) {
    case Bound::gpu: return "the GPU sets the pace" + at(", most of all at");
    case Bound::input: return "host work or input" + (steps.is_sampled ? " (" + place + ")" : at(" before"));
    case Bound::compiling: return "compiling or loading code" + at(" at");
    case Bound::waiting:
      if (steps.cost == Cost::other) return "the rest is unexplained. Another process may have the GPU";
      if (steps.cost == Cost::host)
        return "a wait keeps host work from overlapping" + (steps.is_sampled ? " (" + place + ")" : at(", before"));
      break;
    default: break;
  }
  return words_of(steps.cost) + at(", most of all at");
}

}  // namespace

const char* name_of(Cost cost) {
  constexpr std::array kNames = {"kernels",   "copies",  "migration", "allocation", "startup",
                                 "launching", "waiting", "host",      "recorder",   "other"};
  return kNames.at(static_cast<std::size_t>(cost));
}

const char* name_of(Bound bound) {
  constexpr std::array kNames = {"gpu", "launching", "input", "copies", "compiling", "waiting", "allocation"};
  return kNames.at(static_cast<std::size_t>(bound));
}

const char* name_of(Direction direction) {
  constexpr std::array kNames = {"unknown", "upload", "download", "device", "host"};
  return kNames.at(static_cast<std::size_t>(direction));
}

const char* name_of(Memory memory) {
  constexpr std::array kNames = {"unknown", "pageable", "pinned", "managed", "device"};
  return kNames.at(static_cast<std::size_t>(memory));
}

const char* words_of(Cost cost) {
  if (cost == Cost::start_up) return "start-up";
  if (cost == Cost::host) return "host work";
  return cost == Cost::recorder ? "recording" : name_of(cost);
}

std::string shares_in_words(const Account& account) {
  std::vector<Cost> costs;
  for (std::size_t i = 0; i < Account::kCosts; ++i) {
    if (account.parts[i] > account.total() / 200) costs.push_back(static_cast<Cost>(i));
  }
  std::ranges::stable_sort(costs, std::greater(), [&](Cost cost) { return account[cost]; });
  std::vector<std::string> parts;
  parts.reserve(costs.size());
  for (const Cost cost : costs)
    parts.push_back(fmt::format("{} {}", words_of(cost), percent(account[cost], account.total())));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string place_of(const CopySummary& copies) {
  if (!copies.migrates) return short_place(copies.place, 0);
  return copies.place.example ? "pages for " + short_place(copies.place, 0) : "pages, for no kernel";
}

std::string name_of_line(const SourceFrame& frame, bool is_users) {
  if (frame.is_exact()) return fmt::format("{}:{}", file_name(frame.file), frame.line);
  if (!frame.function.empty()) return frame.function;
  return is_users ? "(unnamed)" : "(no line of yours)";
}

std::string without_indent(const std::string& text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string headline_of(const StepSummary& steps) {
  return fmt::format("step {}, GPU {} busy: {}", in_words(steps.median),
                     percent(steps.account[Cost::kernels], steps.median), cause_of(steps));
}

std::string remarks_on(const StepSummary& steps) {
  std::string text = fmt::format("That is the median of {}", counted(steps.count, "step"));
  text += steps.set_apart != 0 ? fmt::format(", after {} at the start.", counted(steps.set_apart, "slow one")) : ".";
  if (steps.in_spikes > steps.total / 20) {
    text +=
        fmt::format(" {} of over twice the usual length added {}, which is {} of the loop.",
                    counted(steps.spikes, "spike"), in_words(steps.in_spikes), percent(steps.in_spikes, steps.total));
  }
  if (steps.drift && std::chrono::abs(*steps.drift) > steps.median / 5) {
    text += fmt::format(" The last third are {} {} than the first.", in_words(std::chrono::abs(*steps.drift)),
                        *steps.drift > Time(0) ? "slower" : "faster");
  }
  return text;
}

}  // namespace kerntime
