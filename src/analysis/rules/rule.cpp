#include "analysis/rules/rule.hpp"

#include "analysis/rules/evidence.hpp"

namespace kerntime {
namespace {

template <class... Evidence>
constexpr std::array<const Rule*, sizeof...(Evidence)> rules_of(const std::variant<Evidence...>* /*all*/) {
  return {&Evidence::kRule...};
}

}  // namespace

bool Sights::are_in(const Visibility& visibility) const {
  for (unsigned bit = 0; (bits_ >> bit) != 0; ++bit) {
    const auto sight = static_cast<Sight>(bit);
    if (overlaps({sight}) && sight != Sight::whole_order && !visibility.sees(sight)) return false;
  }
  return true;
}

std::span<const Rule* const> all_rules() {
  static constexpr std::array kAll = rules_of(static_cast<const rules::AnyEvidence*>(nullptr));
  return kAll;
}

bool same_fault(const Finding& a, const Finding& b) {
  const auto same_form = [&]<class Evidence>(const Evidence& own) {
    if constexpr (requires { own.form(); })
      return own.form() == std::get<Evidence>(b.evidence->of).form();
    else
      return true;
  };
  return a.rule == b.rule && std::visit(same_form, a.evidence->of);
}

}  // namespace kerntime
