// Which calls a trial may mend from outside.
#include "analysis/fixes/remedies.hpp"

#include <gtest/gtest.h>

#include "program.hpp"

namespace kerntime::test {
namespace {

using Kind = Remedy::Kind;

TEST(Remedies, OnlyBuffersThatAreUsedAgainArePinned) {
  for (const std::uint64_t stride : {std::uint64_t{0}, kMebibyte}) {
    Program p;
    const Location data = p.allocate();
    std::vector<CallId> copies;
    copies.reserve(6);
    for (std::uint64_t round = 0; round < 6; ++round) copies.push_back(p.copy({data, kPageable + round * stride}).id);
    EXPECT_EQ(pinned(p.trace(), copies).kind, stride == 0 ? Kind::pin : Kind::none);
  }
}

TEST(Remedies, WorkThatSharesMemoryWithAnotherStreamKeepsTheDefaultOne) {
  for (const bool shares : {false, true}) {
    Program p;
    const Location own = p.allocate();
    const Step work = p.launch({.arguments = {writes(own)}});
    p.launch({.stream = p.stream(StreamKind::blocking), .arguments = {reads(shares ? own : p.allocate())}});
    p.copy({kPageable, own});
    const Trace trace = p.trace();
    EXPECT_EQ(in_own_stream(Facts(trace), work.id).kind, shares ? Kind::none : Kind::own_stream);
  }
}

TEST(Remedies, LaunchesAmongOtherWorkAreNotGathered) {
  for (const bool has_memsets : {false, true}) {
    Program p;
    const Location data = p.allocate();
    std::pair run(p.launch().id, CallId());
    for (int round = 0; round < 50; ++round) {
      if (has_memsets) p.memset(data);
      run.second = p.launch().id;
    }
    const Trace trace = p.trace();
    EXPECT_EQ(as_graphs(Facts(trace), {&run, 1}).calls.size(), has_memsets ? 0 : 51);
  }
}

}  // namespace
}  // namespace kerntime::test
