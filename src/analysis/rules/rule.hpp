// A rule is a pure function of the facts, with all that describes it, in a file of its own.
//
// To add one: declare its evidence in a header that evidence.hpp includes, name it in that file's list, define its
// kRule, and write its sentences in report/sentences. The compiler asks for any of those that is missing.
#pragma once

#include <initializer_list>
#include <span>

#include "analysis/results.hpp"
#include "resolve/visibility.hpp"

namespace kerntime {

struct Facts;
using Findings = std::vector<Finding>;

class Sights {
 public:
  constexpr Sights(std::initializer_list<Sight> sights = {}) {
    for (const Sight sight : sights) bits_ |= 1U << static_cast<unsigned>(sight);
  }
  [[nodiscard]] bool overlaps(Sights other) const { return (bits_ & other.bits_) != 0; }

  // Order that is seen only in part is no bar: its judges give up call by call.
  [[nodiscard]] bool are_in(const Visibility& visibility) const;

 private:
  std::uint32_t bits_ = 0;
};

struct Rule {
  std::string_view name;
  Severity severity;
  std::string_view title, meaning, help;
  std::string_view line;             // the one that it names
  Sights needs;                      // without these it does not run, and a note says so
  bool on_lost_time = false;         // so its findings have losses, and are notes if little is at stake
  bool only_if_large = false;        // nearly every program has a little of it, so it is dropped below a tenth
  bool assumes_no_messages = false;  // to or from other processes, which no trace shows
  Findings (*find)(const Facts& facts);
};

std::span<const Rule* const> all_rules();

// Whether they say the same of their places, but for the figures.
bool same_fault(const Finding& a, const Finding& b);

}  // namespace kerntime
