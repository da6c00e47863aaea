#include "analysis/account/account.hpp"

#include <algorithm>

namespace kerntime {

Account& Account::operator+=(const Account& more) {
  std::ranges::transform(parts, more.parts, parts.begin(), std::plus());
  return *this;
}

Cost Account::largest() const {
  Account own = *this;
  own[Cost::recorder] = Time(-1);
  return static_cast<Cost>(std::ranges::max_element(own.parts) - own.parts.begin());
}

Account Account::scaled_to(Time wanted) const {
  Account scaled;
  if (const Time all = total(); all > Time(0)) {
    for (std::size_t i = 0; i < kCosts; ++i) {
      scaled.parts[i] = std::chrono::floor<Time>(wanted * share_of(parts[i], all));
    }
  }
  scaled[total() > Time(0) ? largest() : Cost::other] += wanted - scaled.total();
  return scaled;
}

}  // namespace kerntime
