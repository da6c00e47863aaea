#include "analysis/jobs/collectives.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/names.hpp"
#include "program.hpp"

namespace kerntime::test {
namespace {

constexpr std::string_view kAllReduce = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)";

void add_kernel(Trace& trace, std::string_view name, Time start, Time end) {
  const auto is_it = [&](const Shape& shape) { return trace.text(shape.kernel) == name; };
  const ShapeId shape(static_cast<std::size_t>(std::ranges::find_if(trace.shapes, is_it) - trace.shapes.begin()));
  if (shape == trace.shapes.end_id()) trace.shapes.add({trace.texts.add({std::string(name)})});
  trace.activities.add({.shape = shape, .start = start, .end = end});
}

struct Steps {
  int ranks = 4, count = 20;
  std::string_view collective = kAllReduce;
  Time transfer = 1ms;
};

// Each step is compute and then a collective. The hosts' clocks are hours apart, and drift.
std::vector<Trace> job(const Steps& steps, const std::function<Time(int rank, int step)>& compute) {
  std::vector<Trace> ranks(steps.ranks);
  Time now{};
  for (int step = 0; step < steps.count; ++step) {
    std::vector<Time> arrivals(steps.ranks);
    for (int rank = 0; rank < steps.ranks; ++rank) arrivals[rank] = now + compute(rank, step);
    const Time end = std::ranges::max(arrivals) + steps.transfer;
    for (int rank = 0; rank < steps.ranks; ++rank) {
      const Time offset = 1h * (rank * 7 % 5) + now * rank / 10'000;
      ranks[rank].rank = rank;
      add_kernel(ranks[rank], "gemm", now + offset, arrivals[rank] + offset);
      add_kernel(ranks[rank], steps.collective, arrivals[rank] + offset, end + offset);
    }
    now = end;
  }
  return ranks;
}

Arrival arrival_of(std::vector<Trace> ranks) { return results_of(std::move(ranks)).job.arrival.value(); }

Time rank_2_is_slow(int rank, int /*step*/) { return rank == 2 ? 13ms : 10ms; }

bool is_collective(std::string_view name) {
  Trace trace;
  add_kernel(trace, name, 0ms, 1ms);
  return Packages(trace).is_collective(ShapeId(0));
}

TEST(Collectives, AreKnownByTheirOwnNamesAndNotByAParameters) {
  for (const char* name : {"ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*)", "ncclDevKernel_Generic",
                           "void rccl_main_kernel<false>(ncclDevComm*)", "mscclKernel_Sum_half_LL"}) {
    EXPECT_TRUE(is_collective(name)) << name;
  }
  for (const char* name : {"", "fused(ncclDevComm)", "void cccl::reduce<int>(int*)"}) {
    EXPECT_FALSE(is_collective(name)) << name;
  }
}

TEST(Collectives, OverlapCountsOnceAndIsNotExposed) {
  Trace trace;
  add_kernel(trace, "gemm", 0ms, 10ms);
  add_kernel(trace, kAllReduce, 6ms, 12ms);
  add_kernel(trace, kAllReduce, 11ms, 13ms);
  const CollectiveUse use = find_collectives(kerntime::Program(trace)).use.value();
  EXPECT_EQ(std::tuple(use.count, use.compute, use.time, use.exposed), std::tuple(2U, 10ms, 7ms, 3ms));
}

TEST(Collectives, DoNotUnderfillTheGpu) {
  Program p;
  p.launch({.blocks = 2});
  ASSERT_EQ(only(p, "underfilled-gpu").count, 1U);
  for (const std::string_view name : {kAllReduce, std::string_view("rccl_main_kernel")}) {
    Trace trace = p.trace();
    trace.shapes.front().kernel = trace.texts.add({std::string(name)});
    EXPECT_TRUE(results_of({trace}).findings.empty()) << name;
  }
}

TEST(LastArrival, IsTheRankThatWaitsLeastWhateverTheClocksSay) {
  const Results results = results_of(job({}, rank_2_is_slow));
  const Arrival& arrival = results.job.arrival.value();
  EXPECT_EQ(arrival.last, 2U);
  EXPECT_EQ(std::tuple(arrival.compared, arrival.times_last, arrival.delay), std::tuple(19U, 19U, 57ms));
  EXPECT_EQ(results.processes[0].collectives.value().waited, 57ms);
  EXPECT_EQ(results.processes[2].collectives.value().waited, 0ms);
}

TEST(LastArrival, IsFoundThroughNoiseAndNeverInNoiseAlone) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const Steps steps{.ranks = 2 + static_cast<int>(seed % 4), .count = 30};
    const auto noisy = [&](int /*rank*/, int /*step*/) { return 10ms + Time(random() % 2'000'000); };
    EXPECT_FALSE(arrival_of(job(steps, noisy)).last) << seed;
    const auto slow = [&](int rank, int step) { return noisy(rank, step) + (rank == 1 ? 2ms : 0ms); };
    EXPECT_EQ(arrival_of(job(steps, slow)).last, 1U) << seed;
  }
}

