// Uses the public library on the simulator, and prints what it gives.
#include <iostream>
#include <kerntime/kerntime.hpp>

#include "../stand_ins/simulator.hpp"
#include "gpu.hpp"

namespace {

std::function<void()> taking(std::uint64_t time) {
  CUfunction function =
      simulator::define("work", {}, [=](const auto& /*launch*/) { return time + simulator::cache_penalty(); });
  return [=] { launch(function); };
}

std::vector<kerntime::Result> swept() {
  return kerntime::sweep("size", {1000, 2000}, [](int size) {
    return kerntime::sweep("kind", std::vector<std::string>{"plain", "a \"b\", c"}, [&](const std::string& /*kind*/) {
      return kerntime::time(taking(size - simulator::kEmptyKernel),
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
  const auto work = [&, one = taking(2000)] {
    require(++calls == set_ups, "a set-up before every call");
    one(), one(), one();
  };
  std::cout << kerntime::json({kerntime::time(work, {.set_up = [&, slow = taking(70'000)] { ++set_ups, slow(); }})});
}

void mistakes() {
  const std::vector<std::function<void()>> attempts = {
      [] { kerntime::time([] {}); }, [] { kerntime::time({}); },
      [] { kerntime::time(taking(1), {.budget_seconds = -1}); },
      [] { kerntime::time([] { kerntime::time(taking(1)); }); },
      [calls = 0]() mutable {
        kerntime::time([&] { ++calls < 5 ? taking(1)() : throw std::runtime_error("its own"); });
      }};
  for (const auto& attempt : attempts) {
    try {
      attempt();
    } catch (const std::runtime_error& error) {
      std::cout << error.what() << '\n';
    }
  }
  std::cout << kerntime::time(taking(1000)).net_ns << '\n';
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"json", [] { std::cout << kerntime::json(swept()); }},
                          {"csv", [] { std::cout << kerntime::csv(swept()); }},
                          {"table", [] { std::cout << kerntime::table(swept()); }},
                          {"awkward_cells", awkward_cells},
                          {"several_kernels", several_kernels},
                          {"compare", [] { std::cout << kerntime::compare(taking(8700), taking(8900)); }},
                          {"mistakes", mistakes}});
}
