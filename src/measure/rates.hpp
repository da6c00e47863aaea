// Bytes and operations in a second, against the most that a card can do.
#pragma once

#include <optional>

#include "measure/peak.hpp"

namespace kerntime::measure {

struct Card {
  double bytes_per_second = 0;  // its memory's peak, or 0 if unknown
  double cache_bytes = 0, megahertz = 0;
  unsigned capability = 0, multiprocessors = 0;
};

// What the user says that one run does.
struct Workload {
  double bytes = 0, flops = 0;
  std::optional<Arithmetic> arithmetic;

  [[nodiscard]] bool is_given() const { return bytes > 0 || flops > 0; }
};

struct Rate {
  double stated = 0;  // for a second; 0 if nothing was stated
  double peak = 0;    // 0 if unknown
  bool is_refused = false;

  [[nodiscard]] std::optional<double> value() const {
    return stated > 0 && !is_refused ? std::optional(stated) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> of_peak() const {
    return value() && peak > 0 ? std::optional(stated / peak) : std::nullopt;
  }
};

struct Rates {
  Rate bytes, flops;
  bool is_of_cache = false;    // the bytes came faster than the memory could give them
  bool is_impossible = false;  // one is above its peak by more than the L2 cache explains
};

// `megahertz` is the clock that the work ran at, which may be above the rated one.
Rates rates_of(const Workload& work, const Card& card, double nanoseconds, double megahertz, bool warm);

}  // namespace kerntime::measure
