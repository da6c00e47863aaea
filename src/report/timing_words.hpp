// Measured times as a report writes them. The library writes them so too.
#pragma once

#include <string>
#include <vector>

#include "measure/difference.hpp"
#include "measure/rates.hpp"
#include "measure/timing.hpp"

namespace kerntime {

std::string precisely(double nanoseconds);                   // "1.888 µs"
std::string uncertainty_of(const measure::Timing& timing);   // "±0.4%"
std::string change_in_words(double ratio);                   // "+2.1%", or "3.20×" for a large one
std::string interval_in_words(const measure::Ratio& ratio);  // "+1.8% to +2.4%"
std::string rate_in_words(const std::optional<double>& rate, std::string_view unit);  // "3.1 TB/s", or empty
std::string error_in_words(double largest);                                           // "differs by up to 1.2e-07"
std::string agreement_in_words(const measure::Agreement& agreement);                  // "the same, within 1.2e-07"

// What a reader should know before trusting it. Empty if nothing.
std::string caveat_on(const measure::Timing& timing);
std::vector<std::string> caveats_on(const measure::Rates& rates);

// "2.9 TB/s, 87% of the peak", and then the caveats. Empty if no work was stated.
std::string rates_in_words(const measure::Rates& rates);

// The name of the clock that gave the median, as in the JSON.
const char* timer_of(const measure::Timing& timing);

}  // namespace kerntime
