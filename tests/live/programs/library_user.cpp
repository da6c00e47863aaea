// Uses the public library on the simulator, and prints what it gives.
#include <algorithm>
#include <iostream>
#include <kerntime/kerntime.hpp>

#include "simulated.hpp"

namespace {

std::function<void()> kernel_of(std::uint64_t time) {
  CUfunction function =
      simulator::define("work", {}, [=](const auto& /*launch*/) { return time + simulator::cache_penalty(); });
  return [=] { launch(function); };
}

std::vector<kerntime::Result> swept() {
  return kerntime::sweep("size", {1000, 2000}, [](int size) {
    return kerntime::sweep("kind", std::vector<std::string>{"plain", "a \"b\", c"}, [&](const std::string& /*kind*/) {
      return kerntime::time(kernel_of(size - simulator::kEmptyKernel),
                            {.name = "copy", .bytes = 1e6, .items = 500, .warm = true});
    });
  });
}

void awkward_cells() {
  std::vector<kerntime::Result> results;
  for (const char* text : {"=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "=T(\"a\",1)", "a;=1", "a\nb", "-1.5e3"})
    results.push_back({.name = text, .parameters = {{"=x", text}}});
  std::cout << kerntime::csv(results);
}

void several_kernels() {
  int set_ups = 0;
  int calls = 0;
  const auto work = [&, one = kernel_of(2000)] {
    require(++calls == set_ups, "a set-up before every call");
    one(), one(), one();
  };
  std::cout << kerntime::json({kerntime::time(work, {.set_up = [&, slow = kernel_of(70'000)] { ++set_ups, slow(); }})});
}

// From its call of that number, the work is a graph, which CUPTI's presence slows.
void graph_from_call(int first) {
  int owed = 0;
  const auto shy = [&](const simulator::Launch& /*launch*/) {
    --owed;
    if (simulator::has_cupti()) simulator::work_unrecorded(9000);
    return 20'000;
  };
  CUgraphExec graph = graph_of({{"one", shy}, {"two", taking(10'000)}}, nullptr);
  const auto work = [&, calls = 0, plain = kernel_of(1000)]() mutable {
    ++calls < first ? plain() : (++owed, check(cuGraphLaunch(graph, nullptr)));
    require(owed == 0, "each launch runs once");
  };
  std::cout << kerntime::json({kerntime::time(work, {.warm = true})});
}

void graphs_in_a_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  std::vector<kerntime::Result> results;
  for (const int length : {30'000, 500'000}) {
    CUgraphExec graph = graph_of({{"one", taking(length)}}, nullptr);
    results.push_back(kerntime::time([&] { check(cuGraphLaunch(graph, stream)); }, {.warm = true}));
  }
  std::cout << kerntime::json(results);
}

void unrecorded() {
  const auto work = [one = kernel_of(2000)] { one(), simulator::work_unrecorded(500'000); };
  std::cout << kerntime::json({kerntime::time(work, {.warm = true})});
}

// The array holds the right values from the start.
void outputs() {
  constexpr std::size_t kSome = 100;
  auto* values = on_device<double>(kSome);
  std::fill_n(values, kSome, 3);
  const auto filling = [=](std::size_t count, double value, std::uint64_t time) {
    return [=, kernel = kernel_of(time)] { kernel(), std::fill_n(values, count, value); };
  };
  const kerntime::Options options{.outputs = {kerntime::output(values, kSome)}};
  for (const auto& b : {filling(kSome, 3 + 1e-12, 200'000), filling(kSome / 2, 3, 200'000)}) {
    const kerntime::Comparison found = kerntime::compare(filling(kSome, 3, 400'000), b, options);
    std::cout << found << "error " << found.largest_error.value_or(-1) << '\n';
  }
  require(std::count(values, values + kSome, 3) == kSome, "the array is as the last call left it");
}

void mistakes() {
  const std::vector<std::function<void()>> attempts = {
      [] { kerntime::time([] {}); }, [] { kerntime::time({}); },
      [] { kerntime::time(kernel_of(1), {.budget_seconds = -1}); },
      [] { kerntime::time([] { kerntime::time(kernel_of(1)); }); },
      [calls = 0]() mutable {
        kerntime::time([&] { ++calls < 5 ? kernel_of(1)() : throw std::runtime_error("its own"); });
      }};
  for (const auto& attempt : attempts) {
    try {
      attempt();
    } catch (const std::runtime_error& error) {
      std::cout << error.what() << '\n';
    }
  }
  std::cout << kerntime::time(kernel_of(1000)).net_ns << '\n';
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"json", [] { std::cout << kerntime::json(swept()); }},
                          {"csv", [] { std::cout << kerntime::csv(swept()); }},
                          {"tracked", [] { std::cout << kerntime::google_benchmark(swept()); }},
                          {"table", [] { std::cout << kerntime::table(swept()); }},
                          {"awkward_cells", awkward_cells},
                          {"several_kernels", several_kernels},
                          {"compare", [] { std::cout << kerntime::compare(kernel_of(8700), kernel_of(8900)); }},
                          {"outputs", outputs},
                          {"graph", [] { graph_from_call(1); }},
                          {"graph_later", [] { graph_from_call(4); }},
                          {"graphs_in_a_stream", graphs_in_a_stream},
                          {"unrecorded", unrecorded},
                          {"mistakes", mistakes}});
}
