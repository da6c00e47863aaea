// Question 3: to repeat a vector add, do I loop in the kernel or on the host?
#include "kernels.cuh"
#include "lab.cuh"

namespace studies {
namespace {

constexpr int kCount = 50'000, kRepeats = 1000, kGrid = (kCount + 255) / 256;

// With sums += a, the result shows how many repeats were made.
__global__ void add_once(const float* a, float* sums) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount) sums[i] += a[i];
}

// Only volatile makes each repeat go to memory. Otherwise the compiler loads once, and adds in a register.
template <class Float>
__global__ void add_in_loop(const Float* __restrict__ a, Float* __restrict__ sums, int repeats) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int repeat = 0; i < kCount && repeat < repeats; ++repeat) sums[i] = sums[i] + a[i];
}

// The loop as it is usually written, where every repeat has the same result.
__global__ void same_sum_in_loop(const float* __restrict__ a, float* __restrict__ sums, int repeats) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int repeat = 0; i < kCount && repeat < repeats; ++repeat) sums[i] = a[i] + a[i];
}

struct One {
  __device__ float operator()(std::size_t) const { return 1; }
};
struct Scattered {
  std::size_t seed;
  __host__ __device__ float operator()(std::size_t i) const {
    return static_cast<float>(scrambled(i + seed) % 1'000'000);
  }
};

std::string repeats_at_full_size(Study& study) {
  const std::size_t count = as_fits(std::size_t{1} << 28, 3 * sizeof(float));
  const Array<float> a(count), b(count), sums(count);
  fill(a, Scattered{0});
  fill(b, Scattered{count});
  const kerntime::Result add = on_gpu([&] { tuned::add(a, b, sums, count); }, {}, 3.0 * a.bytes());
  require(sums.read(count - 1)[0] == Scattered{0}(count - 1) + Scattered{count}(count - 1), "our add is right");
  study.rows.push_back({{"one_add", joined(a.bytes() >> 20, " MiB each")},
                        {"on_the_gpu_ns", spread_of(add)},
                        {"bytes_per_second", *add.bytes_per_second},
                        {"of_copy_ceiling", *add.of_copy_ceiling}});
  study.figures.insert(study.figures.end(),
                       {{"add_of_ceiling", *add.of_copy_ceiling}, {"add_bytes", static_cast<std::int64_t>(a.bytes())}});
  return joined(" To learn an add's speed, time one add of arrays far larger than the cache: ours reaches ",
                share_in_words(*add.of_copy_ceiling), " of the copy ceiling.");
}

}  // namespace

Study repeats() {
  Study study{"To repeat a vector add 1000 times, do I loop in the kernel or on the host?"};
  const Array<float> a(kCount), sums(kCount);
  fill(a, One{});
  const auto host_loop = [&](bool waits, cudaStream_t stream = nullptr) {
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      add_once<<<kGrid, 256, 0, stream>>>(a, sums);
      if (waits) wait();
    }
  };
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  host_loop(false, cudaStreamPerThread);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&ready, graph));

  const std::vector<std::pair<std::string, Work>> ways = {
      {"loop in the kernel, through memory",
       [&] { add_in_loop<volatile float><<<kGrid, 256>>>(a.get(), sums.get(), kRepeats); }},
      {"loop in the kernel, in a register", [&] { add_in_loop<float><<<kGrid, 256>>>(a, sums, kRepeats); }},
      {"loop in the kernel, of the same sum", [&] { same_sum_in_loop<<<kGrid, 256>>>(a, sums, kRepeats); }},
      {"graph", [&] { check(cudaGraphLaunch(ready, nullptr)); }},
      {"host loop", [&] { host_loop(false); }},
      {"host loop with waits", [&] { host_loop(true); }}};
  std::vector<Spread> events, gpu;
  for (const auto& [name, work] : ways) {
    sums.clear();
    work();
    const std::vector<float> result = sums.read();
    const bool counted = std::count(result.begin(), result.end(), kRepeats) == kCount;
    require(counted || events.size() == 2, "every repeat is in the result");
    events.push_back(between_events(work, 11));
    gpu.push_back(spread_of(on_gpu_warm(work)));
    study.rows.push_back({{"1000_adds_of_50,000_floats", name},
                          {"between_events_ns", events.back()},
                          {"on_the_gpu_ns", gpu.back()},
                          {"result_shows_all_repeats", counted}});
  }
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
  const double one = on_gpu_warm([&] { add_once<<<kGrid, 256>>>(a, sums); }).median_ns;

  study.figures = {{"kernel_loop_ns", events[0]},
                   {"graph_ns", events[3]},
                   {"host_loop_ns", events[4]},
                   {"host_loop_with_waits_ns", events[5]},
                   {"same_sum_loop_vs_one_add", gpu[2] / one}};
  study.answer =
      joined("They measure different things. The host loop reads ", time_in_words(events[4]),
             " between its events, and the GPU works for ", share_in_words(std::min(gpu[4] / events[4], 1.0)),
             " of that; the rest is launching. Waits make it ", time_in_words(events[5]), ", and a graph ",
             time_in_words(events[3]), ". A loop in the kernel takes ", time_in_words(events[1]),
             " because it adds in a register, or ", time_in_words(events[0]),
             " if volatile sends it to the cache. And if every repeat has the same result, ",
             gpu[2] < gpu[0] / 4 ? "the compiler drops the repeats" : "the compiler may drop the repeats",
             ": that loop took ", time_in_words(gpu[2]), ", against ", time_in_words(one), " for one add.");
  study.answer += repeats_at_full_size(study);
  return study;
}

}  // namespace studies
