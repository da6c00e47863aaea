#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "analysis/spans.hpp"

namespace kerntime::test {
namespace {

constexpr int kEnd = 64;
using Instants = std::bitset<kEnd>;

// Some of the spans are empty, backwards, nested or touching.
Spans random_spans(std::mt19937& random, Instants& naive) {
  Spans spans;
  for (int start = static_cast<int>(random() % 20); start < kEnd - 10; start += static_cast<int>(random() % 12)) {
    const int end = start + static_cast<int>(random() % 10) - 1;
    spans.add({Time(start), Time(end)});
    for (int at = start; at < end; ++at) naive.set(at);
  }
  return spans;
}

void expect_same(const Spans& spans, const Instants& naive) {
  ASSERT_EQ(spans.total(), Time(naive.count()));
  for (int from = 0; from < kEnd; ++from) {
    std::optional<Time> first;
    Time within{};
    for (int until = 0; until < kEnd; ++until) {
      ASSERT_EQ(spans.within({Time(from), Time(until)}), within) << from << " to " << until;
      if (until < from || !naive[until]) continue;
      ++within;
      if (!first) first = Time(until);
    }
    ASSERT_EQ(spans.first_from(Time(from)), first) << from;
    ASSERT_EQ(spans.contains(Time(from)), first == Time(from)) << from;
  }
}

TEST(Spans, BehaveLikeASetOfInstants) {
  for (unsigned seed = 0; seed < 50 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Instants in_a;
    Instants in_b;
    const Spans a = random_spans(random, in_a);
    const Spans b = random_spans(random, in_b);
    expect_same(a, in_a);
    expect_same(a.without(b), in_a & ~in_b);
  }
}

TEST(Spans, StartEmpty) { expect_same({}, {}); }

TEST(Spans, InAnyOrderCoverWhatTheirInstantsDo) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<Span> spans(12);
    for (Span& span : spans) {
      span.start = Time(random() % (kEnd - 10));
      span.end = span.start + Time(random() % 10) - Time(1);
    }
    std::vector<Slice> slices;
    std::vector<Time> expected;
    for (std::size_t first = 0; first < spans.size(); ++first) {
      SpanUnion growing;
      Instants naive;
      for (std::size_t last = first; last < spans.size(); ++last) {
        for (Time at = spans[last].start; at < spans[last].end; ++at) naive.set(at.count());
        growing.add(spans[last]);
        if (random() % 2 == 0) continue;
        ASSERT_EQ(growing.total(), Time(naive.count()));
        slices.push_back({first, last + 1});
        expected.emplace_back(naive.count());
      }
    }
    ASSERT_EQ(time_covered(spans, slices), expected);
  }
}

}  // namespace
}  // namespace kerntime::test
