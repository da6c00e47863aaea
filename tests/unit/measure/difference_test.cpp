#include "measure/difference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "measure/noise.hpp"

namespace kerntime::measure {
namespace {

using Floats = std::vector<float>;

template <class Value>
Values values_of(const std::vector<Value>& all, std::string_view type = "float*") {
  return {std::as_bytes(std::span(all)), element_of(type)};
}

template <class Value>
bool close(Value a, Value b, std::string_view type, double tolerance = 1e-3) {
  return difference_between(values_of(std::vector{a}, type), values_of(std::vector{b}, type)).share <= tolerance;
}

TEST(Tolerance, IsAShareOfTheLargerNumber) {
  EXPECT_TRUE(close(1000.0F, 1000.9F, "float*"));
  EXPECT_FALSE(close(1000.0F, 1001.2F, "float*"));
  EXPECT_TRUE(close(1e-200, 1.0001e-200, "double2*"));
  EXPECT_FALSE(close(0.0, 1e-200, "double*"));
  EXPECT_TRUE(close<std::uint16_t>(0x3C00, 0x3C01, "__half*"));  // 1 and 1.00098
  EXPECT_FALSE(close<std::uint16_t>(0x3C00, 0x3C02, "__half*"));
  EXPECT_FALSE(close<std::uint16_t>(0x3F80, 0x3F81, "__nv_bfloat16*"));  // 1 and 1.0078
  EXPECT_TRUE(close<std::uint16_t>(0x3F80, 0x3F81, "__nv_bfloat16*", 0.01));
}

TEST(Tolerance, NeverLetsANumberPassForANaNOrAnInfinity) {
  EXPECT_FALSE(close(NAN, 1.0F, "float*"));
  EXPECT_FALSE(close(INFINITY, 3e38F, "float*"));
  EXPECT_TRUE(close(NAN, -NAN, "float*"));
}

TEST(Tolerance, DoesNotApplyToIntegers) {
  EXPECT_FALSE(close(1'000'000'000, 1'000'000'001, "int*"));
  EXPECT_FALSE(close(400'000'000, 400'000'001, ""));
  EXPECT_FALSE(close(-5, -6, "Particles"));
  EXPECT_TRUE(close(1000.0F, 1000.9F, "Particles"));
}

TEST(Tolerance, IsAlsoAShareOfATypicalValue) {
  const Floats a = {0.3F, -0.4F, 0, 0.35F};
  const Floats b = {0.3000001F, -0.4000001F, 1e-7F, 0.3500001F};
  const Difference found = difference_between(values_of(a), values_of(b));
  EXPECT_NEAR(found.largest, 1e-7, 3e-8);
  EXPECT_LT(found.share, 1e-6);
}

TEST(Tolerance, IsNotWidenedByHugeValuesNearby) {
  const Floats a = {-1e30F, -1e30F, -1e30F, 1, 2};
  const Floats b = {-1e30F, -1e30F, -1.000001e30F, 1.5F, 3};
  EXPECT_GT(difference_between(values_of(a), values_of(b)).share, 0.3);
}

// As in causal attention, whose first rows are far larger than the rest, and round as their largest values do.
TEST(Tolerance, LetsAValueKeepTheRoundingOfTheLargestButNotAllOfThem) {
  Floats a(1000, 0.07F);
  Floats b(1000, 0.07003F);
  a[0] = 1, b[0] = 1.0005F;
  a[1] = 0.001F, b[1] = 0.0015F;
  EXPECT_LT(difference_between(values_of(a), values_of(b)).share, 1e-3);
  std::fill(b.begin() + 2, b.end(), 0.0709F);
  EXPECT_GT(difference_between(values_of(a), values_of(b)).share, 1e-2);
}

TEST(Tolerance, AllowsForDigitsLostNearZero) {
  EXPECT_TRUE(close<std::uint16_t>(3, 4, "__half*"));
  EXPECT_FALSE(close<std::uint16_t>(0, 30, "__half*", 5e-3));
  EXPECT_TRUE(close(1e-39F, 0.0F, "float*", 1e-4));
  EXPECT_FALSE(close(1e-36F, 0.0F, "float*", 1e-4));
}

TEST(Tolerance, GivesTheErrorOfIntegersOfEachWidthAndSign) {
  const auto error = [](auto a, auto b, std::string_view type) {
    return difference_between(values_of(std::vector{a}, type), values_of(std::vector{b}, type)).largest;
  };
  EXPECT_EQ(error(std::uint8_t{255}, std::uint8_t{1}, "unsigned char*"), 254);
  EXPECT_EQ(error(std::int16_t{-1}, std::int16_t{1}, "short const*"), 2);
  EXPECT_EQ(error(1L << 40, 0L, "long long*"), 0x1p40);
  EXPECT_FALSE(close(1L << 60, (1L << 60) + 1, "long*"));
}

TEST(Outputs, OfUnknownTypeDifferOnlyIfNoTypeWouldMakeItRounding) {
  const auto kind = [](const std::vector<std::uint16_t>& a, const std::vector<std::uint16_t>& b) {
    return judge_output(values_of(a, ""), values_of(b, ""), nullptr, {}).kind;
  };
  EXPECT_EQ(kind({0x3C00, 0x3C00, 0x3C00, 0x3C00}, {0x3C00, 0x3C01, 0x3C00, 0x3C01}), Agreement::Kind::unknown_type);
  EXPECT_EQ(kind({0x3C00, 0x3C00, 0x3C00, 0x3C00}, {0x3C00, 0x3C00, 0, 0}), Agreement::Kind::differs);
}

// Of 400 seeded trials, those in which B, with this bias, is said to differ from an A whose values are noise.
int times_said_to_differ(std::size_t count, double bias) {
  test::Noise noise(18);
  const auto drawn = [&](double mean) {
    Floats all(count);
    for (float& each : all) each = static_cast<float>(mean + noise.normal());
    return all;
  };
  int times = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Floats a = drawn(100);
    std::array<Floats, kRepeatsForVariation> again;
    std::array<Values, kRepeatsForVariation> repeats;
    for (std::size_t i = 0; i < again.size(); ++i) repeats.at(i) = values_of(again.at(i) = drawn(100));
    const Floats b = drawn(100 + bias);
    const auto differs = [&](const Values& repeat) {
      return judge_output(values_of(a), values_of(b), &repeat, {}).kind == Agreement::Kind::differs;
    };
    times += std::ranges::all_of(repeats, differs) ? 1 : 0;
  }
  return times;
}

TEST(Outputs, ThatVaryAsADoesSeldomDiffer) {
  EXPECT_LE(times_said_to_differ(1, 0), 4);
  EXPECT_EQ(times_said_to_differ(10, 0), 0);
  EXPECT_EQ(times_said_to_differ(100, 0), 0);
}

TEST(Outputs, ThatAreOffByAFewTimesAsNoiseDiffer) { EXPECT_EQ(times_said_to_differ(100, 4), 400); }

}  // namespace
}  // namespace kerntime::measure