TEST(LastArrival, IsNotNamedForOnePauseAFewStepsATrifleOrATie) {
  const auto pauses = [](int rank, int step) { return rank == 2 && step == 7 ? 5000ms : 10ms; };
  const auto trifle = [](int rank, int /*step*/) { return rank == 2 ? 100'500us : 100'000us; };
  const auto tie = [](int rank, int /*step*/) { return rank >= 2 ? 13ms : 10ms; };
  for (const Arrival& arrival : {arrival_of(job({}, pauses)), arrival_of(job({.count = 5}, rank_2_is_slow)),
                                 arrival_of(job({}, trifle)), arrival_of(job({}, tie))}) {
    EXPECT_FALSE(arrival.last);
    EXPECT_NE(arrival.compared, 0U);
  }
}

TEST(LastArrival, IsNotJudgedAcrossTwoJobs) {
  const auto even = [](int /*rank*/, int /*step*/) { return 10ms; };
  const Arrival arrival = arrival_of({job({}, even)[0], job({.transfer = 4ms}, even)[1]});
  EXPECT_FALSE(arrival.last);
  EXPECT_EQ(arrival.obstacle, Arrival::Obstacle::out_of_step);
}

TEST(LastArrival, IsNotJudgedFromCollectivesThatNeedNotWait) {
  for (const char* name : {"ncclDevKernel_SendRecv", "ncclDevKernel_Broadcast_RING_LL", "ncclDevKernel_Reduce_Sum"}) {
    EXPECT_EQ(arrival_of(job({.collective = name}, rank_2_is_slow)).compared, 0U) << name;
  }
  for (const char* name : {"ncclDevKernel_ReduceScatter_Sum", "ncclDevKernel_AllGather", "ncclDevKernel_Generic"}) {
    EXPECT_EQ(arrival_of(job({.collective = name}, rank_2_is_slow)).last, 2U) << name;
  }
}

TEST(LastArrival, IsNotJudgedAfterARestartOrForSeveralGpusInAProcess) {
  std::vector<Trace> restarted = job({}, rank_2_is_slow);
  restarted[3].rank = 0;
  EXPECT_EQ(arrival_of(restarted).obstacle, Arrival::Obstacle::restart);
  std::vector<Trace> shared = job({}, rank_2_is_slow);
  shared[0].activities.back().device = shared[0].devices.add({});
  EXPECT_EQ(arrival_of(shared).obstacle, Arrival::Obstacle::several_gpus);
}

TEST(LastArrival, UsesWhatAllRanksHaveAndOwnsUpToMissingOnes) {
  std::vector<Trace> ranks = job({}, rank_2_is_slow);
  ranks[0].activities.resize(30);
  ranks.erase(ranks.begin() + 1);
  const Arrival arrival = arrival_of(ranks);
  EXPECT_EQ(arrival.compared, 14U);
  EXPECT_TRUE(contains(sentence_of(arrival, results_of(ranks)), "of the ranks that are here, is rank 2"));
}

}  // namespace
}  // namespace kerntime::test
