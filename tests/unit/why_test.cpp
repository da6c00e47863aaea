// The causes, from what an H100 saw inside the kernels of bench/causes.cu and tests/cases/figures.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "experiments/kernel_profiles.hpp"
#include "report/sentences/causes.hpp"

namespace kerntime {
namespace {

using testing::HasSubstr;

std::string profile_file(const std::string& name) {
  return read_file(std::string(KERNTIME_PROFILES "/") + name, limits::kTextFile);
}

const nlohmann::json& recorded_profiles() {
  static const nlohmann::json all = nlohmann::json::parse(profile_file("profiles.json"));
  return all;
}

enum class Seen : std::uint8_t { accesses, counters, both };

// A list holds the fields in the order in which they are read here.
KernelProfile profile_from(const nlohmann::json& of, Seen seen) {
  const nlohmann::json &card = of["card"], &facts = of["facts"],
                       &counters = of["counters"];  // NOLINT(readability-isolate-declaration)
  KernelProfile profile{.timing = {.median = of["time"][0], .floor = of["time"][1], .megahertz = of["time"][2]},
                        .shape = {of["grid"], of["block"]},
                        .facts = {.local_bytes = facts[0],
                                  .occupancy = facts[1],
                                  .waves = facts[2],
                                  .card = {card[0], card[1], card[2], card[3], card[4]}}};
  read_code(profile_file(of["program"].get<std::string>() + ".cubin"), of["symbol"].get<std::string>(), profile);
  if (seen != Seen::counters) {
    profile.accesses.resize(profile.code.size());
    for (const auto& [at, row] : of["accesses"].items())
      profile.accesses.at(std::stoul(at)) = {row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8]};
    profile.sector_bytes = of["footprint"][0];
    profile.used_bytes = of["footprint"][1];
  }
  if (seen == Seen::accesses) return profile;
  profile.stalls.resize(profile.code.size());
  for (const auto& [at, row] : of["stalls"].items())
    profile.stalls.at(std::stoul(at)) = {row[0], row[1], row[2], row[3]};
  profile.counters = {.known = true,
                      .dram_read_bytes = counters[0],
                      .dram_written_bytes = counters[1],
                      .sectors = counters[2],
                      .requests = counters[3],
                      .instructions = counters[4],
                      .thread_instructions = counters[5],
                      .bank_conflicts = counters[6],
                      .occupancy = counters[7],
                      .tensor_busy = counters[8]};
  return profile;
}

KernelCase explained(std::string_view kernel, Seen seen = Seen::accesses) {
  const auto found =
      std::ranges::find_if(recorded_profiles(), [&](const nlohmann::json& each) { return each["kernel"] == kernel; });
  const KernelProfile profile = profile_from(*found, seen);
  return {.replayed = profile.timing, .why = explain(profile)};
}

TEST(Why, TheFirstCauseAndLineAreRightWithCountersAndWithout) {
  ASSERT_EQ(recorded_profiles().size(), 19);
  for (const nlohmann::json& each : recorded_profiles()) {
    for (const Seen seen : {Seen::accesses, Seen::both}) {
      const Explanation why = explain(profile_from(each, seen));
      ASSERT_FALSE(why.causes.empty()) << each["kernel"];
      EXPECT_EQ(name_of(why.causes.front().kind), each["cause"]) << each["kernel"];
      EXPECT_THAT(each["lines"].get<std::vector<std::uint32_t>>(), testing::Contains(why.causes.front().place.line))
          << each["kernel"];
      double shares = 0;
      for (const KernelLineShare& line : why.lines) shares += line.share;
      EXPECT_NEAR(shares, 1, 0.01) << each["kernel"];
    }
  }
}

TEST(Why, CountersAloneGiveTheCausesThatNeedNoAddresses) {
  for (const auto& [kernel, cause] : {std::pair("scale_by_columns", "uncoalesced"),
                                      {"sum_tile_rows", "bank-conflicts"},
                                      {"add_to_one_word", "atomic-contention"},
                                      {"index_own_array", "local-memory"},
                                      {"copy_in_fours", "memory-bandwidth"},
                                      {"multiply_tiles", "tensor-cores"}}) {
    EXPECT_STREQ(name_of(explained(kernel, Seen::counters).why.causes.at(0).kind), cause) << kernel;
  }
}

TEST(Why, AKernelAtTheLimitHasItsRateAndThePeakAndNoAdvice) {
  const KernelCase copy = explained("copy_in_fours");
  ASSERT_EQ(copy.why.causes.size(), 1);
  EXPECT_THAT(wording_of(copy.why.causes.front()).message, testing::ContainsRegex("3,[01].. GB/s of a peak of 3,352"));
  EXPECT_EQ(wording_of(copy.why.causes.front()).fix, "");
}

TEST(Why, TheSamplesOfABarrierGoToTheLineThatItWaitsFor) {
  const Explanation why = explained("count_with_flag", Seen::both).why;
  EXPECT_EQ(std::ranges::max_element(why.lines, {}, &KernelLineShare::share)->place.line, 12);
}

TEST(Why, WithNothingSeenThereIsNoCause) {
  KernelProfile profile = profile_from(recorded_profiles().front(), Seen::accesses);
  profile.accesses.clear();
  EXPECT_TRUE(explain(profile).causes.empty());
}

TEST(Why, AComparisonNamesTheCauseThatChangedAndItsCostForEachBlock) {
  Compared pair{.a = explained("count_with_flag"), .b = explained("iterate_polynomials")};
  pair.a_time = pair.a.replayed.median;
  pair.b_time = pair.b.replayed.median;
  pair.verdict = measure::Verdict::faster;
  EXPECT_THAT(why_one_is_faster(pair), testing::AllOf(HasSubstr("B is faster because A spends"),
                                                      HasSubstr("slow_kernels.cu:12"), HasSubstr("costs each block")));
  pair.verdict = measure::Verdict::same;
  EXPECT_EQ(why_one_is_faster(pair), "");
}

}  // namespace
}  // namespace kerntime
