#include "trace/copy_times.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "program.hpp"

namespace kerntime::test {
namespace {

Activity& record_of(Trace& trace, Step step) { return *std::ranges::find(trace.activities, step.id, &Activity::call); }

TEST(CopyTimes, WithinTheHostAreNoWorkOfTheGpus) {
  for (const Memory source : {Memory::pinned, Memory::device}) {
    Program p;
    const Step copy = p.copy_async({kPageable, p.allocate(source)});
    Trace trace = p.trace();
    const Activity before = record_of(trace, copy);
    mend_copy_times(trace);
    EXPECT_LT(before.start, before.end);
    EXPECT_EQ(record_of(trace, copy).start, source == Memory::pinned ? before.end : before.start);
  }
}

TEST(CopyTimes, EndWhereTheNextGraphOfTheirOwnStreamStarts) {
  for (const bool same_stream : {true, false}) {
    Program p;
    const StreamId stream = p.stream();
    const Step copy = p.copy_async({p.allocate(), p.allocate(), stream});
    p.work(100us);
    const Step graph = p.launch_graph(p.graph(), same_stream ? stream : p.stream());
    Trace trace = p.trace();
    const Time too_late = record_of(trace, copy).end += 30ms;
    mend_copy_times(trace);
    EXPECT_EQ(record_of(trace, copy).end, same_stream ? record_of(trace, graph).start : too_late);
  }
}

}  // namespace
}  // namespace kerntime::test
