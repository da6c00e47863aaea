#include "report/timing_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace kerntime {

std::string precisely(double nanoseconds) {
  if (nanoseconds < 999.5) return fmt::format("{:.0f} ns", nanoseconds);
  double value = nanoseconds;
  const char* unit = "";
  for (const char* larger : {"µs", "ms", "s"}) {
    if (*unit != '\0' && value < 999.95) break;
    value /= 1000;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", value, value < 9.9995 ? 3 : (value < 99.995 ? 2 : 1), unit);
}

std::string uncertainty_of(const measure::Timing& timing) {
  if (timing.samples < 2 || timing.median <= 0) return "?";
  return fmt::format("±{:.1f}%", (timing.high - timing.low) / 2 / timing.median * 100);
}

std::string change_in_words(double ratio) {
  return ratio >= 2 ? fmt::format("{:.2f}×", ratio) : fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

std::string interval_in_words(const measure::Ratio& ratio) {
  if (ratio.low <= 0 || ratio.high > 1000 * ratio.low) return "?";
  return fmt::format("{} to {}", change_in_words(ratio.low), change_in_words(ratio.high));
}

std::string rate_in_words(const std::optional<double>& rate, std::string_view unit) {
  if (!rate) return "";
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T", "P"};
  double value = *rate;
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, kPrefixes[prefix], unit);
}

std::string error_in_words(double largest) {
  return std::isfinite(largest) ? fmt::format("differs by up to {:.2g}", largest)
                                : "differs in a NaN, an infinity or data of unknown type";
}

std::string agreement_in_words(const measure::Agreement& agreement) {
  using Kind = measure::Agreement::Kind;
  const double error = agreement.largest_error;
  switch (agreement.kind) {
    case Kind::same: return error == 0 ? "the same" : fmt::format("the same, within {:.2g}", error);
    case Kind::same_as_a_varies:
      return fmt::format("within {:.2g}, which is like A's own change from run to run", error);
    case Kind::unknown_type: return "not compared: it is not identical, and its type is unknown";
    case Kind::a_is_erratic: return "not compared: A's own changes from run to run";
    case Kind::differs: break;
  }
  return error_in_words(error);
}

std::vector<std::string> caveats_on(const measure::Rates& rates) {
  std::vector<std::string> caveats;
  const auto refuse = [&](const measure::Rate& rate, std::string_view unit, std::string_view why) {
    if (!rate.is_refused) return;
    caveats.push_back(fmt::format("no rate is given, since {} is above this GPU's peak of {}: {}",
                                  rate_in_words(rate.stated, unit), rate_in_words(rate.peak, unit), why));
  };
  refuse(rates.bytes, "B/s", "the work moves fewer bytes than stated, or they stay in the L2 cache");
  if (rates.is_of_cache) caveats.emplace_back("this rate is the L2 cache's, and above that of the GPU's memory");
  refuse(rates.flops, "FLOP/s", "the work does less arithmetic than stated, or in a narrower type");
  return caveats;
}

std::string rates_in_words(const measure::Rates& rates) {
  std::vector<std::string> parts;
  for (const auto& [rate, unit] : {std::pair(rates.bytes, "B/s"), {rates.flops, "FLOP/s"}}) {
    if (!rate.value()) continue;
    parts.push_back(rate_in_words(rate.value(), unit));
    if (const auto share = rate.of_peak()) parts.back() += fmt::format(", {:.0f}% of the peak", *share * 100);
  }
  std::ranges::move(caveats_on(rates), std::back_inserter(parts));
  return fmt::format("{}", fmt::join(parts, "; "));
}

const char* timer_of(const measure::Timing& timing) {
  return timing.by_events ? "events" : (timing.check > measure::Check::agrees ? "held-events" : "cupti");
}

std::string caveat_on(const measure::Timing& timing) {
  std::vector<std::string> parts;
  if (timing.neighbours > 0) {
    parts.push_back(
        fmt::format("another process has the GPU for {:.0f}% of the time, which this time includes. Alone, "
                    "it may take about {}",
                    timing.neighbours * 100, precisely(timing.median * (1 - timing.neighbours))));
  }
  if (timing.check == measure::Check::records_too_short || timing.check == measure::Check::records_too_long) {
    parts.push_back(fmt::format("this time is by events with nothing recording. CUPTI's records give {}, {}",
                                precisely(timing.witness),
                                timing.check == measure::Check::records_too_short
                                    ? "so a part of the work may leave no record, as a prefetch does"
                                    : "so recording may slow the work"));
  }
  if (timing.rested > 0 && timing.median > timing.rested) {
    parts.push_back(fmt::format("the power limit holds the clock at {} MHz. On a rested GPU it takes {}",
                                timing.sustained_megahertz, precisely(timing.rested)));
  } else if (timing.sustained > timing.median) {
    parts.push_back(fmt::format("run without a pause it takes {}, since the power limit lowers the clock to {} MHz",
                                precisely(timing.sustained), timing.sustained_megahertz));
  }
  if (!timing.settled && timing.neighbours == 0) parts.emplace_back("time ran out before the interval was tight");
  if (timing.throttled != 0) {
    parts.push_back(fmt::format("{} of {} samples were dropped because the clock was throttled", timing.throttled,
                                timing.throttled + timing.samples));
  }
  if (timing.megahertz < timing.rated_megahertz * 0.9) {
    parts.push_back(
        fmt::format("the GPU ran at {} MHz, and is rated for {}", timing.megahertz, timing.rated_megahertz));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace kerntime
