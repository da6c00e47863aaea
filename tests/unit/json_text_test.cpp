#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/sorting.hpp"
#include "formats/json/text.hpp"

namespace kerntime::json {
namespace {

using Kind = Extent::Kind;

nlohmann::json mended(std::string_view text) { return nlohmann::json::parse(mend(text).value().text); }

TEST(JsonExtent, EveryPrefixOfAValueIsPartial) {
  const std::string value = R"({"a": [1, {"b": "x\"},{\\"}, []], "c": {}, "d": null})";
  for (std::size_t length = 0; length < value.size(); ++length) {
    EXPECT_EQ(extent_of(value.substr(0, length)).kind, Kind::partial) << length;
  }
  EXPECT_EQ(extent_of(value + ", {").length, value.size());
}

TEST(JsonExtent, AMissingBraceDoesNotSwallowTheNextEvent) {
  EXPECT_EQ(extent_of(R"({"args": {"a": 1}, {"ph": "X"})").kind, Kind::broken);
}

Kind kind_by_stepping(std::string_view text, std::size_t& end) {
  for (end = 1; end < text.size(); end += text[end] == '\\' ? 2 : 1) {
    if (text[end] == '\n') return Kind::broken;
    if (text[end] == '"') return ++end, Kind::whole;
  }
  return Kind::partial;
}

TEST(JsonExtent, AStringEndsWhereSteppingThroughItsEscapesDoes) {
  constexpr std::string_view kAlphabet = "\\\\\\\"\nab";
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text = "\"";
    for (auto count = random() % 12; count > 0; --count) text += kAlphabet[random() % kAlphabet.size()];
    std::size_t end = 0;
    const Extent extent = extent_of(text);
    ASSERT_EQ(extent.kind, kind_by_stepping(text, end)) << text;
    ASSERT_EQ(extent.length, std::min(end, text.size())) << text;
  }
}

TEST(JsonSeam, IsNeverInsideAString) {
  const std::string text = R"({"a": "},{\"ph\": 1},{", "b": "}, {"}, {"c": "},{"})";
  EXPECT_EQ(next_seam(text, 0), text.find(R"({"c")"));
  EXPECT_EQ(last_seam(text), text.find(R"({"c")"));
}

TEST(JsonMend, KeepsWhatABrokenStringSays) {
  EXPECT_EQ(mended(R"({"name": "C:\Users\new\", "n": 1})")["name"], R"(C:\Users\new\)");
  EXPECT_EQ(mended(R"({"name": "say "a", "b" twice", "n": 1})")["name"], R"(say "a", "b" twice)");
  EXPECT_EQ(mended("{\"name\": \"two\nlines\x01\"}")["name"], "two\nlines\x01");
  EXPECT_EQ(mended("{\"name\": \"caf\xE9 \xC2\xB5\"}")["name"], "caf\xEF\xBF\xBD \xC2\xB5");
  EXPECT_EQ(mended(R"({"name": "\ud800"})")["name"], R"(\ud800)");
}

TEST(JsonMend, MakesNullOfABareWordOrAGap) {
  EXPECT_EQ(mended(R"({"a": N/A, "b": , "c": [1, not known,], "d": 2,})"),
            nlohmann::json::parse(R"({"a": null, "b": null, "c": [1, null], "d": 2})"));
}

TEST(SortRuns, IsAStableSort) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::pair<unsigned, unsigned>> rows(random() % 200);
    for (unsigned at = 0, key = 0; at < rows.size(); ++at) {
      rows[at] = {key = random() % 8 == 0 ? random() % 50 : key + random() % 3, at};
    }
    auto expected = rows;
    std::ranges::sort(expected);
    sort_runs(rows, [](const auto& a, const auto& b) { return a.first < b.first; });
    ASSERT_EQ(rows, expected);
  }
}

}  // namespace
}  // namespace kerntime::json
