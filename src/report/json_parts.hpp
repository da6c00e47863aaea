// What the JSON of all commands, and of the library, has in common.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/utf8.hpp"
#include "measure/timing.hpp"
#include "report/timing_words.hpp"

namespace kerntime {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonSchema = 1;

inline Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json if_known(bool is_known, Json value) { return is_known ? std::move(value) : Json(); }

template <class Value>
Json if_given(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Source files and names need not be UTF-8. JSON allows DEL and the C1 controls as they are, but a terminal obeys them.
inline std::string as_text(const Json& json) {
  const std::string dumped = json.dump(2, ' ', false, Json::error_handler_t::replace);
  std::string text;
  for (std::string_view rest = dumped; !rest.empty();) {
    const std::string_view character = rest.substr(0, std::max<std::size_t>(character_length(rest), 1));
    const bool escaped = is_control(character) && character != "\n";
    const std::string code = escaped ? Json(character).dump(-1, ' ', true) : "";
    text += escaped ? std::string_view(code).substr(1, code.size() - 2) : character;
    rest.remove_prefix(character.size());
  }
  return text + "\n";
}

inline Json quantiles_json(const measure::Quantiles& quantiles) {
  Json json = Json::array();
  for (const double time : quantiles) json.push_back(std::llround(time));
  return if_known(quantiles.back() > 0, json);
}

inline Json timing_json(const measure::Timing& timing) {
  const bool timed = timing.samples != 0;
  return {{"samples", timing.samples},
          {"median_ns", if_known(timed, std::llround(timing.median))},
          {"ci_ns", if_known(timing.samples > 1, {std::llround(timing.low), std::llround(timing.high)})},
          {"net_ns", if_known(timing.floor > 0, std::llround(std::max(timing.median - timing.floor, 0.0)))},
          {"floor_ns", if_known(timing.floor > 0, std::llround(timing.floor))},
          {"centre_ns", if_known(timed, timing.centre)},
          {"centre_error_ns", if_known(timing.samples > 1, timing.centre_error)},
          {"sampling_ns", std::llround(timing.sampling)},
          {"settled", timing.settled},
          {"throttled", timing.throttled},
          {"clock_mhz", if_known(timing.megahertz != 0, timing.megahertz)},
          {"timer", if_known(timed, timer_of(timing))}};
}

inline Json checks_json(const measure::Timing& timing) {
  const auto time = [](double value) { return if_known(value > 0, std::llround(value)); };
  return {{"witness_ns", time(timing.witness)},
          {"sustained_ns", time(timing.sustained)},
          {"rested_ns", time(timing.rested)},
          {"neighbours", timing.neighbours}};
}

}  // namespace kerntime
